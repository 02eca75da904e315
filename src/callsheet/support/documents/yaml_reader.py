"""Reading YAML with each value's line and column, YAML 1.2 scalars, and limits on depth and aliases."""

from collections.abc import Iterator
from contextlib import contextmanager
from sys import intern
from typing import Any, NamedTuple

import yaml
from yaml import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)
from yaml.reader import ReaderError

from callsheet.model.errors import UsageError
from callsheet.support.documents.scalars import plain_scalar
from callsheet.support.documents.source import MAX_SUITE_BYTES, Mark, Place, Source
from callsheet.support.files import MEGABYTE
from callsheet.support.text import did_you_mean

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MERGE = "<< (merge)"  # Stands for the merge key while a map is read, since a quoted "<<" is an ordinary key.
_TAGS = (None, "!", "tag:yaml.org,2002:str", "tag:yaml.org,2002:map", "tag:yaml.org,2002:seq")


class _Anchored(NamedTuple):
    value: Any
    size: int  # In characters, with the aliases inside it written out.
    height: int


class YamlDocument:
    def __init__(self, text: str, source: Source) -> None:
        self.source = source
        self.root: Any = None
        self._text = text
        self._next: Any = _Parser(text).get_event
        self._anchors: dict[str, _Anchored] = {}
        self._anchor_count = 0
        self._alias_size = 0
        self._deepest = 0
        self._last_end: Any = None  # The event that ended the latest container.

    def whole(self) -> Any:
        with self._one_document() as first:
            self.root = self._value(first, 0) if first else None
        return self.root

    def items(self) -> Iterator[tuple[Any, Place]]:
        with self._one_document() as first:
            if _is_plain(first, SequenceStartEvent):
                self.root = []
                yield from self._streamed(1)
            elif _is_plain(first, MappingStartEvent):
                yield from self._suite(first)
            elif first:
                self.root = self._value(first, 0)

    def _suite(self, start: Any) -> Iterator[tuple[Any, Place]]:
        root = self.root = {}
        places = self.source.places[id(root)] = {None: start.start_mark}
        while type(event := self._next()) is not MappingEndEvent:
            key = self._key(event, places)
            event = self._next()
            if key == "cases" and _is_plain(event, SequenceStartEvent):
                root[key] = []
                self._merge(root, places)
                yield from self._streamed(2)
            else:
                self._set(root, key, event, 1)
        self._merge(root, places)

    def _streamed(self, depth: int) -> Iterator[tuple[Any, Place]]:
        self.source.keep()
        while type(event := self._next()) is not SequenceEndEvent:
            anchors = self._anchor_count
            yield self._value(event, depth), event.start_mark
            if self._anchor_count == anchors:
                self.source.forget()
            else:
                self.source.keep()

    @contextmanager
    def _one_document(self) -> Iterator[Any]:
        """Gives the document's first event, or None for an empty file."""
        try:
            self._next()
            if type(self._next()) is yaml.StreamEndEvent:
                yield None
                return
            yield self._next()
            self._next()
            while type(start := self._next()) is not yaml.StreamEndEvent:
                if (
                    getattr(self._next(), "value", None) != ""
                ):  # A last "---" with nothing after it is harmless.
                    hint = 'remove the "---", or move what follows to a file of its own'
                    raise self._error("the file holds more than one YAML document", start, hint)
                self._next()
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error) from error
        except ReaderError as error:
            line = self._text.encode().count(b"\n", 0, error.position)
            hint = "remove it, and save the file as UTF-8"
            raise UsageError(
                "the file holds a control character", where=self.source.at(Mark(line)), hint=hint
            ) from error

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> UsageError:
        if "nesting depth" in (error.problem or ""):  # Reading ahead, the parser met its own, higher limit.
            return self.source.too_deep(error.problem_mark)
        # An unclosed quote or bracket is noticed long after the line that opened it.
        is_unclosed = any(
            word in (error.context or "") for word in ("quoted", "flow seq", "flow map", "simple key")
        )
        mark = error.context_mark if is_unclosed else error.problem_mark
        number = mark.line if mark else 0
        *before, line = self._text.split("\n", number + 1)[: number + 1]
        if "\t" in line[: len(line) - len(line.lstrip())]:
            hint = "indent with spaces, not tabs"
        elif any("\u00a0" in each for each in (*before[-1:], line)):
            hint = "this line or the one above holds a no-break space; use plain spaces"
        elif is_unclosed:
            hint = (
                "look for a missing quote, bracket, comma or colon; text with ? or , inside {…} needs quotes"
            )
        else:
            hint = 'check the indentation, and put quotes around text that holds ": " or starts with a symbol'
        message = " ".join(filter(None, (error.problem, error.context)))
        return UsageError(f"not valid YAML: {message}", where=self.source.at(mark), hint=hint)

    def _error(self, message: str, event: Any, hint: str | None = None) -> UsageError:
        return UsageError(message, where=self.source.at(event.start_mark), hint=hint)

    def _value(self, event: Any, depth: int) -> Any:
        if event.anchor is not None:
            return self._alias(event, depth) if type(event) is AliasEvent else self._anchor(event, depth)
        if event.tag not in _TAGS:
            raise self._error(f'the tag "{event.tag}" is not supported', event, "to write text, use quotes")
        if type(event) is ScalarEvent:
            try:
                return event.value if event.style or event.tag else plain_scalar(event.value)
            except ValueError as error:
                raise self._error(str(error), event, "to write text, use quotes") from error
        if depth >= self._deepest:
            self._deepest = depth + 1
            self.source.check_depth(depth + 1, event.start_mark)
        return (
            self._map(event, depth + 1) if type(event) is MappingStartEvent else self._list(event, depth + 1)
        )

    def _map(self, start: Any, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        places = self.source.places[id(mapping)] = {None: start.start_mark}
        while type(event := self._next()) is not MappingEndEvent:
            self._set(mapping, self._key(event, places), self._next(), depth)
        self._last_end = event
        if _MERGE in mapping:
            self._merge(mapping, places)
        return mapping

    def _key(self, event: Any, places: dict[Any, Place]) -> str:
        if type(event) is not ScalarEvent:
            raise self._error("a key must be text", event, "put quotes around text that starts with { or [")
        key = _MERGE if event.value == "<<" and not event.style else intern(event.value)
        mark: Any = event.start_mark
        if key in places:
            raise self.source.duplicate_key(event.value, places[key], mark)
        places[key] = mark
        return key

    def _set(self, mapping: dict[str, Any], key: str, event: Any, depth: int) -> None:
        value = mapping[key] = self._value(event, depth)
        if value is None and getattr(event, "value", None) == "":
            self.source.blanks.add((id(mapping), key))

    def _list(self, start: Any, depth: int) -> list[Any]:
        items: list[Any] = []
        places = self.source.places[id(items)] = {None: start.start_mark}
        while type(event := self._next()) is not SequenceEndEvent:
            places[len(items)] = event.start_mark
            items.append(self._value(event, depth))
        self._last_end = event
        return items

    def _merge(self, mapping: dict[str, Any], places: dict[Any, Place]) -> None:
        merged = mapping.pop(_MERGE, [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise self.source.error('"<<" takes a map, or a list of maps', mapping, _MERGE)
            for key in [key for key in defaults if key not in mapping]:
                mapping[key] = defaults[key]
                places[key] = self.source.places_of(defaults)[key]
                if self.source.is_blank(defaults, key):
                    self.source.blanks.add((id(mapping), key))

    def _anchor(self, event: Any, depth: int) -> Any:
        name, event.anchor = event.anchor, None
        alias_size, deepest = self._alias_size, self._deepest
        self._deepest, self._last_end = depth, event
        value = self._value(event, depth)
        size = self._last_end.end_mark.index - event.start_mark.index + self._alias_size - alias_size
        self._anchors[name] = _Anchored(value, size, self._deepest - depth)
        self._anchor_count += 1
        self._deepest = max(deepest, self._deepest)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if (anchored := self._anchors.get(event.anchor)) is None:
            hint = (
                did_you_mean(event.anchor, self._anchors)
                if self._anchors
                else "quote text that starts with *"
            )
            raise self._error(f'no anchor "&{event.anchor}" is complete before this alias', event, hint)
        self._alias_size += anchored.size
        if self._alias_size > MAX_SUITE_BYTES:
            message = f"written out, the aliases are over the limit of {MAX_SUITE_BYTES // MEGABYTE} MB"
            raise self._error(message, event, "give what cases share once, at the top of the suite")
        self._deepest = max(self._deepest, depth + anchored.height)
        self.source.check_depth(self._deepest, event.start_mark)
        return anchored.value


def _is_plain(event: Any, kind: type) -> bool:
    """A container that nothing refers to again, so that it need not be held whole."""
    return type(event) is kind and event.anchor is None and event.tag is None  # type: ignore[attr-defined]
