"""The checks: pure functions that compare a recorded turn with what was expected, and give findings."""
