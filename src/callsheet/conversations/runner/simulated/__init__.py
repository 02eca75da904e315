"""Simulated users, who pursue a goal where a scripted user reads out fixed lines."""
