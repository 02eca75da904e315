"""Real speech for the sample, on Jarvis's routes: Whisper hears and Piper speaks."""
