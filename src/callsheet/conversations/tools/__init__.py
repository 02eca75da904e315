"""Toolboxes, which really run the tools that an assistant calls when a suite has `execute:`."""
