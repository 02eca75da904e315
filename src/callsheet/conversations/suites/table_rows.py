"""Reading the rows of a CSV, TSV or xlsx file as text, from its header down."""

import csv
import io
import warnings
from collections.abc import Iterator
from datetime import date, datetime, time
from itertools import chain, islice
from typing import Any

from callsheet.conversations.suites.keys import TURN_STARTERS, TURN_STARTERS_IN_WORDS
from callsheet.model.errors import UsageError
from callsheet.support.documents.source import MAX_SUITE_BYTES, Mark, Source
from callsheet.support.extras import require_extra
from callsheet.support.files import MEGABYTE, read_bytes, read_text

Row = tuple[Mark, list[str]]

SEPARATORS = ",;\t|"
MAX_TITLE_ROWS = 50
MAX_UNPACKED_BYTES = 200 * MEGABYTE
MAX_COLUMNS = 1000


def read_rows(source: Source) -> tuple[Iterator[Row], str | None]:
    """The rows, and their separator where the file has one."""
    is_workbook = source.path.suffix.lower() == ".xlsx"
    rows, separator = (_workbook_rows(source), None) if is_workbook else _text_rows(source)
    if rows is None:
        hint = "name the columns in a row near the top, such as utterance, tool, args.NAME, reply.contains"
        raise UsageError(
            f"no header row has {TURN_STARTERS_IN_WORDS} beside other columns",
            where=source.at(Mark(0)),
            hint=hint,
        )
    return rows, separator


def _from_header(rows: Iterator[Row]) -> Iterator[Row] | None:
    """The header is the first row that names what is said. Rows above it are a title."""
    for row in islice(rows, MAX_TITLE_ROWS):
        if sum(map(bool, row[1])) > 1 and any(cell.lower() in TURN_STARTERS for cell in row[1]):
            return chain([row], rows)
    return None


def _text_rows(source: Source) -> tuple[Iterator[Row] | None, str | None]:
    text = read_text(source.path, limit=MAX_SUITE_BYTES)
    if "\0" in text:
        raise UsageError("the file holds a NUL character", where=source.at(None), hint="save it as UTF-8")
    for separator in SEPARATORS:
        # Under the wrong separator, good quoting looks broken, so only the reading is strict.
        if rows := _from_header(_split(source, text, separator, strict=False)):
            header = next(rows)
            body = _split(source, text, separator, strict=True, after=header[0].line + 1)
            return chain([header], body), separator
    return None, None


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


def _workbook_rows(source: Source) -> Iterator[Row] | None:
    require_extra("sheets", "openpyxl")
    content = read_bytes(source.path, limit=MAX_SUITE_BYTES)
    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles and features that it drops.
            sheets = _sheets(source, content)
    except UsageError:
        raise
    except Exception as error:  # openpyxl has no error type of its own for a damaged file.
        hint = "save it again as an Excel workbook without a password, or as CSV"
        raise UsageError(f"not a readable xlsx file: {error}", where=source.at(None), hint=hint) from error
    if len(sheets) > 1:
        message = f"several sheets hold cases: {', '.join(sheets)}"
        raise UsageError(message, where=source.at(None), hint="save each as a file of its own")
    return iter(next(iter(sheets.values()))) if sheets else None


def _sheets(source: Source, content: bytes) -> dict[str, list[Row]]:
    from zipfile import ZipFile

    from openpyxl import load_workbook

    if sum(member.file_size for member in ZipFile(io.BytesIO(content)).infolist()) > MAX_UNPACKED_BYTES:
        message = f"unpacked, the workbook is over the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB"
        raise UsageError(message, where=source.at(None), hint="save it as CSV")
    values, formulas = (
        load_workbook(io.BytesIO(content), read_only=True, data_only=computed) for computed in (True, False)
    )
    return {
        sheet.title: list(rows)
        for sheet, as_typed in zip(values.worksheets, formulas.worksheets, strict=True)
        if (rows := _from_header(_sheet_rows(source, sheet, as_typed)))
    }


def _sheet_rows(source: Source, sheet: Any, as_typed: Any) -> Iterator[Row]:
    for each in (sheet, as_typed):
        each.reset_dimensions()  # Some programs store a wrong size, which would cut the table short.
    for line, (cells, typed) in enumerate(zip(sheet.iter_rows(), as_typed.iter_rows(), strict=True)):
        if len(cells) > MAX_COLUMNS:
            raise UsageError(
                f"the row is over the limit of {MAX_COLUMNS:,} columns", where=source.at(Mark(line))
            )
        for cell, formula in zip(cells, typed, strict=True):
            # Either would otherwise read as an empty cell or as text, and so drop or change a check.
            if cell.data_type == "e" or (
                formula.data_type == "f" and cell.value is None and cell.data_type == "n"
            ):
                message = f"the formula in {formula.coordinate} has no value"
                raise UsageError(
                    message, where=source.at(Mark(line)), hint="recalculate the sheet, and save it"
                )
        if texts := [_cell_text(cell) for cell in cells]:
            yield Mark(line), texts


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, time) and not value.second:
        return value.isoformat("minutes")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return (
            f"{value * 100:.15g}%"
            if "%" in cell.number_format
            else f"{value:.15g}"
            if value % 1
            else str(int(value))
        )
    return "" if value is None else str(value).strip()
