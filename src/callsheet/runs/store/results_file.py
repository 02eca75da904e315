"""Reads and writes the JSON results file of `-o`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from msgspec import Struct

from callsheet.model.case import Briefing
from callsheet.model.errors import Location, UsageError
from callsheet.model.results import Key, Policy, Provenance, Result, Run, RunKind
from callsheet.runs.store.briefings import briefing_of, with_whole_briefing
from callsheet.runs.store.entries import Entry, entry_of
from callsheet.support.files import MEGABYTE, read_bytes, replacing
from callsheet.support.secrets import scrubbed
from callsheet.support.versions import newer_format

FORMAT_VERSION = 1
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
    policy: Policy
    provenance: Provenance
    briefings: dict[str, Briefing] = {}
    pending: tuple[Key, ...] = ()
    test_results: list[Entry]


def write_results(path: Path, run: Run, derived: Mapping[str, Any]) -> None:
    """Write `run` entry by entry. `derived` holds the summary and analysis, which can be worked out again."""
    head = {
        "format_version": FORMAT_VERSION,
        "kind": run.kind,
        "complete": run.complete,
        "interrupted": run.interrupted,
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
    where = Location(str(path))
    content = read_bytes(path, limit=MAX_RESULTS_BYTES).removeprefix(b"\xef\xbb\xbf")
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
    return Run(
        kind=document.kind,
        results=results,
        pending=document.pending,
        finished=document.complete,
        interrupted=document.interrupted,
        policy=document.policy,
        provenance=document.provenance,
    )


def check_format(version: int | None, where: Location) -> None:
    if version is None:
        message = "this is not a results file: it has no format_version"
        raise UsageError(message, where=where, hint="give a file that -o wrote")
    if version > FORMAT_VERSION:
        raise newer_format(version, FORMAT_VERSION, where)
