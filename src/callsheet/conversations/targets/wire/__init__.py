"""The message shapes of protocols that several targets share. No I/O."""
