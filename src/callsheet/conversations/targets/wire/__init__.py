"""Reads and writes the JSON messages of assistants' protocols, with no I/O."""
