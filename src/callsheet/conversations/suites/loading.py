"""Loading suite files and folders, with the right reader for each file's format."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from msgspec import Struct

from callsheet.conversations.suites import bfcl, fields
from callsheet.conversations.suites.case_count import AddCase, TooManyCasesError, within_limits
from callsheet.conversations.suites.cases import CaseBuilder
from callsheet.conversations.suites.discovery import SUFFIXES, TABLE_SUFFIXES, check_suite_path, suite_files
from callsheet.conversations.suites.keys import TURN_STARTERS
from callsheet.conversations.suites.tables import TableReader
from callsheet.conversations.suites.tool_shapes import holds_only_tools, looks_like_tool
from callsheet.conversations.suites.toolsets import NO_TOOLS, Toolsets
from callsheet.model.case import Case
from callsheet.model.errors import Location, UsageError
from callsheet.support.documents.fences import naming_a_fence
from callsheet.support.documents.json_reader import JsonDocument, JsonLinesDocument, first_row
from callsheet.support.documents.source import MAX_SUITE_BYTES, Document, NotASuiteError, Place, Source
from callsheet.support.documents.yaml_reader import YamlDocument
from callsheet.support.files import read_text
from callsheet.support.secret_sources import hide_in_command, hide_named

_OTHER_OUTPUTS = frozenset({"test_results", "summary", "survivors", "regressions", "definitions"})


class LoadedSuites(Struct, frozen=True):
    cases: list[Case]
    files: list[Path]  # Every file that the cases came from or name, so that no output overwrites one.


def load_suites(paths: Sequence[Path], *, root: Path, tools: Path | None = None) -> LoadedSuites:
    """The cases of files and folders, in order. `tools` takes the place of each suite's own `tools`."""
    loader = _Loader(root, tools)
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 - unlike Path.is_dir, it answers for any name, however long
            loader.add_folder(path)
        else:
            loader.add_file(path)
    _hide_secrets(loader.cases)
    return LoadedSuites(loader.cases, list(loader.files.values()))


def _hide_secrets(cases: Sequence[Case]) -> None:
    """Results hold their cases, also those that are skipped or replayed, for which nothing is opened."""
    for execute in {case.execute for case in cases if case.execute}:
        hide_in_command(execute)
    for context in {id(case.context): case.context for case in cases if case.context}.values():
        hide_named(context)


