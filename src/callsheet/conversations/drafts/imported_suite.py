"""Puts imported cases together as one suite that is sure to load."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from callsheet.conversations.drafts.draft import Drafted
from callsheet.conversations.suites.cases import CaseBuilder
from callsheet.conversations.suites.fields import FORMAT_VERSION
from callsheet.conversations.suites.toolsets import Toolsets
from callsheet.model.case import digest
from callsheet.model.errors import UsageError
from callsheet.support.documents.json_reader import JsonDocument
from callsheet.support.documents.source import Source
from callsheet.support.secrets import scrubbed
from callsheet.support.text import excerpt

# What a case writes to do without the suite's value.
_OPT_OUTS: dict[str, Any] = {"system": None, "tools": []}


def loadable(case: Drafted, output: Path) -> Drafted:
    """`case` as plain data with known secrets masked. Raises the UsageError that loading it would."""
    text = msgspec.json.encode(scrubbed(case.suite_keys | {"cases": [case.keys]})).decode()
    source = Source(output)
    top = JsonDocument(text, source).whole()
    (keys,) = top.pop("cases")
    builder = CaseBuilder(source, top, suite=output.name, toolsets=Toolsets({}), tools=None, files={})
    builder.add(source, keys, source.places_of(keys)[None])
    return Drafted(keys, case.remarks, top, case.is_from_test)


def lift_shared_keys(cases: Sequence[Drafted]) -> dict[str, Any]:
    """Returns the top of the suite. What most cases have is moved there, to be said once."""
    top = {"format_version": FORMAT_VERSION, **_shared_suite_keys(cases)}
    for key in ("until", "system", "tools"):
        hashes = [digest(each.keys.get(key)) for each in cases]
        commonest = Counter(hashes).most_common(1)[0][0]
        value = cases[hashes.index(commonest)].keys.get(key)
        if not value or not (key in _OPT_OUTS or all(key in each.keys for each in cases)):
            continue
        top[key] = value
        for case, own in zip(cases, hashes, strict=True):
            if own == commonest:
                del case.keys[key]
            elif key not in case.keys:
                case.keys[key] = _OPT_OUTS[key]
    return top


def _shared_suite_keys(cases: Sequence[Drafted]) -> dict[str, Any]:
    first = cases[0].suite_keys
    for each in cases:
        for name in first | each.suite_keys:
            if first.get(name) != each.suite_keys.get(name):
                pair = f'"{_name(cases[0])}" and "{_name(each)}"'
                message = f"{pair} differ in `{name}`, so one suite cannot hold both"
                raise UsageError(message, hint="choose the cases of one suite with -k")
    return first


def _name(case: Drafted) -> str:
    return excerpt(case.keys.get("id") or " ".join(user_lines(case.keys)), 60)


def user_lines(keys: dict[str, Any]) -> list[str]:
    return [str(turn["utterance"]) for turn in keys.get("turns", [keys]) if "utterance" in turn]


def number_repeated_ids(cases: Sequence[Drafted]) -> None:
    """One case may have run on several targets, and many conversations open alike."""
    named = [each.keys for each in cases if "id" in each.keys]
    taken, seen = {each["id"] for each in named}, Counter[str]()
    for keys in named:
        name = keys["id"]
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}-{seen[name]}" in taken:
                seen[name] += 1
            keys["id"] = f"{name}-{seen[name]}"


def remark_on_rivals(cases: Sequence[Drafted]) -> None:
    """Duplicates are merged by now, so cases with the same lines mostly expect different things."""
    lines = [tuple(user_lines(each.keys)) for each in cases]
    counts = Counter(lines)
    for case, said in zip(cases, lines, strict=True):
        if said and counts[said] > 1:
            case.remarks.append("Another case has the same lines, and went another way. Keep what is right.")
