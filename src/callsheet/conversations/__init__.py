"""Testing an assistant by talking to it: suites, targets, the runner and the checks."""
