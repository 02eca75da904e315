"""The commands `atom` and `nexus`, with their terminal output."""
