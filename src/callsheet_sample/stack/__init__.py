"""The sample as separate services that speak Jarvis's protocols. All of their state is in memory."""
