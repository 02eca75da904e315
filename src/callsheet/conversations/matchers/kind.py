"""What a kind of matcher declares about itself, and helpers for writing one. The kinds are in `kinds/`."""

import json
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from callsheet.model.transcript import Clock

TEXT_SCHEMA = {"type": "string", "minLength": 1}


class Subject(NamedTuple):
    """A value under test, with what is needed to read it."""

    value: Any
    clock: Clock
    in_reply: bool


class Kind(NamedTuple):
    """One kind of matcher. In `{contains: lamp}`, the kind is `contains` and the operand is "lamp"."""

    holds: Callable[[Any, Subject], bool]  # Given the operand, and the value under test.
    # Raises MatcherError for an operand that is wrong or can never fail. None if it is itself a matcher.
    check: Callable[[Any], None] | None
    wording: Callable[[Any], str]  # Completes "expected …".
    summary: str
    schema: dict[str, Any]  # The operand's JSON Schema.
    accepts_missing: bool = False  # It is also asked about an argument that was left out.
    fits_reply: bool = True
    # How a spreadsheet's cell becomes the operand: by its look, as typed ("text"), by its look but with
    # true and null as words ("word"), as yes or no ("flag"), or as a list even of one value ("list").
    cell: Literal["value", "text", "word", "flag", "list"] = "value"


def listed(operand: Any) -> list[Any]:
    return list(operand) if isinstance(operand, list | tuple) else [operand]


def shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def one_or_more(item: dict[str, Any], **limits: int) -> dict[str, Any]:
    return {"anyOf": [item, {"type": "array", "items": item, "minItems": 1, **limits}]}
