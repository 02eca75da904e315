"""Reads and writes the JSON results file of `-o`."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from msgspec import Struct

from callsheet.model.case import Briefing
from callsheet.model.errors import Location, UsageError
from callsheet.model.results import Key, Policy, Provenance, Result, Run, RunKind
from callsheet.runs.store.briefings import briefing_of, with_whole_briefing
from callsheet.runs.store.entries import Entry, entry_of
from callsheet.runs.store.journal import JournalLink
from callsheet.runs.store.previous import previous_path
from callsheet.runs.store.state_folder import find_state_folder
from callsheet.runs.store.unfinished import with_journal
from callsheet.runs.store.version import FORMAT_VERSION, check_format
from callsheet.support.files import MEGABYTE, anchored, read_bytes, replacing
from callsheet.support.secrets import scrubbed

MAX_RESULTS_BYTES = 2000 * MEGABYTE

_encode = msgspec.json.Encoder().encode


class _Version(Struct):
    format_version: int | None = None


class _Counts(Struct):
    total_tests: int | None = None


class _Document(Struct, kw_only=True):
    summary: _Counts | None = None
    kind: RunKind
    complete: bool
    interrupted: bool = False
    journal: JournalLink | None = None
    policy: Policy
    provenance: Provenance
    briefings: dict[str, Briefing] = {}
    pending: tuple[Key, ...] = ()
    test_results: list[Entry]


def write_results(
    path: Path, run: Run, derived: Mapping[str, Any], journal: JournalLink | None = None
) -> None:
    """Write `run` entry by entry. `derived` holds the summary and analysis, which can be worked out again.

    `journal` is where a run that has not ended puts its later results.
    """
    head = {
        "format_version": FORMAT_VERSION,
        "kind": run.kind,
        "complete": run.complete,
        "interrupted": run.interrupted,
        **({"journal": journal} if journal else {}),
        **scrubbed(dict(derived)),
        "policy": run.policy,
        "provenance": scrubbed(run.provenance),
    }
    with replacing(path) as file:
        file.write(msgspec.json.format(_encode(head), indent=2).removesuffix(b"\n}"))
        _write_list(file, "test_results", map(entry_of, run.results))
        _write_list(file, "pending", run.pending)
        file.write(b',\n  "briefings": ' + _encode(scrubbed(_briefings_of(run.results))) + b"\n}\n")


def _write_list(file: BinaryIO, name: str, items: Iterable[object]) -> None:
    file.write(f',\n  "{name}": ['.encode())
    separator = b"\n    "
    for item in items:
        file.write(separator + _encode(item))
        separator = b",\n    "
    file.write(b"\n  ]")


def _briefings_of(results: Iterable[Result]) -> dict[str, Briefing]:
    return {briefing.id: briefing for briefing in map(briefing_of, results) if briefing}


def read_results(path: Path) -> Run:
    """The run in a results file. One that has not ended includes the results in its journal."""
    where = Location(str(path))
    try:
        content = read_bytes(path, limit=MAX_RESULTS_BYTES).removeprefix(b"\xef\xbb\xbf")
    except UsageError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            error.hint = _where_it_went(path)
        raise
    try:
        check_format(msgspec.json.decode(content, type=_Version).format_version, where)
        document = msgspec.json.decode(content, type=_Document)
        results = tuple(
            with_whole_briefing(each.result(), document.briefings) for each in document.test_results
        )
    except (msgspec.ValidationError, KeyError) as error:
        raise UsageError(f"this is not a whole results file: {error}", where=where) from error
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        message = f"this results file is cut short, or is not JSON in UTF-8: {error}"
        raise UsageError(message, where=where, hint="give a file that -o wrote") from error
    if document.summary and document.summary.total_tests not in (None, len(results)):
        counts = f"its summary counts {document.summary.total_tests} results, but it holds {len(results)}"
        raise UsageError(f"this is not a whole results file: {counts}", where=where)
    run = Run(
        kind=document.kind,
        results=results,
        pending=document.pending,
        finished=document.complete,
        interrupted=document.interrupted,
        policy=document.policy,
        provenance=document.provenance,
    )
    return with_journal(run, document.journal, path) if document.journal and not run.finished else run


def _where_it_went(path: Path) -> str | None:
    with suppress(OSError):
        if (previous := previous_path(path, find_state_folder())).is_file():
            shown = os.path.relpath(previous, anchored(Path()))
            return f"an earlier run's results were moved to {shown}"
    return None
