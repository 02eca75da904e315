"""`callsheet test`: each service's own tests, in its own environment."""
