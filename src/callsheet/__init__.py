"""Callsheet: a test harness for voice and chat assistants."""
