"""What answers the calls that an assistant makes."""
