"""Naming the cause when a file was pasted from a chat or a page together with its Markdown fence."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from callsheet.model.errors import Location, UsageError
from callsheet.support.files import MEGABYTE

# Further down, an indented fence belongs to a YAML value.
_FENCE = re.compile(r"(?:\A\s*+|^)(```|~~~)", re.MULTILINE)


@contextmanager
def naming_a_fence(path: Path) -> Iterator[None]:
    """Replaces an error in the file at `path`, if the file has a fence. One that loads is left alone."""
    try:
        yield
    except UsageError as error:
        if error.where and error.where.file == str(path) and (line := _fence_line(path)):
            hint = "remove the lines of ``` or ~~~, and any words outside them"
            where = Location(str(path), line)
            raise UsageError("the file is inside a Markdown fence", where=where, hint=hint) from error
        raise


def _fence_line(path: Path) -> int | None:
    try:
        if not path.is_file():  # A pipe cannot be read again.
            return None
        with path.open(encoding="utf-8-sig") as file:
            start = file.read(MEGABYTE)
    except (OSError, UnicodeError):
        return None
    fence = _FENCE.search(start)
    if fence is None or start.count('"', 0, fence.start()) % 2:  # It is inside a quoted value.
        return None
    return start.count("\n", 0, fence.start(1)) + 1
