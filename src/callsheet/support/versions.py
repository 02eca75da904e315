"""Each file that we write carries a format version, and one from a later release is refused."""

from callsheet.model.errors import Location, UsageError


def newer_format(found: int, known: int, where: Location | None) -> UsageError:
    message = f"this file is from a newer format ({found}); this release reads up to {known}"
    return UsageError(message, where=where, hint="upgrade callsheet")
