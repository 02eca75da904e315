"""Finding a table's header, and reading the rows of a CSV or TSV file as text from there down."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from callsheet.conversations.suites.keys import SPEECH_KEYS_IN_WORDS
from callsheet.conversations.suites.table_columns import is_header, is_nearly_a_header
from callsheet.model.errors import UsageError
from callsheet.support.documents.source import MAX_SUITE_BYTES, Mark, Source
from callsheet.support.files import read_text

Row = tuple[Mark, list[str]]

SEPARATORS = ",;\t|"
MAX_TITLE_ROWS = 50


class Table(NamedTuple):
    rows: Iterator[Row]  # The header comes first.
    separator: str | None = None
    unread_sheets: Mapping[str, Mark] = {}  # Those that nearly have a header, with its place.


def from_header(rows: Iterator[Row]) -> Iterator[Row] | None:
    """The header is the first row that names what is said. Rows above it are a title."""
    for row in islice(rows, MAX_TITLE_ROWS):
        if is_header(row[1]):
            return chain([row], rows)
    return None


def near_miss(rows: Sequence[Row]) -> Mark | None:
    """The place of a row that was meant as a header, if it has rows beneath it."""
    filled = [row for row in rows if any(row[1])]
    return next((mark for mark, cells in filled[:-1] if is_nearly_a_header(cells)), None)


def no_header(source: Source, mark: Mark | None = None, sheet: str | None = None) -> UsageError:
    of_sheet = f' of the sheet "{sheet}"' if sheet else ""
    message = f"no header row{of_sheet} has {SPEECH_KEYS_IN_WORDS} beside other columns"
    hint = "name the columns in a row near the top, such as utterance, tool, args.NAME, reply.contains"
    return UsageError(message, where=source.at(mark or Mark(0)), hint=hint)


def read_text_table(source: Source) -> Table:
    text = read_text(source.path, limit=MAX_SUITE_BYTES)
    if "\0" in text:
        raise UsageError("the file holds a NUL character", where=source.at(None), hint="save it as UTF-8")
    for separator in SEPARATORS:
        # Under the wrong separator, good quoting looks broken, so only the reading is strict.
        if rows := from_header(_split(source, text, separator, strict=False)):
            header = next(rows)
            body = _split(source, text, separator, strict=True, after=header[0].line + 1)
            return Table(chain([header], body), separator)
    raise no_header(source)


def _split(source: Source, text: str, separator: str, *, strict: bool, after: int = 0) -> Iterator[Row]:
    lines = islice(io.StringIO(text, newline=None), after, None)
    reader = csv.reader(
        (line.rstrip(" \n") + "\n" for line in lines),
        delimiter=separator,
        skipinitialspace=True,
        strict=strict,
    )
    line = after
    try:
        for cells in reader:
            yield Mark(line), [cell.strip() for cell in cells]
            line = after + reader.line_num
    except csv.Error as error:
        if strict:
            hint = 'a cell that starts with a quote must end with one; inside it, write a quote as ""'
            raise UsageError(
                f"the row cannot be read: {error}", where=source.at(Mark(line)), hint=hint
            ) from error
