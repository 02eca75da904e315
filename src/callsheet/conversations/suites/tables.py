"""Reading a spreadsheet as a suite: a row is a one-turn case, and a column such as `args.team` is a key."""

import json
import re
from collections.abc import Callable
from itertools import zip_longest
from typing import Any, TypeAlias

from callsheet.conversations.matchers import KINDS
from callsheet.conversations.suites import fields, table_words
from callsheet.conversations.suites.key import Role
from callsheet.conversations.suites.keys import CASE_KEYS, EXTENSION_PREFIX, SPEECH_KEYS_IN_WORDS
from callsheet.conversations.suites.table_columns import REMARKS, Column, read_columns, spelled
from callsheet.conversations.suites.table_numbers import TableNumbers
from callsheet.conversations.suites.table_rows import read_text_table
from callsheet.conversations.suites.toolsets import Toolset
from callsheet.conversations.suites.workbook_cells import Cell
from callsheet.conversations.suites.workbooks import read_workbook
from callsheet.model.errors import UsageError
from callsheet.support.documents.source import Mark, Place, Source
from callsheet.support.documents.yaml_reader import YamlDocument
from callsheet.support.text import excerpt

_Filled: TypeAlias = list[tuple[Column, str]]

_TEXT_READERS = (fields.text, fields.texts, fields.text_or_none, fields.reason)
_YES_NO_READERS = (fields.flag, fields.reason, fields.asks, fields.raises)
_TOOL_LISTS = ("allow", "never", "only_after")
_OPTIONS = ("any_of", "all_of", "in")
_SPREADSHEET_ERROR = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)")


