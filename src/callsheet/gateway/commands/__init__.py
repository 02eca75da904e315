"""The commands `probe` and `e2e`, with their terminal output."""
