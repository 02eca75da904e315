"""Frozen data and errors. Nothing here reads, writes or prints."""
