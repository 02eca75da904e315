"""The protocols that we speak to assistants."""
