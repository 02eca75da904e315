"""The dry run. Everything here reads syntax trees, and nothing imports or runs an atom."""
