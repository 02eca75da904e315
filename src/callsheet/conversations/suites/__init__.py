"""Loading suite files, in every format, as cases."""

from callsheet.conversations.suites.loading import LoadedSuites, load_suites

__all__ = ["LoadedSuites", "load_suites"]
