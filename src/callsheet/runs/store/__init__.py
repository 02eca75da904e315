"""Saved runs: the results file, the journal, and the last outcome of each case."""
