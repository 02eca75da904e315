"""Drafts a suite from files that hold conversations which already happened."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from callsheet.conversations.drafts.draft import Drafted, check_draft_path, draft_text
from callsheet.conversations.drafts.readers import READERS
from callsheet.conversations.drafts.scripting import Happened, script_case, suite_keys
from callsheet.conversations.runner.options import Selection
from callsheet.conversations.runner.selection import select
from callsheet.conversations.suites.fields import FORMAT_VERSION
from callsheet.model.errors import Location, NothingSelectedError, UsageError
from callsheet.support.files import write_text

_SAID_ONCE = ("system", "tools")  # At the top of the file, where every case has the same.


class ImportRequest(Struct, frozen=True, kw_only=True):
    files: tuple[Path, ...]
    output: Path
    words: tuple[str, ...] = ()
    force: bool = False


def import_conversations(request: ImportRequest) -> list[Drafted]:
    """Writes the draft, and returns its cases."""
    check_draft_path(request.output, request.files, force=request.force)
    chosen = _chosen([each for path in request.files for each in _read(path)], request.words)
    top = {"format_version": FORMAT_VERSION, **_shared_suite_keys(chosen)}
    cases = [script_case(each) for each in chosen]
    for key in _SAID_ONCE:
        if (value := cases[0].keys.get(key)) and all(each.keys.get(key) == value for each in cases):
            top[key] = value
            for each in cases:
                del each.keys[key]
    _number_repeated_ids(cases)
    origin = f"Imported from {', '.join(path.name for path in request.files)}."
    if "execute" in top or "hooks" in top:
        origin += f" Keep it beside {chosen[0].case.suite}, where `execute` and `hooks` are looked for."
    write_text(request.output, draft_text(top, origin, cases, (), holds="what the assistant did"))
    return cases


def _read(path: Path) -> list[Happened]:
    for reader in READERS:
        if (found := reader.read(path)) is not None:
            return [each for each in found if isinstance(each, Happened)]
    hint = f"give {' or '.join(each.name for each in READERS)}"
    raise UsageError("this is no kind of file that can be imported", where=Location(str(path)), hint=hint)


def _chosen(found: Sequence[Happened], words: Sequence[str]) -> list[Happened]:
    """A whole id names that case alone. Other words select as they do for `run`."""
    if not found:
        raise NothingSelectedError("there is no conversation to import")
    ids = {each.case.id for each in found}
    numbers = {number for number, each in enumerate(found) if not words or each.case.id in words}
    if others := tuple(each for each in words if each not in ids):
        numbers |= {number for number, _ in select([each.case for each in found], Selection(words=others))}
    return [found[number] for number in sorted(numbers)]


def _shared_suite_keys(chosen: Sequence[Happened]) -> dict[str, Any]:
    first = suite_keys(chosen[0].case)
    for each in chosen:
        keys = suite_keys(each.case)
        for name in first | keys:
            if first.get(name) != keys.get(name):
                pair = f'"{chosen[0].case.id}" and "{each.case.id}"'
                message = f"{pair} differ in `{name}`, so one suite cannot hold both"
                raise UsageError(message, hint="choose the cases of one suite with -k")
    return first


def _number_repeated_ids(cases: Sequence[Drafted]) -> None:
    """One case may have run on several targets."""
    taken, seen = {each.keys["id"] for each in cases}, Counter[str]()
    for each in cases:
        name = each.keys["id"]
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}-{seen[name]}" in taken:
                seen[name] += 1
            each.keys["id"] = f"{name}-{seen[name]}"
