"""`optional` and `absent`: matchers that ask whether a value is there at all."""

from typing import Any

from msgspec import UNSET

from callsheet.conversations.matchers.dispatch import describe, holds
from callsheet.conversations.matchers.errors import MatcherError
from callsheet.conversations.matchers.kind import MATCHER_SCHEMA, Kind


def _check_true(operand: Any) -> None:
    if operand is not True:
        raise MatcherError('"absent" takes only true', hint="to require any value, write not: {absent: true}")


KINDS = {
    "optional": Kind(
        lambda operand, subject: subject.value is UNSET or holds(operand, subject),
        None,
        lambda operand, _in_reply: f"{describe(operand)}, or no value",
        "The argument is missing, or this matcher holds.",
        MATCHER_SCHEMA,
        accepts_missing=True,
        fits_reply=False,
        nested=lambda operand: [((), operand)],
    ),
    "absent": Kind(
        lambda _operand, subject: subject.value is UNSET,
        _check_true,
        lambda _operand, _in_reply: "no value",
        "The argument is missing.",
        {"const": True},
        accepts_missing=True,
        fits_reply=False,
        cell="flag",
    ),
}
