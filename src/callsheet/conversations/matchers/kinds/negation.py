"""`not`: the matcher for "none of these"."""

from typing import Any

from callsheet.conversations.matchers.dispatch import all_kinds, describe, holds
from callsheet.conversations.matchers.kind import MATCHER_SCHEMA, Kind, Path, Subject
from callsheet.conversations.matchers.words import fold
from callsheet.model.case import Matcher


def is_word(value: Any) -> bool:
    """Whether a reply can be searched for it."""
    return isinstance(value, int | float) or (isinstance(value, str) and bool(fold(value)))


def offends(operand: Matcher, subject: Subject) -> bool:
    """Whether `not: operand` fails. It always does where the operand holds."""
    if isinstance(operand, dict):
        return all(_offends_kind(name, inner, subject) for name, inner in operand.items())
    if not isinstance(operand, list | tuple):
        return _offends_value(operand, subject)
    if isinstance(subject.value, list | tuple) and not all(isinstance(each, dict) for each in operand):
        return holds(operand, subject)  # Two lists go item by item.
    return holds(operand, subject) or any(offends(each, subject) for each in operand)


def _offends_kind(name: str, operand: Any, subject: Subject) -> bool:
    if name == "in":
        return any(_offends_value(option, subject) for option in operand)
    kind = all_kinds()[name]
    if kind.offends:
        return kind.offends(operand, subject)
    return any(kind.holds(operand, each) for each in subject.everything_said())


def _offends_value(value: Any, subject: Subject) -> bool:
    if holds({"equals": value}, subject):
        return True
    if subject.in_reply:
        return is_word(value) and offends({"contains": value}, subject)
    items = subject.value if isinstance(subject.value, list | tuple) and is_word(value) else ()
    return any(holds({"equals": value}, subject.inner(item)) for item in items)


def _wording(operand: Matcher, in_reply: bool) -> str:
    if operand == {"absent": True}:
        return "any value"
    options = operand["in"] if isinstance(operand, dict) and operand.keys() == {"in"} else operand
    options = options if isinstance(options, list) else [options]
    if in_reply and all(map(is_word, options)):
        operand = {"contains": options}
    if isinstance(operand, list) and operand:
        if in_reply or any(isinstance(each, dict) for each in operand):
            return " and ".join(_wording(each, in_reply) for each in operand)
        return f"anything but {' or '.join(map(describe, operand))}"
    if isinstance(operand, dict) and len(operand) == 1:
        [(name, inner)] = operand.items()
        if denial := all_kinds()[name].denial:
            return denial(inner, in_reply)
    return f"anything but {describe(operand, in_reply=in_reply)}"


def _nested(operand: Matcher) -> list[tuple[Path, Matcher]]:
    if isinstance(operand, list) and operand:
        return [((index,), each) for index, each in enumerate(operand)]
    return [((), operand)]


KINDS = {
    "not": Kind(
        lambda operand, subject: not offends(operand, subject),
        None,
        _wording,
        "None of these. In a reply, it reads all that was said in the turn.",
        MATCHER_SCHEMA,
        nested=_nested,
        offends=lambda operand, subject: not offends(operand, subject),
    ),
}
