"""Reading JSON and JSON Lines with each value's line and column, and refusing duplicate keys."""

import io
import re
from collections.abc import Iterator
from sys import intern
from typing import Any

import msgspec

from callsheet.model.errors import UsageError
from callsheet.support.documents.source import Mark, Place, Source

# The syntax has been checked by then, so commas and colons say nothing.
_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[\n{}\[\]]|[^\s,:{}\[\]]+')
_BYTE = re.compile(r" \(byte (\d+)\)")
_syntax = msgspec.json.Decoder(msgspec.Raw)


def first_row(text: str) -> dict[str, Any] | None:
    """The object that fills the first line, if one does."""
    line = re.match(r"\s*(\{[^\r\n]*)", text)
    try:
        return msgspec.json.decode(line[1], type=dict[str, Any]) if line else None
    except (msgspec.DecodeError, RecursionError):
        return None


class JsonDocument:
    def __init__(self, text: str, source: Source, *, first_line: int = 0) -> None:
        self.source = source
        self.root: Any = None
        self._text = text
        self._first_line = first_line
        self._next = self._tokens().__next__

    def whole(self) -> Any:
        self._check_syntax()
        self.root = self._value(*self._next(), 0)
        return self.root

    def items(self) -> Iterator[tuple[Any, Place]]:
        if not self._text.strip():
            return
        self._check_syntax()
        token, mark = self._next()
        if token == "[":
            self.root = []
            yield from self._streamed(1)
        elif token == "{":
            self.root = {}
            for key in self._keys(self.root, mark):
                token, mark = self._next()
                if key == "cases" and token == "[":
                    self.root[key] = []
                    yield from self._streamed(2)
                else:
                    self.root[key] = self._value(token, mark, 1)
        else:
            self.root = self._value(token, mark, 0)

    def _check_syntax(self) -> None:
        try:
            _syntax.decode(self._text)
        except RecursionError:
            return  # The limit on nesting comes first, and has a line to show.
        except msgspec.DecodeError as error:
            byte = _BYTE.search(str(error))
            before = (
                self._text.encode()[: int(byte[1])].decode(errors="ignore") if byte else self._text.rstrip()
            )
            mark = Mark(self._first_line + before.count("\n"), len(before) - before.rfind("\n") - 1)
            problem = _BYTE.sub("", str(error)).removeprefix("JSON is malformed: ")
            hint = "JSON takes double quotes, and no comments, trailing commas or NaN"
            raise UsageError(f"not valid JSON: {problem}", where=self.source.at(mark), hint=hint) from error

    def _tokens(self) -> Iterator[tuple[str, Mark]]:
        line, line_start = self._first_line, 0
        for match in _TOKEN.finditer(self._text):
            if match[0] == "\n":
                line, line_start = line + 1, match.end()
            else:
                yield match[0], Mark(line, match.start() - line_start)

    def _streamed(self, depth: int) -> Iterator[tuple[Any, Place]]:
        self.source.keep()
        while (token := self._next())[0] != "]":
            yield self._value(*token, depth), token[1]
            self.source.forget()

    def _keys(self, mapping: dict[str, Any], start: Mark) -> Iterator[str]:
        places = self.source.places[id(mapping)] = {None: start}
        while (token := self._next())[0] != "}":
            key = intern(self._value(*token, 0))
            if key in places:
                raise self.source.duplicate_key(key, places[key], token[1])
            places[key] = token[1]
            yield key

    def _value(self, token: str, mark: Mark, depth: int) -> Any:
        if token not in ("{", "["):
            try:
                return msgspec.json.decode(token)
            except msgspec.DecodeError as error:
                raise UsageError(f"not valid JSON: {error}", where=self.source.at(mark)) from error
        self.source.check_depth(depth + 1, mark)
        if token == "{":
            mapping: dict[str, Any] = {}
            for key in self._keys(mapping, mark):
                mapping[key] = self._value(*self._next(), depth + 1)
            return mapping
        items: list[Any] = []
        places = self.source.places[id(items)] = {None: mark}
        while (item := self._next())[0] != "]":
            places[len(items)] = item[1]
            items.append(self._value(*item, depth + 1))
        return items


class JsonLinesDocument:
    def __init__(self, text: str, source: Source) -> None:
        self.source = source
        self.root: Any = []
        self._text = text

    def items(self) -> Iterator[tuple[Any, Place]]:
        for number, line in enumerate(io.StringIO(self._text, newline=None)):
            if line.strip():
                yield JsonDocument(line, self.source, first_line=number).whole(), Mark(number)
                self.source.forget()
