"""Suite files, in every format, become cases."""

from callsheet.suites.loading import LoadedSuites, load_suites

__all__ = ["LoadedSuites", "load_suites"]
