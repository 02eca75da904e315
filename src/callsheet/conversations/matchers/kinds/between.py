"""`between`, `above` and `below`: matchers for a number in a range."""

import re
from decimal import Decimal
from typing import Any

from callsheet.conversations.matchers.errors import MatcherError
from callsheet.conversations.matchers.kind import Kind, Subject
from callsheet.conversations.matchers.numbers import as_decimal
from callsheet.conversations.matchers.reading import Reading, read

_NUMBER_SCHEMA = {"type": ["number", "string"]}
_THOUSANDS = re.compile(r"(\d{1,9}(?:\.\d{1,9})?)k")
_CURRENCY_CODE = re.compile(r"^[A-Z]{3}(?=\d)")


def _numbers(subject: Subject) -> list[Decimal]:
    """All those of a reply. An argument must state only one, as "$600.00" does."""
    value = subject.value
    if subject.in_reply:
        return read(value, subject.language).values
    if (number := as_decimal(value)) is not None:
        return [number]
    if not isinstance(value, str):
        return []
    if short := _THOUSANDS.fullmatch(value):
        return [Decimal(short[1]) * 1000]
    reading = Reading(_CURRENCY_CODE.sub("", value), subject.language)
    return reading.values if len(reading.numbers) == 1 else []


def _bound(operand: Any) -> Decimal:
    return as_decimal(operand) or Decimal(0)


def _between(operand: Any, subject: Subject) -> bool:
    value, (low, high) = subject.value, map(_bound, operand)
    if (
        not subject.in_reply
        and isinstance(value, str)
        and as_decimal(value) is None
        and any(map(str.isalpha, value))
    ):
        return False  # "5 hours" is not from 1 to 10 seconds.
    return any(low <= number <= high for number in _numbers(subject))


def _check_bounds(operand: Any) -> None:
    bounds = [as_decimal(bound) for bound in operand] if isinstance(operand, list) else []
    if len(bounds) != 2 or bounds[0] is None or bounds[1] is None:
        raise MatcherError('"between" takes two numbers', hint="write it as between: [low, high]")
    if bounds[0] > bounds[1]:
        hint = f"write it as between: [{operand[1]}, {operand[0]}]"
        raise MatcherError("the range ends before it starts", hint=hint)


def _limit(name: str, side: int) -> Kind:
    def check(operand: Any) -> None:
        if as_decimal(operand) is None:
            raise MatcherError(f'"{name}" takes a number', hint=f"write it without a unit, as {name}: 500")

    return Kind(
        lambda operand, subject: any(each.compare(_bound(operand)) == side for each in _numbers(subject)),
        check,
        lambda operand, _in_reply: f"a number {name} {operand}",
        f"A number {name} this one, and not equal to it.",
        _NUMBER_SCHEMA,
        denial=lambda operand, _in_reply: f"no number {name} {operand}",
    )


KINDS = {
    "between": Kind(
        _between,
        _check_bounds,
        lambda operand, _in_reply: f"a number from {operand[0]} to {operand[1]}",
        "A number from low to high, both included.",
        {"type": "array", "items": _NUMBER_SCHEMA, "minItems": 2, "maxItems": 2},
        denial=lambda operand, _in_reply: f"no number from {operand[0]} to {operand[1]}",
    ),
    "above": _limit("above", 1),
    "below": _limit("below", -1),
}
