"""Frozen data and errors. Nothing here reads, writes or prints.

What a run holds for every case is `gc=False`: it forms no cycles, and is smaller and cheaper untracked.
"""
