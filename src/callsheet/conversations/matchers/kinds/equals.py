"""`equals`, `exact` and `in`: matchers that compare the whole value."""

from typing import Any

from callsheet.conversations.matchers.errors import MatcherError
from callsheet.conversations.matchers.kind import Kind, shown
from callsheet.conversations.matchers.values import equal, identical


def _check_literal(_operand: Any) -> None:
    """Any value can be compared."""


def _check_options(operand: Any) -> None:
    if not isinstance(operand, list) or not operand:
        raise MatcherError('"in" takes a list of one or more values', hint="write it as in: [one, other]")


KINDS = {
    "equals": Kind(
        lambda operand, subject: equal(operand, subject.value),
        _check_literal,
        shown,
        "Equal but for case and outer spaces; numbers are equal as decimals.",
        {},
    ),
    "exact": Kind(
        lambda operand, subject: identical(operand, subject.value),
        _check_literal,
        lambda operand: f"exactly {shown(operand)}",
        "Type and value are identical.",
        {},
    ),
    "in": Kind(
        lambda operand, subject: any(equal(option, subject.value) for option in operand),
        _check_options,
        lambda operand: f"one of {', '.join(map(shown, operand))}",
        "Equal to one of these.",
        {"type": "array", "minItems": 1},
        cell="list",
    ),
}
