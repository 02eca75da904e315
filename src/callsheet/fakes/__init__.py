"""Stand-ins for the services around an assistant."""
