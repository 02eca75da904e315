"""A small home assistant and its services, for Callsheet to be tried on."""
