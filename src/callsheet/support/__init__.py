"""Plumbing that every area shares, a named module for each need."""
