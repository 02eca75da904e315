"""Counting the cases that a file stands for, so that one past the limit is refused before they are built."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from callsheet.model.errors import UsageError
from callsheet.support.documents.source import Place, Source

MAX_CASES = 1_000_000
MAX_WORDINGS = 10_000
# Counting ahead reads the file a second time, which pays only once it has shown that it expands.
_COPIES_BEFORE_COUNTING_AHEAD = 1000

AddCase: TypeAlias = Callable[[Source, Any, Place], None]


class TooManyCasesError(UsageError):
    """No other key of the suite can mend this, so the rest of the file need not be read."""


def within_limits(build: AddCase, read_again: Callable[[AddCase], None]) -> AddCase:
    """`build`, for written cases that are within the limits. `read_again` hands over all of the file's."""
    so_far, copies = _Count(), 0

    def add(source: Source, written: Any, place: Place) -> None:
        nonlocal copies
        before, total = copies, so_far.total
        so_far.add(source, written, place)
        copies += so_far.total - total - _is_written_at(source, written, place)
        if before <= _COPIES_BEFORE_COUNTING_AHEAD < copies:
            read_again(_Count().add)
        build(source, written, place)

    return add


class _Count:
    total = 0

    def add(self, source: Source, written: Any, place: Place) -> None:
        count = _wordings_of(written)
        self.total += count
        if count > MAX_WORDINGS:
            hint = "the wordings of its turns multiply; list fewer, or split the case"
            message = f"the case is over the limit of {MAX_WORDINGS:,} wordings"
            raise TooManyCasesError(message, where=source.at(place), hint=hint)
        if self.total > MAX_CASES:
            message = f"with this case, the file is over the limit of {MAX_CASES:,} cases"
            raise TooManyCasesError(message, where=source.at(place), hint="each wording counts; split it up")


def _wordings_of(written: Any) -> int:
    """What is malformed counts as one, and is refused when it is built."""
    if not isinstance(written, dict):
        return 1
    turns = written.get("turns")
    return math.prod(map(_utterances_in, turns)) if isinstance(turns, list) else _utterances_in(written)


def _utterances_in(turn: Any) -> int:
    said = turn.get("utterance") if isinstance(turn, dict) else None
    return len(said) if isinstance(said, list) and said else 1


def _is_written_at(source: Source, written: Any, place: Place) -> bool:
    """False for an alias of a case that stands elsewhere."""
    own = source.places_of(written).get(None)
    return (
        own is None
        or own is place
        or (own.line, own.column) == (place.line, place.column)
        or place.column < 0
    )
