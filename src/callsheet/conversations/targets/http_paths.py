"""Reads values from the `http` target's JSON replies by dotted paths: `choices.0.text`, `steps.*.tool`."""

import re
from collections.abc import Mapping
from typing import Any

from callsheet.model.errors import OutageError
from callsheet.support.text import did_you_mean, shown

MISSING: Any = object()
WHOLE = "."

_INDEX = re.compile(r"-?[0-9]{1,9}")


def follow(document: Any, path: str) -> Any:
    """The value at `path`, or MISSING. `*` gives one flat list, from the items that have the rest."""
    if path in ("", WHOLE):
        return document
    step, _, rest = path.partition(".")
    if step == "*" and isinstance(document, list):
        found = [value for item in document if (value := follow(item, rest)) is not MISSING]
        if document and not found:  # A misspelt path must not read as "there were none".
            return MISSING
        return [each for value in found for each in (value if isinstance(value, list) else [value])]
    if isinstance(document, Mapping) and step in document:
        return follow(document[step], rest)
    if isinstance(document, list) and _INDEX.fullmatch(step) and -len(document) <= int(step) < len(document):
        return follow(document[int(step)], rest)
    return MISSING


def require(document: Any, path: str, *, setting: str, within: str = "the reply") -> Any:
    """The value at `path`, or an outage that names the `setting` and shows what is there instead."""
    found = follow(document, path)
    if found is not MISSING:
        return found
    steps = path.split(".")
    depth = next(
        n for n in reversed(range(len(steps))) if follow(document, ".".join(steps[:n])) is not MISSING
    )
    parent = follow(document, ".".join(steps[:depth]))
    hint = f"check `{setting}` in callsheet.toml"
    if isinstance(parent, dict) and parent:
        hint += f": {did_you_mean(steps[depth], parent)}"
    raise OutageError(f'{within} has no "{path}": {shown(document)}', hint=hint)
