"""Whisper and Piper in this process. Callsheet and the sample both use them, and they know neither."""
