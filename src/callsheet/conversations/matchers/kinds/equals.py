"""`equals`, `exact` and `in`: matchers that compare the whole value."""

from typing import Any

from callsheet.conversations.matchers.errors import MatcherError
from callsheet.conversations.matchers.kind import Kind, Subject, shown
from callsheet.conversations.matchers.numbers import is_number
from callsheet.conversations.matchers.phrases import reply_is
from callsheet.conversations.matchers.values import equal, identical


def _equals(operand: Any, subject: Subject) -> bool:
    if equal(operand, subject.value):
        return True
    is_text = subject.in_reply and isinstance(subject.value, str)
    return (
        is_text
        and (isinstance(operand, str) or is_number(operand))
        and reply_is(operand, subject.value, subject.language)
    )


def _is_exactly(operand: Any, subject: Subject) -> bool:
    return identical(operand, subject.value)


def _check_options(operand: Any) -> None:
    if not isinstance(operand, list) or not operand:
        raise MatcherError('"in" takes a list of one or more values', hint="write it as in: [one, other]")


KINDS = {
    "equals": Kind(
        _equals,
        None,
        lambda operand, _in_reply: shown(operand),
        "Equal but for case and outer spaces; numbers are equal as decimals.",
        {},
        offends=_equals,
    ),
    "exact": Kind(
        _is_exactly,
        None,
        lambda operand, _in_reply: f"exactly {shown(operand)}",
        "Type and value are identical.",
        {},
        offends=_is_exactly,
    ),
    "in": Kind(
        lambda operand, subject: any(_equals(option, subject) for option in operand),
        _check_options,
        lambda operand, _in_reply: f"one of {', '.join(map(shown, operand))}",
        "Equal to one of these.",
        {"type": "array", "minItems": 1},
        cell="list",
    ),
}
