"""What a run means: counts, rates, advice and the exit code. Nothing here prints."""