class _Loader:
    def __init__(self, root: Path, tools: Path | None) -> None:
        self.cases: list[Case] = []
        self.files: dict[Path, Path] = {}  # As named, by real path.
        self._root = root.resolve()
        self._loaded: set[Path] = set()
        self._toolsets = Toolsets(self.files)
        self._tools = self._toolsets.from_file(tools) if tools else None

    def add_folder(self, folder: Path) -> None:
        found = False
        for path in suite_files(folder, set()):
            try:
                self.add_file(path)
            except NotASuiteError:
                continue
            found = True
        if not found:
            hint = f"a suite is a file that ends in {', '.join(SUFFIXES)}"
            raise UsageError("the folder holds no suite", where=Location(str(folder)), hint=hint)

    def add_file(self, path: Path) -> None:
        try:
            self._add_file(path)
        except (NotASuiteError, TooManyCasesError):
            raise
        except UsageError as error:
            from callsheet.conversations.suites.foreign_files import recognise

            if foreign := recognise(path):
                message = f"this is {foreign.name}, not a suite"
                raise UsageError(message, where=Location(str(path)), hint=foreign.hint) from error
            raise

    def _add_file(self, path: Path) -> None:
        check_suite_path(path)
        real = path.resolve()
        if real not in self._loaded:
            suite = real.relative_to(self._root) if real.is_relative_to(self._root) else real
            with naming_a_fence(path):
                self.cases += self._read(path, suite.as_posix())
            self._loaded.add(real)
            self.files.setdefault(real, path)

    def _read(self, path: Path, suite: str) -> list[Case]:
        suffix = path.suffix.lower()
        if suffix in TABLE_SUFFIXES:
            table, second_reading = (TableReader(Source(path), self._tools or NO_TOOLS) for _ in range(2))
            builder = self._builder(table.source, {}, suite)
            table.add_rows(within_limits(builder.add, second_reading.add_rows))
            return _finished(builder, table.source, None)
        text = read_text(path, limit=MAX_SUITE_BYTES)
        if suffix in (".yaml", ".yml"):
            return self._build(lambda: YamlDocument(text, Source(path)), suite)
        row = first_row(text) or {}
        if bfcl.is_bfcl(row):
            return bfcl.load_bfcl(path, text, suite=suite, files=self.files)
        # People give either kind either name, so the content decides where it can.
        is_case = bool(row.keys() & {*TURN_STARTERS, "turns"})
        is_lines = is_case or (suffix != ".json" and not re.match(r"\s*\[", text))
        return self._build(
            lambda: (JsonLinesDocument if is_lines else JsonDocument)(text, Source(path)), suite
        )

    def _build(self, open_document: Callable[[], Document], suite: str) -> list[Case]:
        """Cases are built as they are read. Keys of the suite that follow them take a second reading."""
        document = open_document()
        items = document.items()
        first = list(islice(items, 1))
        _refuse_other_files(document, first[0][0] if first else None)
        keys_before = len(_top(document))
        try:
            cases = self._cases(document, document.source, chain(first, items), suite, open_document)
            if len(_top(document)) == keys_before:
                return cases
        except TooManyCasesError:
            raise
        except UsageError:
            deque(items, maxlen=0)
            if len(_top(document)) == keys_before:
                raise
        again = open_document()
        return self._cases(document, again.source, again.items(), suite, open_document)

    def _cases(
        self,
        document: Document,
        source: Source,
        items: Iterable[tuple[Any, Place]],
        suite: str,
        open_document: Callable[[], Document],
    ) -> list[Case]:
        """The suite's own keys come from `document`, and the places of `items` from `source`."""
        builder = self._builder(document.source, _top(document), suite)
        add = within_limits(builder.add, lambda count: _hand_over_cases(open_document(), count))
        for item, place in chain(items, _held_cases(document)):
            add(source, item, place)
        return _finished(builder, document.source, document.root)

    def _builder(self, source: Source, top: dict[str, Any], suite: str) -> CaseBuilder:
        return CaseBuilder(
            source, top, suite=suite, toolsets=self._toolsets, tools=self._tools, files=self.files
        )


def _finished(builder: CaseBuilder, source: Source, root: object) -> list[Case]:
    if cases := builder.finish():
        return cases
    hint = 'list them under "cases", each with "utterance" and what should happen'
    raise source.error("the suite has no cases", root, "cases", hint=hint)


def _top(document: Document) -> dict[str, Any]:
    return document.root if isinstance(document.root, dict) else {}


def _held_cases(document: Document) -> Iterator[tuple[Any, Place]]:
    """The cases that were not read one by one, because their list has an anchor or is an alias."""
    source, top = document.source, _top(document)
    listed = top.get("cases", []) if top else document.root
    if top and not isinstance(listed, list):
        raise fields.wrong(source, top, "cases", "a list", 'start each case with "- "')
    for index, item in enumerate(listed if isinstance(listed, list) else ()):
        yield item, source.places_of(listed)[index]


def _hand_over_cases(document: Document, add: AddCase) -> None:
    for item, place in chain(document.items(), _held_cases(document)):
        add(document.source, item, place)


def _refuse_other_files(document: Document, first_item: object) -> None:
    top, where = _top(document), Location(str(document.source.path))
    if holds_only_tools(top) or (not top and looks_like_tool(first_item)):
        raise NotASuiteError("this is a tools file, not a suite", where=where, hint="give it with --tools")
    if isinstance(document, JsonDocument) and "cases" not in top and top.keys() & _OTHER_OUTPUTS:
        raise NotASuiteError("this is one of callsheet's outputs, not a suite", where=where)
