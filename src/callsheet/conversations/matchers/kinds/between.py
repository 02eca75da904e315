"""`between`: the matcher for a number in a range."""

from decimal import Decimal
from typing import Any

from callsheet.conversations.matchers.errors import MatcherError
from callsheet.conversations.matchers.kind import Kind, Subject
from callsheet.conversations.matchers.numbers import as_decimal, numbers_in
from callsheet.conversations.matchers.words import fold


def _between(operand: Any, subject: Subject) -> bool:
    low, high = (as_decimal(bound) or Decimal(0) for bound in operand)
    numbers = numbers_in(fold(subject.value)) if subject.in_reply else [as_decimal(subject.value)]
    return any(number is not None and low <= number <= high for number in numbers)


def _check_bounds(operand: Any) -> None:
    bounds = [as_decimal(bound) for bound in operand] if isinstance(operand, list) else []
    if len(bounds) != 2 or bounds[0] is None or bounds[1] is None:
        raise MatcherError('"between" takes two numbers', hint="write it as between: [low, high]")
    if bounds[0] > bounds[1]:
        hint = f"write it as between: [{operand[1]}, {operand[0]}]"
        raise MatcherError("the range ends before it starts", hint=hint)


KINDS = {
    "between": Kind(
        _between,
        _check_bounds,
        lambda operand: f"a number from {operand[0]} to {operand[1]}",
        "A number from low to high, both included.",
        {"type": "array", "items": {"type": ["number", "string"]}, "minItems": 2, "maxItems": 2},
    ),
}
