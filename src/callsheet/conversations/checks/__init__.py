"""Pure functions from an expectation and a transcript to findings."""
