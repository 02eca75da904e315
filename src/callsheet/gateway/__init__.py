"""A client for streaming chat gateways, and pure judgements of the frames that it saw."""
