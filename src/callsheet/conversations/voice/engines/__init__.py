"""The text-to-speech and speech-to-text engines."""
