"""The errors that matchers raise: one is wrongly written, or its regex ran out of time."""

from callsheet.model.errors import CallsheetError, UsageError


class MatcherError(UsageError):
    """`path` holds the keys and list indices that lead from the matcher to its faulty part."""

    def __init__(self, message: str, *, hint: str | None = None, path: tuple[str | int, ...] = ()) -> None:
        super().__init__(message, hint=hint)
        self.path = path


class PatternTimeoutError(CallsheetError):
    """A user's regex passed its time limit, so the check is neither a pass nor a failure."""
