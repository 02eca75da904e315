"""Benchmarks of spoken runs."""
