"""Reading the sheets of an xlsx file as rows of text."""

import io
import warnings
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any
from xml.parsers import expat

from callsheet.conversations.suites.keys import EXTENSION_PREFIX
from callsheet.conversations.suites.table_rows import (
    MAX_TITLE_ROWS,
    Row,
    Table,
    from_header,
    near_miss,
    no_header,
)
from callsheet.conversations.suites.workbook_cells import Cell, cell_text
from callsheet.model.errors import UsageError
from callsheet.support.documents.source import MAX_SUITE_BYTES, Mark, Source
from callsheet.support.extras import require_extra
from callsheet.support.files import MEGABYTE, read_bytes

MAX_UNPACKED_BYTES = 200 * MEGABYTE
MAX_COLUMNS = 1000


def read_workbook(source: Source) -> Table:
    require_extra("sheets", "openpyxl")
    content = read_bytes(source.path, limit=MAX_SUITE_BYTES)
    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles and features that it drops.
            sheets, unread = _sheets(source, content)
    except UsageError:
        raise
    except Exception as error:  # openpyxl has no error type of its own for a damaged file.
        hint = "save it again as an Excel workbook without a password, or as CSV"
        raise UsageError(f"not a readable xlsx file: {error}", where=source.at(None), hint=hint) from error
    if len(sheets) > 1:
        message = f"several sheets hold cases: {', '.join(sheets)}"
        raise UsageError(message, where=source.at(None), hint="save each as a file of its own")
    if not sheets:
        raise next((no_header(source, mark, name) for name, mark in unread.items()), no_header(source))
    return Table(iter(next(iter(sheets.values()))), unread_sheets=unread)


def _sheets(source: Source, content: bytes) -> tuple[dict[str, list[Row]], dict[str, Mark]]:
    """The sheets that have a header, and those that nearly have one."""
    from zipfile import ZipFile

    from openpyxl import load_workbook

    if sum(member.file_size for member in ZipFile(io.BytesIO(content)).infolist()) > MAX_UNPACKED_BYTES:
        message = f"unpacked, the workbook is over the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB"
        raise UsageError(message, where=source.at(None), hint="save it as CSV")
    values, formulas = (
        load_workbook(io.BytesIO(content), read_only=True, data_only=computed) for computed in (True, False)
    )
    sheets, unread = {}, {}
    for sheet, as_typed in zip(values.worksheets, formulas.worksheets, strict=True):
        rest = _sheet_rows(source, sheet, as_typed)
        top = list(islice(rest, MAX_TITLE_ROWS))
        if rows := from_header(chain(top, rest)):
            sheets[sheet.title] = [next(rows), *_with_merged_cells(rows, _merged_ranges(sheet))]
        elif not sheet.title.lower().startswith(EXTENSION_PREFIX) and (mark := near_miss(top)):
            unread[sheet.title] = mark
    return sheets, unread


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
        if texts := [cell_text(cell.value, cell.number_format) for cell in cells]:
            yield Mark(line), texts


def _merged_ranges(sheet: Any) -> dict[int, list[Any]]:
    """By the line on which each starts. openpyxl gives them only for a sheet that is whole in memory."""
    from openpyxl.worksheet.cell_range import CellRange

    ranges: dict[int, list[Any]] = {}

    def note(element: str, attributes: dict[str, str]) -> None:
        if element.rpartition(":")[2] == "mergeCell":
            merged = CellRange(attributes["ref"])
            ranges.setdefault(merged.min_row - 1, []).append(merged)

    parser = expat.ParserCreate()
    parser.StartElementHandler = note
    with sheet._get_source() as xml:
        parser.ParseFile(xml)
    return ranges


def _with_merged_cells(rows: Iterator[Row], ranges: dict[int, list[Any]]) -> Iterator[Row]:
    """A workbook keeps a merged cell's value only in its first row."""
    above: dict[
        int, tuple[Cell, int]
    ] = {}  # By column: the value, and the first line that it does not reach.
    for mark, cells in rows:
        if not any(cells):
            continue
        above = {column: each for column, each in above.items() if mark.line < each[1]}
        for column, (cell, _) in above.items():
            cells.extend([""] * (column + 1 - len(cells)))
            cells[column] = cell
        for merged in ranges.get(mark.line, ()):
            if (column := merged.min_col - 1) < len(cells) and cells[column]:
                cells[column] = Cell.of(cells[column], width=merged.max_col - column)
                above[column] = Cell.of(cells[column], is_from_above=True), merged.max_row
        yield mark, cells
