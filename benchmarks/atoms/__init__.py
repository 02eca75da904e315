"""Benchmarks on the 1,224 atoms of jarviscore-framework 1.3.0. They are only read, never run."""
