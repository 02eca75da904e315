"""Works out a run's counts, rates, advice and exit code. Nothing here prints."""
