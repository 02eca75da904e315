# The test files beneath this folder are inputs of `callsheet test` and `callsheet lane`.
collect_ignore = ["stack"]