class TableReader:
    """Turns each row into the map that a YAML suite would have for its case."""

    def __init__(self, source: Source, tools: Toolset) -> None:
        self.source = source
        self._tools = tools
        self._numbers = TableNumbers()

    def add_rows(self, add: Callable[[Source, Any, Place], None]) -> None:
        """Hands each row's case to `add`, which raises UsageError for one that it refuses."""
        is_workbook = self.source.path.suffix.lower() == ".xlsx"
        rows, separator, unread_sheets = (read_workbook if is_workbook else read_text_table)(self.source)
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        self._numbers.has_decimal_commas = separator == ";"
        header_mark, header = next(rows)
        remarks = {index for index, title in enumerate(header) if REMARKS.fullmatch(title)}
        titles = _blanked(remarks, header)
        columns = read_columns(self.source, titles, header_mark)
        for mark, row in rows:
            cells = _blanked(remarks, row)
            if not _repeats(titles, cells) and any(cell and not _is_from_above(cell) for cell in cells):
                self._add_row(add, self._filled(columns, cells, mark), mark)
        for name, mark in unread_sheets.items():
            self._add(add, self._unread_sheet(name, mark), mark)

    def _add_row(self, add: Callable[[Source, Any, Place], None], filled: _Filled, mark: Mark) -> None:
        """A row that is sound without the merged cells above it must not keep the others from running."""
        try:
            self._add(add, self._case(filled, mark), mark)
        except UsageError as error:
            own = [(column, cell) for column, cell in filled if not _is_from_above(cell)]
            if len(own) == len(filled):
                raise
            self.source.unusable.clear()
            self._doubt(f"with the cells merged into this row, {error.message}", mark, "unmerge them")
            try:
                self._add(add, self._case(own, mark), mark)
            except UsageError:
                raise error from None

    def _add(self, add: Callable[[Source, Any, Place], None], case: dict[str, Any], mark: Mark) -> None:
        self.source.forget()
        self._place(case, mark)
        add(self.source, case, mark)

    def _unread_sheet(self, name: str, mark: Mark) -> dict[str, Any]:
        """A case that is never run, and stands for the sheet in every report."""
        message = f'the sheet "{name}" seems to hold cases, but its header has no {SPEECH_KEYS_IN_WORDS}'
        hint = (
            "mend its header and save it as a file of its own; "
            f'to leave it out, name it "{EXTENSION_PREFIX}{name}"'
        )
        self._doubt(message, mark, hint)
        return {"utterance": f"sheet {name}", "tool": None}

    def _error(self, message: str, mark: Mark, hint: str) -> UsageError:
        return UsageError(message, where=self.source.at(mark), hint=hint)

    def _doubt(self, message: str, mark: Mark, hint: str) -> None:
        self.source.unusable.append(self._error(message, mark, hint))

    def _filled(self, columns: list[Column | None], cells: list[str], mark: Mark) -> _Filled:
        filled = []
        for index, (column, cell) in enumerate(zip_longest(columns, cells)):
            if not cell or (column and column.key == "id" and _is_from_above(cell)):
                continue
            if column is None:
                hint = (
                    "name its column, or put quotes around a cell that holds the separator or a decimal comma"
                )
                raise self._error(f'the cell "{cell}" has no header', mark, hint)
            if _SPREADSHEET_ERROR.fullmatch(cell):
                raise self._error(f'"{column.title}" holds the error {cell}', mark, "mend the formula")
            for covered in filter(
                None, columns[index + 1 : index + cell.width] if type(cell) is Cell else ()
            ):
                message = f'one cell is merged across "{column.title}" and "{covered.title}"'
                self._doubt(message, mark, "unmerge it, and fill in each column that you mean")
            filled.append((column, cell))
        return self._without_dashes(filled, mark)

    def _without_dashes(self, filled: _Filled, mark: Mark) -> _Filled:
        """A dash or n/a stands for an empty cell, in a column where it can mean nothing else."""
        dashes = [each for each in filled if table_words.NOTHING.fullmatch(each[1])]
        if not dashes:
            return filled
        has_a_check = any(CASE_KEYS[each[0].key].role is Role.JUDGED for each in filled if each not in dashes)
        kept = list(filled)
        for column, cell in dashes:
            key = CASE_KEYS[column.key]
            takes_no_dash = key.name in (*_TOOL_LISTS, "never_says") or key.read in _YES_NO_READERS
            if takes_no_dash and (has_a_check or key.role is not Role.JUDGED):
                kept.remove((column, cell))
            elif takes_no_dash or column.is_negated:
                hint = f'leave the cell empty to check nothing; for the text itself, write "{cell}" in quotes'
                self._doubt(f'{cell} under "{column.title}" may stand for an empty cell', mark, hint)
        return kept

    def _case(self, filled: _Filled, mark: Mark) -> dict[str, Any]:
        tool = next((cell for column, cell in filled if column.key == "tool"), "")
        properties = self._tools[tool].parameters.get("properties", {}) if tool in self._tools else {}
        case: dict[str, Any] = {}
        for column, cell in filled:
            name, schema = column.name, None
            if column.key == "args" and name:
                if name not in properties:
                    name = next((each for each in properties if spelled(each) == spelled(name)), name)
                schema = properties.get(name)
            is_text = not column.steps and isinstance(schema, dict) and schema.get("type") == "string"
            if type(cell) is Cell:
                value = self._workbook_value(column, cell, mark, is_text=is_text)
            else:
                value = self._value(column, cell, mark, is_text=is_text)
            if column.key == "never_says":
                case.setdefault(column.key, []).extend(_forbidden_words(column, value))
            else:
                path = [column.key, *([name] if name else []), *(step.name for step in column.steps)]
                self._put(case, path, value, column, mark)
        return case

    def _put(self, owner: Any, path: list[str], value: Any, column: Column, mark: Mark) -> None:
        for step in path[:-1]:
            owner = owner.setdefault(step, {}) if isinstance(owner, dict) else None
        if not isinstance(owner, dict) or path[-1] in owner:
            raise self._error(
                f'"{column.title}" clashes with another cell of this row', mark, "fill in one of them"
            )
        owner[path[-1]] = value

    def _workbook_value(self, column: Column, cell: Cell, mark: Mark, *, is_text: bool) -> Any:
        is_data = bool(column.name) and CASE_KEYS[column.key].column == "named matchers"
        if cell.iso and is_data:  # A tool may take the time in either form.
            if column.matcher in (None, "not", "optional"):
                return {"in": [str(cell), cell.iso]}
            if column.matcher in ("any_of", "in"):
                return [str(cell), cell.iso]
            return self._value(column, cell.iso, mark)
        if cell.is_yearless_date and not column.name and CASE_KEYS[column.key].role is not Role.LABEL:
            message = f'the spreadsheet turned the cell under "{column.title}" into the date {cell}'
            self._doubt(message, mark, "format the cell as text, and type it again")
        return self._value(column, str(cell), mark, is_text=is_text)

    def _value(self, column: Column, cell: str, mark: Mark, *, is_text: bool = False) -> Any:
        if is_text and not cell.startswith("{"):
            return cell
        key = CASE_KEYS[column.key]
        operand = KINDS[column.matcher].cell if column.matcher else None
        reader = None if column.name or column.steps else key.read
        if reader is fields.tool:
            return None if cell.lower() in ("none", "null") else cell
        if (reader in _YES_NO_READERS or operand == "flag") and cell.lower() in table_words.YES_NO:
            return table_words.YES_NO[cell.lower()]
        if reader is fields.reason and table_words.NO_REASON.fullmatch(cell):
            return False
        if reader in _TEXT_READERS or operand == "text":
            return cell
        if cell[0] in "[{" or (cell[0] == cell[-1] == '"' and cell.count('"') == 2):
            value = self._yaml(column, cell, mark)
            return [value] if operand == "list" and isinstance(value, str) else value
        if key.name in _TOOL_LISTS:
            return self._tool_names(column, cell, mark)
        if options := self._options(column, cell, mark):
            return options
        value = self._scalar(
            column, cell.removesuffix("%").strip() if reader is fields.percent else cell, mark
        )
        is_word = (key.column == "matcher" and key.name != "returns") or operand == "word"
        if is_word and (value is None or isinstance(value, bool)):
            value = cell
        return [value] if operand == "list" else value

    def _tool_names(self, column: Column, cell: str, mark: Mark) -> list[str]:
        if odd := re.search(r"[|，；、]", cell):
            message = f'"{odd[0]}" under "{column.title}" is read as part of a name'
            self._doubt(message, mark, "separate the tools with commas")
        return re.findall(r"[^\s,;]+", cell)

    def _options(self, column: Column, cell: str, mark: Mark) -> list[Any] | None:
        """The values of a cell that lists several without brackets."""
        kind = column.matcher
        takes_several = kind in _OPTIONS or (column.key == "never_says" and kind in (None, "contains"))
        # Read as one phrase, a list of forbidden words would never be found.
        may_take_several = column.is_negated and kind in ("not", "contains")
        if not (takes_several or may_take_several):
            return None
        parts = table_words.parts_of(cell)
        if kind in _OPTIONS and not self._numbers.has_decimal_commas and re.fullmatch(r"\d+,\d\d?", cell):
            hint = f"write [{cell.replace(',', ', ')}] for two numbers, or {cell.replace(',', '.')} for one"
            self._doubt(f'{cell} under "{column.title}" has two readings', mark, hint)
        if parts == [cell]:
            return None
        options = [table_words.as_option(part) for part in parts]
        may_be_a_place = kind == "in" and len(parts) == 2 and cell.istitle() and cell == ", ".join(parts)
        if takes_several and not may_be_a_place:
            return options
        if len(parts) > 1:
            several, one = (json.dumps(each, ensure_ascii=False) for each in (options, cell))
            hint = f"write {several} for several, or {one}, with its quotes, for one"
            message = f'{excerpt(one, 80)} under "{column.title}" may be one value or several'
            self._doubt(message, mark, excerpt(hint))
        return None

    def _yaml(self, column: Column, cell: str, mark: Mark) -> Any:
        if cell[0] == "[" and not re.search(r"['\"]", cell) and ", " in cell and re.search(r"\d,\d", cell):
            raise self._error(f'"{cell}" may hold decimal commas', mark, "inside a list, write 1.5")
        try:
            return YamlDocument(cell, Source(self.source.path)).whole()
        except UsageError as error:
            hint = "a cell that starts with [ or { is read as YAML; for text, put it in double quotes"
            raise self._error(f'in "{column.title}": {error.message}', mark, hint) from error

    def _scalar(self, column: Column, cell: str, mark: Mark) -> Any:
        try:
            return self._numbers.scalar(cell, mark.line + 1)
        except ValueError as error:
            hint = "for text, put it in double quotes"
            raise self._error(f'in "{column.title}": {error}', mark, hint) from error

    def _place(self, value: Any, mark: Mark) -> None:
        if isinstance(value, dict | list):
            keys = list(value) if isinstance(value, dict) else range(len(value))
            self.source.places[id(value)] = dict.fromkeys((None, *keys), mark)
            for key in keys:
                self._place(value[key], mark)


def _forbidden_words(column: Column, value: Any) -> list[Any]:
    """Every column of `never_says`, and every text in its cell, is forbidden by itself."""
    items = value if isinstance(value, list) and column.matcher in (None, "contains") else [value]
    for step in reversed(column.steps):
        items = [{step.name: item} for item in items]
    return items


def _is_from_above(cell: str) -> bool:
    return type(cell) is Cell and cell.is_from_above


def _blanked(indices: set[int], cells: list[str]) -> list[str]:
    return ["" if index in indices else cell for index, cell in enumerate(cells)] if indices else cells


def _repeats(titles: list[str], cells: list[str]) -> bool:
    return all(title == cell for title, cell in zip_longest(titles, cells, fillvalue=""))
