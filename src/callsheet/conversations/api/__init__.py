"""The one pipeline: load, plan, run, save. The command line and the pytest plugin both go through it."""
