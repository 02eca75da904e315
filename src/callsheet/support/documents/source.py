"""Keeping the line and column at which each value of a file was written, for error messages."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from callsheet.model.errors import Location, UsageError
from callsheet.support.files import MEGABYTE

MAX_SUITE_BYTES = 50 * MEGABYTE
MAX_DEPTH = 64


class NotASuiteError(UsageError):
    """The file is recognisably something else, so a folder passes over it."""


class Place(Protocol):
    """Counted from 0, as the YAML parser's own marks are."""

    @property
    def line(self) -> int: ...
    @property
    def column(self) -> int: ...


class Mark(NamedTuple):
    line: int
    column: int = -1  # A table's cell has none.


class Source:
    """The places in one file. Those of a case are dropped once it is built, so memory stays flat."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # By the id of a dict or list, then by key or index. The key None is the container's own place.
        self.places: dict[int, dict[Any, Place]] = {}
        self.blanks: set[tuple[int, str]] = set()  # Keys with nothing after the colon, unlike `null`.
        # Checks that load, but can never fail or have two readings. Their case becomes an error.
        self.unusable: list[UsageError] = []
        self._kept_places: dict[int, dict[Any, Place]] = {}
        self._kept_blanks: set[tuple[int, str]] = set()

    def keep(self) -> None:
        self._kept_places |= self.places
        self._kept_blanks |= self.blanks
        self.forget()

    def forget(self) -> None:
        self.places.clear()
        self.blanks.clear()

    def places_of(self, container: object) -> dict[Any, Place]:
        return self.places.get(id(container)) or self._kept_places.get(id(container), {})

    def is_blank(self, container: dict[str, Any], key: str) -> bool:
        entry = (id(container), key)
        return container[key] is None and (entry in self.blanks or entry in self._kept_blanks)

    def line(self, container: object, key: Any = None) -> int | None:
        place = self.places_of(container).get(key)
        return place.line + 1 if place else None

    def at(self, place: Place | None) -> Location:
        if place is None:
            return Location(str(self.path))
        return Location(str(self.path), place.line + 1, place.column + 1 or None)

    def locate(self, container: object, key: Any = None) -> Location:
        places = self.places_of(container)
        return self.at(places.get(key) or places.get(None))

    def error(
        self, message: str, container: object, key: Any = None, *, hint: str | None = None
    ) -> UsageError:
        return UsageError(message, where=self.locate(container, key), hint=hint)

    def check_depth(self, depth: int, place: Place) -> None:
        if depth > MAX_DEPTH:
            raise self.too_deep(place)

    def too_deep(self, place: Place | None) -> UsageError:
        return UsageError(f"nesting is over the limit of {MAX_DEPTH} levels", where=self.at(place))

    def duplicate_key(self, key: str, first: Place, second: Place) -> UsageError:
        hint = f'it is also on line {first.line + 1}; keep one, or start a new item with "-"'
        return UsageError(f'duplicate key "{key}"', where=self.at(second), hint=hint)


class Document(Protocol):
    """A file read case by case. `root` holds what has been read of the rest: the suite's own keys."""

    source: Source
    root: Any

    def items(self) -> Iterator[tuple[Any, Place]]:
        """The items of a top-level list, or of the list under `cases`. They are left out of `root`."""
