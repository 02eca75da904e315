"""What every command that tests something shares: recording, storing, analysing and reporting a run."""
