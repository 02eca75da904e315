"""Finding the suite files in a folder, without loading them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from callsheet.conversations.suites import bfcl
from callsheet.model.errors import Location, UsageError
from callsheet.support.documents.source import NotASuiteError
from callsheet.support.text import nearest

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".ndjson", *TABLE_SUFFIXES)

# Results may be far larger than a suite may be, so they are told by how they start.
_RESULTS_START = re.compile(
    rb'\s*\{\s*(?:"format_version":\s*\d+,\s*)?"(?:complete|kind|summary|test_results)"'
)


def check_suite_path(path: Path) -> None:
    where = Location(str(path))
    if not os.path.exists(path):  # noqa: PTH110 - unlike Path.exists, it answers for any name, however long
        close = nearest(path.name, (each.name for each in path.parent.glob("*")))
        hint = f'did you mean "{path.with_name(close[0])}"?' if close else None
        raise UsageError("there is no such file or folder", where=where, hint=hint)
    if path.suffix.lower() not in SUFFIXES:
        raise UsageError(
            "unknown kind of suite", where=where, hint=f"save it as one of {', '.join(SUFFIXES)}"
        )
    if path.suffix.lower() == ".json" and path.is_file():
        with suppress(OSError), path.open("rb") as file:  # Reading it for real says what is wrong.
            if _RESULTS_START.match(file.read(200)):
                hint = "to see it, use callsheet report"
                raise NotASuiteError("this is a results file, not a suite", where=where, hint=hint)


def suite_files(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise UsageError(f"cannot read it: {error.strerror}", where=Location(str(folder))) from error
    for path in entries:
        if path.name.startswith((".", "~$")) or path.name == bfcl.ANSWERS_FOLDER:  # "~$" is Excel's lock.
            continue
        if path.is_dir():
            if path.resolve() not in seen:
                yield from suite_files(path, seen)
        elif path.suffix.lower() in SUFFIXES:
            yield path
