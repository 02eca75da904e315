"""Drafting a suite from what an assistant does, for a person to review."""
