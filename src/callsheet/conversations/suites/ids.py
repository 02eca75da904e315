"""Giving each case an id that is unique in its file, and the same however the cases are ordered."""

import re
import unicodedata
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from callsheet.conversations.matchers.words import is_mark
from callsheet.model.case import Case
from callsheet.model.errors import Location, UsageError

_SLUG_LENGTH = 60
_SHORT_HASH = 6
_ASCII_WORD = re.compile(r"[a-z0-9]+")


def slug(text: str) -> str:
    text = text.lower().replace("'", "").replace("’", "")
    if text.isascii():
        words = _ASCII_WORD.findall(text)
    else:
        letters = (
            each if each.isalnum() or is_mark(each) else " " for each in unicodedata.normalize("NFC", text)
        )
        words = "".join(letters).split()
    return "-".join(words)[:_SLUG_LENGTH].rstrip("-") or "case"


def settle_ids(cases: list[Case], hashes: list[str | None], path: Path) -> list[Case]:
    """Add its content's hash to each made-up id that collides. A case whose id was written has no hash."""
    uses = Counter(case.id for case in cases)
    if len(uses) == len(cases):
        return cases
    colliding = [(index, each) for index, each in enumerate(hashes) if each and uses[cases[index].id] > 1]
    distinct = {(cases[index].id, each) for index, each in colliding}
    short_uses = Counter((name, each[:_SHORT_HASH]) for name, each in distinct)
    copies: Counter[str] = Counter()
    for index, content in colliding:
        case, short = cases[index], content[:_SHORT_HASH]
        name = f"{case.id}-{short if short_uses[case.id, short] == 1 else content}"
        copies[name] += 1  # Identical cases can trade numbers unnoticed.
        cases[index] = replace(case, id=name if copies[name] == 1 else f"{name}-{copies[name]}")
    first_lines: dict[str, int | None] = {}
    for case in cases:
        if case.id in first_lines:
            hint = f"it is also on line {first_lines[case.id]}; rename one"
            raise UsageError(f'duplicate id "{case.id}"', where=Location(str(path), case.line), hint=hint)
        first_lines[case.id] = case.line
    return cases
