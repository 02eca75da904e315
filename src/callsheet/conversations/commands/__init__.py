"""The commands `run`, `demo`, `init`, `schema`, `record` and `audit`, with their terminal output."""
