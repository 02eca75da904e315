"""Reads the JSON values of a log one at a time, so that its size does not matter."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from callsheet.conversations.drafts.reader import LeftOut
from callsheet.model.errors import Location, UsageError
from callsheet.support.files import MEGABYTE, anchored, read_text

MAX_RECORD_BYTES = 100 * MEGABYTE

_NOT_UTF8 = re.compile("[\udc80-\udcff]")  # As `surrogateescape` reads such a byte.
_VALUE_START = re.compile(r"\S")


class Record(NamedTuple):
    value: Any
    where: Location


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    """A bad byte spoils only its own line."""
    try:
        with anchored(path).open(encoding="utf-8-sig", errors="surrogateescape") as file:
            yield file
    except OSError as error:
        raise UsageError(f"cannot read it: {error.strerror}", where=Location(str(path))) from error


def start_of(path: Path) -> str:
    """Enough of a file to tell its kind."""
    with _opened(path) as file:
        return file.read(MEGABYTE)


def check_encoding(path: Path) -> None:
    if _NOT_UTF8.search(start_of(path)):
        where = Location(str(path))
        raise UsageError("the file's encoding is not UTF-8", where=where, hint="save it as UTF-8")


def records(path: Path) -> Iterator[Record | LeftOut]:
    """The value on each line. JSON that is spread over lines is read whole."""
    if _is_spread(start_of(path)):
        yield from _spread_values(path)
        return
    with _opened(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD_BYTES + 1), ""), start=1):
            if line.strip():
                yield _record(line, Location(str(path), number))


def _is_spread(start: str) -> bool:
    """Its first line stops inside a value. In JSON Lines, the next line would then start a record."""
    first, _, rest = start.lstrip().partition("\n")
    is_open = first.rstrip().endswith((",", "[", "{"))
    return is_open and (first.startswith("[") or (first.startswith("{") and not rest.startswith("{")))


def _record(line: str, where: Location) -> Record | LeftOut:
    if len(line) > MAX_RECORD_BYTES:
        message = f"the line is over the limit of {MAX_RECORD_BYTES // MEGABYTE} MB"
        raise UsageError(message, where=where, hint="put each record on a line of its own")
    if not line.isascii() and _NOT_UTF8.search(line):
        return LeftOut("the line's encoding is not UTF-8", where)
    try:
        return Record(json.loads(line), where)
    except (ValueError, RecursionError):
        is_fence = line.startswith(("```", "~~~"))
        return LeftOut("the line is a Markdown fence" if is_fence else "the line is not valid JSON", where)


def _spread_values(path: Path) -> Iterator[Record]:
    """One value, or several in a row as `jq` prints them."""
    text, decoder = read_text(path, limit=MAX_RECORD_BYTES), json.JSONDecoder()
    line, counted_to, end = 1, 0, 0
    while start := _VALUE_START.search(text, end):
        line, counted_to = line + text.count("\n", counted_to, start.start()), start.start()
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            where = Location(str(path), error.lineno, error.colno)
            raise UsageError(f"not valid JSON: {error.msg}", where=where) from error
        except (ValueError, RecursionError) as error:
            message = "the JSON is nested too deeply, or has too long a number"
            raise UsageError(message, where=Location(str(path), line)) from error
        yield Record(value, Location(str(path), line))
