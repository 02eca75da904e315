"""The public way to add a target to Callsheet from another package."""
