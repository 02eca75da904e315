"""Pull requests: linked changes, dispatching lanes, and reporting results."""
