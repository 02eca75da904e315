"""`has`: the matcher for some fields of an object."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import UNSET

from callsheet.conversations.matchers.dispatch import describe, holds
from callsheet.conversations.matchers.errors import MatcherError
from callsheet.conversations.matchers.kind import MATCHER_SCHEMA, Kind, Path, Subject, listed, one_or_more
from callsheet.model.case import Matcher

_ABOUT_EVERY_ITEM = {"not", "absent", "optional"}


def _has(operand: Any, subject: Subject) -> bool:
    objects = [each for each in listed(_decoded(subject.value)) if isinstance(each, dict)]
    return all(_is_met(fields, objects, subject) for fields in listed(operand))


def _is_met(fields: dict[Any, Matcher], objects: list[dict[Any, Any]], subject: Subject) -> bool:
    verdicts = [
        all(_field_holds(matcher, _reached(each, str(name)), subject) for name, matcher in fields.items())
        for each in objects
    ]
    return bool(verdicts) and (all if all(map(_only_forbids, fields.values())) else any)(verdicts)


def _field_holds(matcher: Matcher, values: list[Any], subject: Subject) -> bool:
    verdicts = (holds(matcher, subject.inner(value)) for value in values or [UNSET])
    return all(verdicts) if _only_forbids(matcher) else any(verdicts)


def _only_forbids(matcher: Matcher) -> bool:
    """In a list, one item is enough to find something, but all must be free of what is forbidden."""
    return isinstance(matcher, dict) and matcher.keys() <= _ABOUT_EVERY_ITEM


def _decoded(value: Any) -> Any:
    """Many tools return their object as JSON text."""
    try:
        return msgspec.json.decode(value) if isinstance(value, str) else value
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return value


def _reached(owner: Any, name: str) -> list[Any]:
    """The values that a dotted name leads to. A list on the way gives each item, or the numbered one."""
    if isinstance(owner, list | tuple):
        if not name.partition(".")[0].isdecimal():
            return [value for item in owner if isinstance(item, dict) for value in _reached(item, name)]
        owner = dict(enumerate(owner))
    if not isinstance(owner, dict):
        return [UNSET]
    fields = {str(key): value for key, value in owner.items()}
    head, dot, rest = name.partition(".")
    return [fields.get(name, UNSET)] if name in fields or not dot else _reached(fields.get(head), rest)


def _check_fields(operand: Any) -> None:
    if not operand or not all(isinstance(fields, dict) and fields for fields in listed(operand)):
        hint = 'write it as has: {name: value}; for words or items of a list, use "contains"'
        raise MatcherError('"has" takes a map of fields', hint=hint)


def _nested(operand: Any) -> Iterator[tuple[Path, Matcher]]:
    for index, fields in enumerate(listed(operand)):
        for name, matcher in fields.items():
            yield (index, name) if isinstance(operand, list) else (name,), matcher


def _wording(operand: Any, _in_reply: bool) -> str:
    each = (
        ", ".join(f"{name}: {describe(inner)}" for name, inner in fields.items())
        for fields in listed(operand)
    )
    return " and ".join(f"an object with {{{fields}}}" for fields in each)


KINDS = {
    "has": Kind(
        _has,
        _check_fields,
        _wording,
        "An object whose named fields meet these matchers. Its other fields are free.",
        one_or_more({"type": "object", "additionalProperties": MATCHER_SCHEMA, "minProperties": 1}),
        fits_reply=False,
        nested=_nested,
    ),
}
