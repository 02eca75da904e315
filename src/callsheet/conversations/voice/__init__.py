"""Real speech: speaking a suite's utterances, hearing them, and speaking the replies."""
