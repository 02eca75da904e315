"""The real servers that the benchmarks run against, each on loopback in an environment of its own."""
