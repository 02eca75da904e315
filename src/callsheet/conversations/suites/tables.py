"""Reading a spreadsheet as a suite: a row is a one-turn case, and a column such as `args.team` is a key."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from callsheet.conversations.matchers import KINDS
from callsheet.conversations.suites import fields
from callsheet.conversations.suites.key_reading import unknown_key
from callsheet.conversations.suites.keys import CASE_KEYS, SUITE_KEYS
from callsheet.conversations.suites.table_numbers import TableNumbers
from callsheet.conversations.suites.table_rows import read_rows
from callsheet.conversations.suites.toolsets import Toolset
from callsheet.model.errors import UsageError
from callsheet.support.documents.source import Mark, Place, Source
from callsheet.support.documents.yaml_reader import YamlDocument
from callsheet.support.text import did_you_mean, nearest

_TEXT_READERS = (fields.text, fields.texts, fields.text_or_none, fields.reason)
_YES_NO_READERS = (fields.flag, fields.reason, fields.asks, fields.raises)
_YES_NO = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_REMARKS = re.compile(r"(?:note|comment|remark)s?|x-.*", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)")


class _Column(NamedTuple):
    title: str
    key: str
    name: str | None = None  # Of an argument, a state or a value.
    matchers: tuple[str, ...] = ()


class TableDocument:
    def __init__(self, source: Source, tools: Toolset) -> None:
        self.source = source
        self.root: Any = []
        self._tools = tools
        self._numbers = TableNumbers()

    def items(self) -> Iterator[tuple[Any, Place]]:
        rows, separator = read_rows(self.source)
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        self._numbers.has_decimal_commas = separator == ";"
        header_mark, header = next(rows)
        remarks = {index for index, title in enumerate(header) if _REMARKS.fullmatch(title)}
        titles = _without(remarks, header)
        columns = [self._column(title, header_mark) if title else None for title in titles]
        self._refuse_twins([column for column in columns if column], header_mark)
        for mark, row in rows:
            cells = _without(remarks, row)
            if any(cells) and cells != titles:
                case = self._case(columns, cells, mark)
                self._place(case, mark)
                yield case, mark
                self.source.forget()

    def _error(self, message: str, mark: Mark, hint: str) -> UsageError:
        return UsageError(message, where=self.source.at(mark), hint=hint)

    def _column(self, title: str, mark: Mark) -> _Column:
        head, *rest = (part.strip() for part in title.split("."))
        key = _spelled(head)
        self.source.check_depth(len(rest), mark)
        if key not in CASE_KEYS:
            hint = unknown_key(self.source, None, key, CASE_KEYS).hint or ""
            if key not in SUITE_KEYS and not nearest(key, CASE_KEYS):
                hint = f'write "args.{key}" for an argument, or "x-{key}" for a column of your own'
            raise self._error(f'unknown column "{title}"', mark, hint)
        follows = CASE_KEYS[key].column
        if follows == "matcher":
            for part in rest:
                if _spelled(part) not in KINDS:
                    raise self._error(
                        f'unknown matcher "{part}" in "{title}"', mark, did_you_mean(part, KINDS)
                    )
            return _Column(title, key, None, tuple(map(_spelled, rest)))
        if not rest:
            return _Column(title, key)
        if follows is None:
            raise self._error(f'unknown column "{title}"', mark, f'did you mean "{key}"?')
        matchers: list[str] = []
        while follows == "named matchers" and len(rest) > 1 and _spelled(rest[-1]) in KINDS:
            matchers.insert(0, _spelled(rest.pop()))
        name = "_".join(".".join(rest).split())
        # ARGS.ROOM and Args.Room are a header's style, but the capital in args.roomName is the name's own.
        is_styled = head != key and (name.isupper() or name.istitle() or name == name.capitalize())
        return _Column(title, key, name.lower() if is_styled else name, tuple(matchers))

    def _refuse_twins(self, columns: list[_Column], mark: Mark) -> None:
        seen = set()
        for column in columns:
            if column[1:] in seen:
                raise self._error(f'duplicate column "{column.title}"', mark, "keep one of them")
            seen.add(column[1:])

    def _case(self, columns: list[_Column | None], cells: list[str], mark: Mark) -> dict[str, Any]:
        filled = [(column, cell) for column, cell in zip_longest(columns, cells) if cell]
        tool = next((cell for column, cell in filled if column and column.key == "tool"), "")
        properties = self._tools[tool].parameters.get("properties", {}) if tool in self._tools else {}
        case: dict[str, Any] = {}
        for column, cell in filled:
            if column is None:
                hint = (
                    "name its column, or put quotes around a cell that holds the separator or a decimal comma"
                )
                raise self._error(f'the cell "{cell}" has no header', mark, hint)
            if _SPREADSHEET_ERROR.fullmatch(cell):
                raise self._error(f'"{column.title}" holds the error {cell}', mark, "mend the formula")
            name, schema = column.name, None
            if column.key == "args" and name:
                spelled = _spelled(name)
                name = (
                    name
                    if name in properties
                    else next((each for each in properties if _spelled(each) == spelled), name)
                )
                schema = properties.get(name)
            is_text = not column.matchers and isinstance(schema, dict) and schema.get("type") == "string"
            value = cell if is_text and not cell.startswith("{") else self._value(column, cell, mark)
            self._put(case, [column.key, *([name] if name else []), *column.matchers], value, column, mark)
        return case

    def _put(self, owner: Any, path: list[str], value: Any, column: _Column, mark: Mark) -> None:
        for step in path[:-1]:
            owner = owner.setdefault(step, {}) if isinstance(owner, dict) else None
        if not isinstance(owner, dict) or path[-1] in owner:
            raise self._error(
                f'"{column.title}" clashes with another cell of this row', mark, "fill in one of them"
            )
        owner[path[-1]] = value

    def _value(self, column: _Column, cell: str, mark: Mark) -> Any:
        key = CASE_KEYS[column.key]
        operand = KINDS[column.matchers[-1]].cell if column.matchers else None
        reader = None if column.name or operand else key.read
        if reader is fields.tool:
            return None if cell.lower() in ("none", "null") else cell
        if (reader in _YES_NO_READERS or operand == "flag") and cell.lower() in _YES_NO:
            return _YES_NO[cell.lower()]
        if reader in _TEXT_READERS or operand == "text":
            return cell
        if cell[0] in "[{" or (cell[0] == cell[-1] == '"' and cell.count('"') == 2):
            return self._yaml(column, cell, mark)
        if reader in (fields.names, fields.names_or_none):
            return re.findall(r"[^\s,;]+", cell)
        value = self._scalar(
            column, cell.removesuffix("%").strip() if reader is fields.percent else cell, mark
        )
        is_word = key.column == "matcher" or operand == "word"
        if is_word and (value is None or isinstance(value, bool)):
            return cell
        return [value] if operand == "list" else value

    def _yaml(self, column: _Column, cell: str, mark: Mark) -> Any:
        if cell[0] == "[" and not re.search(r"['\"]", cell) and ", " in cell and re.search(r"\d,\d", cell):
            raise self._error(f'"{cell}" may hold decimal commas', mark, "inside a list, write 1.5")
        try:
            return YamlDocument(cell, Source(self.source.path)).whole()
        except UsageError as error:
            hint = "a cell that starts with [ or { is read as YAML; for text, put it in double quotes"
            raise self._error(f'in "{column.title}": {error.message}', mark, hint) from error

    def _scalar(self, column: _Column, cell: str, mark: Mark) -> Any:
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


def _without(indices: set[int], cells: list[str]) -> list[str]:
    return [cell for index, cell in enumerate(cells) if index not in indices] if indices else cells


def _spelled(title: str) -> str:
    return re.sub(r"[\s-]+", "_", title.lower())
