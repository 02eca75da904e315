"""Atoms: one Python file holding one tool. Checking, credentials, execution, stages and search."""
