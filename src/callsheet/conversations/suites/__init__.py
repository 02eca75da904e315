"""Suite files, in every format, become cases."""

from callsheet.conversations.suites.loading import LoadedSuites, load_suites

__all__ = ["LoadedSuites", "load_suites"]
