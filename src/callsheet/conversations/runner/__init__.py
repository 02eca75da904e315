"""Runs cases against a target: the plan, the pool of workers, and each conversation turn by turn."""
