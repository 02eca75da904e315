"""`not`, `optional` and `absent`: matchers that wrap another, or ask whether a value is there at all."""

from typing import Any

from msgspec import UNSET

from callsheet.conversations.matchers.dispatch import describe, matches
from callsheet.conversations.matchers.errors import MatcherError
from callsheet.conversations.matchers.kind import Kind, Subject
from callsheet.model.case import Matcher

_MATCHER = {"$ref": "#/definitions/matcher"}


def _inner(operand: Matcher, subject: Subject) -> bool:
    return matches(operand, subject.value, clock=subject.clock, in_reply=subject.in_reply)


def _check_true(operand: Any) -> None:
    if operand is not True:
        raise MatcherError('"absent" takes only true', hint="to require any value, write not: {absent: true}")


KINDS = {
    "not": Kind(
        lambda operand, subject: not _inner(operand, subject),
        None,
        lambda operand: "any value" if operand == {"absent": True} else f"anything but {describe(operand)}",
        "It is there, and this matcher fails.",
        _MATCHER,
    ),
    "optional": Kind(
        lambda operand, subject: subject.value is UNSET or _inner(operand, subject),
        None,
        lambda operand: f"{describe(operand)}, or no value",
        "The argument is missing, or this matcher holds.",
        _MATCHER,
        accepts_missing=True,
        fits_reply=False,
    ),
    "absent": Kind(
        lambda _operand, subject: subject.value is UNSET,
        _check_true,
        lambda _operand: "no value",
        "The argument is missing.",
        {"const": True},
        accepts_missing=True,
        fits_reply=False,
        cell="flag",
    ),
}
