"""The caller's end of a live call: its microphone, its loudspeaker and its ear."""
