"""Tells Callsheet's results files and reports from other files, by how they start."""

import codecs
import re
from pathlib import Path
from typing import NamedTuple

_START_BYTES = 4096
_RESULTS = re.compile(rb'\s*\{\s*"format_version":\s*\d+,\s*"kind":\s*"\w+",\s*"complete":\s*(true|false)')
_RUN_ID = re.compile(rb'"journal":\s*\{\s*"run_id":\s*"([0-9a-f]{1,32})"')
_REPORTS = re.compile(
    rb'<\?xml [^>]*>\s*<testsuites name="callsheet"'
    rb'|<!doctype html>.*<meta name="callsheet-format-version"'
    rb"|<!-- callsheet-report ",
    re.DOTALL,
)


class OwnFile(NamedTuple):
    is_incomplete: bool = False  # Only a results file is known to be.
    run_id: str | None = None  # Only the results file of a run that has not ended names it.


def own_file(path: Path) -> OwnFile | None:
    """None unless a run or `callsheet report` wrote this file."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            start = file.read(_START_BYTES).removeprefix(codecs.BOM_UTF8)
    except OSError:
        return None
    if results := _RESULTS.match(start):
        run_id = _RUN_ID.search(start)
        return OwnFile(results[1] == b"false", run_id[1].decode() if run_id else None)
    return OwnFile() if _REPORTS.match(start) else None
