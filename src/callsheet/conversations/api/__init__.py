"""What Python callers and the pytest plugin use to run suites and hold conversations."""
