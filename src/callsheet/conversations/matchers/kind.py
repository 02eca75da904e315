"""What a kind of matcher declares about itself, and helpers for writing one. The kinds are in `kinds/`."""

import json
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

from callsheet.model.case import Matcher
from callsheet.model.transcript import Clock

TEXT_SCHEMA = {"type": "string", "minLength": 1}
MATCHER_SCHEMA = {"$ref": "#/definitions/matcher"}

Path = tuple[str | int, ...]


class Subject(NamedTuple):
    """A value under test, with what is needed to read it."""

    value: Any
    clock: Clock
    in_reply: bool
    language: str | None = None
    said: str | None = None  # All that was said in the turn, where that is more than the reply.

    def inner(self, value: Any) -> "Subject":
        """For an item or a field of the value."""
        return Subject(value, self.clock, False, self.language)

    def everything_said(self) -> list["Subject"]:
        """What `not` reads. The reply is there on its own too, since a pattern may be tied to its start."""
        if not self.in_reply or self.said is None or self.said == self.value:
            return [self]
        return [self, self._replace(value=self.said, said=None)]


class Kind(NamedTuple):
    """One kind of matcher. In `{contains: lamp}`, the kind is `contains` and the operand is "lamp"."""

    holds: Callable[[Any, Subject], bool]  # Given the operand, and the value under test.
    check: Callable[[Any], None] | None  # Raises MatcherError for an operand that is wrong or can never fail.
    wording: Callable[[Any, bool], str]  # Completes "expected …", given the operand and `in_reply`.
    summary: str
    schema: dict[str, Any]  # The operand's JSON Schema.
    accepts_missing: bool = False  # It is also asked about an argument that was left out.
    fits_reply: bool = True
    # How a spreadsheet's cell becomes the operand: by its look, as typed ("text"), by its look but with
    # true and null as words ("word"), as yes or no ("flag"), or as a list even of one value ("list").
    cell: Literal["value", "text", "word", "flag", "list"] = "value"
    # The matchers inside the operand, each with the keys that lead to it.
    nested: Callable[[Any], Iterable[tuple[Path, Matcher]]] = lambda _operand: ()
    # Whether `not` fails. By default it does when the matcher holds for the value, or for all that was said.
    offends: Callable[[Any, Subject], bool] | None = None
    denial: Callable[[Any, bool], str] | None = None  # The wording under `not`, if not "anything but …".


def listed(operand: Any) -> list[Any]:
    return list(operand) if isinstance(operand, list | tuple) else [operand]


def shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def shown_each(operand: Any, word: str) -> str:
    return f" {word} ".join(map(shown, listed(operand)))


def one_or_more(item: dict[str, Any], **limits: int) -> dict[str, Any]:
    return {"anyOf": [item, {"type": "array", "items": item, "minItems": 1, **limits}]}


def as_yaml(matcher: Matcher) -> str:
    """On one line, for a hint."""
    if isinstance(matcher, dict):
        return f"{{{', '.join(f'{name}: {as_yaml(operand)}' for name, operand in matcher.items())}}}"
    if isinstance(matcher, list):
        return f"[{', '.join(map(as_yaml, matcher))}]"
    if isinstance(matcher, str) and ("\\" in matcher or "(?" in matcher) and matcher.isprintable():
        return "'" + matcher.replace("'", "''") + "'"  # A pattern keeps its backslashes only so.
    return shown(matcher)
