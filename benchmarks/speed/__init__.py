"""Callsheet against a bare HTTP client and pydantic-evals: `make bench`."""
