"""The command `fake`."""
