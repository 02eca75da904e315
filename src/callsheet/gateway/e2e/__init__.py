"""Twelve end-to-end scenarios against a running chat gateway."""
