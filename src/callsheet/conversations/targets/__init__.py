"""The built-in targets. Each speaks one kind of assistant's protocol, and turns its answers into events."""
