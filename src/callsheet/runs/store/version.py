"""The format version of the results file, the journal and the last outcomes."""

from callsheet.model.errors import Location, UsageError
from callsheet.support.versions import newer_format

FORMAT_VERSION = 1


def check_format(version: int | None, where: Location) -> None:
    if version is None:
        message = "this is not a results file: it has no format_version"
        raise UsageError(message, where=where, hint="give a file that -o wrote")
    if version > FORMAT_VERSION:
        raise newer_format(version, FORMAT_VERSION, where)
