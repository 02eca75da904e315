"""The commands `test` and `lane`, with their terminal output."""
