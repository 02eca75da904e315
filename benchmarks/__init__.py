"""Measurements of Callsheet against real servers and other tools. Run one as `python -m benchmarks.NAME`."""
