"""Reading YAML and JSON files, keeping the line and column of every value for error messages."""
