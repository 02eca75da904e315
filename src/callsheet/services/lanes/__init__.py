"""Lanes: start a stack of services, real, faked or built from source, and test it."""
