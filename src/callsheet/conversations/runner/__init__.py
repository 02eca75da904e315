"""Holding conversations: the plan, the tool loop and the pool of workers."""
