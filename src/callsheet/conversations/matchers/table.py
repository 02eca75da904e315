"""Every matcher, in one table: when it holds, what it takes, and how it reads."""

import json
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

from msgspec import UNSET

from callsheet.conversations.matchers import dates, operands, patterns
from callsheet.conversations.matchers.errors import MatcherError
from callsheet.conversations.matchers.numbers import as_decimal, numbers_in
from callsheet.conversations.matchers.similarity import is_similar
from callsheet.conversations.matchers.values import equal, holds_part, identical, pairwise_all, texts_in
from callsheet.conversations.matchers.words import fold, squeeze
from callsheet.model.case import Matcher
from callsheet.model.transcript import Clock
from callsheet.support.text import did_you_mean, nearest


class Subject(NamedTuple):
    """A value under test, with what is needed to read it."""

    value: Any
    clock: Clock
    in_reply: bool


class Kind(NamedTuple):
    holds: Callable[[Any, Subject], bool]
    check: Callable[[Any], None] | None  # None when the operand is itself a matcher.
    wording: Callable[[Any], str]
    summary: str
    schema: dict[str, Any]  # The operand's JSON Schema.
    accepts_missing: bool = False
    fits_reply: bool = True


def matches(matcher: Matcher, value: Any, *, clock: Clock, in_reply: bool = False) -> bool:
    """Whether `value` satisfies a checked matcher. A missing argument is `msgspec.UNSET`.

    Raises PatternTimeoutError when a regex passes its time limit.
    """
    if isinstance(matcher, dict):
        subject = Subject(value, clock, in_reply)
        return all(
            (value is not UNSET or KINDS[name].accepts_missing) and KINDS[name].holds(operand, subject)
            for name, operand in matcher.items()
        )
    if isinstance(matcher, list | tuple):
        return pairwise_all(matcher, value, lambda one, item: matches(one, item, clock=clock))
    return equal(matcher, value)


def describe(matcher: Matcher) -> str:
    """A few words that complete "expected …"."""
    if isinstance(matcher, dict):
        return " and ".join(KINDS[name].wording(operand) for name, operand in matcher.items())
    if isinstance(matcher, list | tuple):
        return f"[{', '.join(map(describe, matcher))}]"
    return _shown(matcher)


def check_matcher(matcher: Matcher, *, in_reply: bool = False) -> None:
    """Raise MatcherError for a matcher that is unknown, empty or can never fail."""
    if isinstance(matcher, dict):
        _check_names(matcher, in_reply)
    elif in_reply and (matcher is None or isinstance(matcher, list | bool)):
        hint = "for words that it must hold, write {contains: [one, other]}"
        raise MatcherError(f"a reply is text, so it never equals {_shown(matcher)}", hint=hint)
    elif not isinstance(matcher, list):
        return
    for key, operand in matcher.items() if isinstance(matcher, dict) else enumerate(matcher):
        try:
            if isinstance(key, str) and (check := KINDS[key].check):
                check(operand)
            else:
                check_matcher(operand, in_reply=in_reply)
        except MatcherError as error:
            error.path = (key, *error.path)
            raise


def _check_names(matcher: dict[str, Any], in_reply: bool) -> None:
    if not matcher:
        raise MatcherError("the check is empty", hint="give a value, or a matcher such as {contains: TEXT}")
    for name in matcher:
        if name not in KINDS:
            literal = (
                "" if in_reply or nearest(str(name), KINDS) else 'a literal object goes under "equals"; or '
            )
            hint = literal + did_you_mean(str(name), KINDS)
            raise MatcherError(f'unknown matcher "{name}"', hint=hint, path=(name,))
        if in_reply and not KINDS[name].fits_reply:
            hint = 'use "contains" or "regex"; for no reply at all, write silent: true'
            raise MatcherError(f'"{name}" is for arguments, not for a reply', hint=hint, path=(name,))
        if KINDS[name].accepts_missing and len(matcher) > 1:
            hint = 'put the other matchers under "optional"'
            raise MatcherError(f'"{name}" cannot stand beside another matcher', hint=hint, path=(name,))
    if matcher == {"optional": {"not": {"absent": True}}}:
        raise MatcherError("the check can never fail", hint="leave the argument out", path=("optional",))


def _listed(operand: Any) -> list[Any]:
    return list(operand) if isinstance(operand, list | tuple) else [operand]


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _joined(operand: Any, word: str) -> str:
    return f" {word} ".join(map(_shown, _listed(operand)))


def _parts_found(operand: Any, subject: Subject) -> list[bool]:
    texts = [squeeze(text) for text in texts_in(subject.value)]
    return [holds_part(part, texts, whole_words=subject.in_reply) for part in _listed(operand)]


def _between(operand: Any, subject: Subject) -> bool:
    low, high = (as_decimal(bound) or Decimal(0) for bound in operand)
    numbers = numbers_in(fold(subject.value)) if subject.in_reply else [as_decimal(subject.value)]
    return any(number is not None and low <= number <= high for number in numbers)


def _inner(operand: Matcher, subject: Subject) -> bool:
    return matches(operand, subject.value, clock=subject.clock, in_reply=subject.in_reply)


def _one_or_more(item: dict[str, Any], **limits: int) -> dict[str, Any]:
    return {"anyOf": [item, {"type": "array", "items": item, "minItems": 1, **limits}]}


_TEXT = {"type": "string", "minLength": 1}
_PARTS = _one_or_more({"type": ["string", "number"], "minLength": 1})
_DATE = _TEXT | {"examples": list(dates.KEYS)}
_MATCHER = {"$ref": "#/definitions/matcher"}

KINDS: dict[str, Kind] = {
    "equals": Kind(
        lambda operand, subject: equal(operand, subject.value),
        operands.check_literal,
        _shown,
        "Equal but for case and outer spaces; numbers are equal as decimals.",
        {},
    ),
    "exact": Kind(
        lambda operand, subject: identical(operand, subject.value),
        operands.check_literal,
        lambda operand: f"exactly {_shown(operand)}",
        "Type and value are identical.",
        {},
    ),
    "in": Kind(
        lambda operand, subject: any(equal(option, subject.value) for option in operand),
        operands.check_options,
        lambda operand: f"one of {', '.join(map(_shown, operand))}",
        "Equal to one of these.",
        {"type": "array", "minItems": 1},
    ),
    "contains": Kind(
        lambda operand, subject: all(_parts_found(operand, subject)),
        operands.check_parts,
        lambda operand: f"text containing {_joined(operand, 'and')}",
        "Holds this text or number, or each of a list. In a reply, whole words only.",
        _PARTS,
    ),
    "any_of": Kind(
        lambda operand, subject: any(_parts_found(operand, subject)),
        operands.check_parts,
        lambda operand: f"text containing {_joined(operand, 'or')}",
        "Holds at least one of these. In a reply, whole words only.",
        _PARTS,
    ),
    "regex": Kind(
        lambda operand, subject: patterns.search(operand, texts_in(subject.value)),
        patterns.check_pattern,
        lambda operand: f"text matching /{operand}/",
        "This pattern is found. Start it with (?i) to ignore case.",
        _TEXT,
    ),
    "between": Kind(
        _between,
        operands.check_bounds,
        lambda operand: f"a number from {operand[0]} to {operand[1]}",
        "A number from low to high, both included.",
        {"type": "array", "items": {"type": ["number", "string"]}, "minItems": 2, "maxItems": 2},
    ),
    "similar": Kind(
        lambda operand, subject: is_similar(operand, "\n".join(texts_in(subject.value))),
        operands.check_sentence,
        lambda operand: f"text similar to {_shown(operand)}",
        "Has 60% of these content words, and all the negations and numbers.",
        _TEXT,
    ),
    "date": Kind(
        lambda operand, subject: dates.same_dates(operand, subject.value, subject.clock),
        dates.check_dates,
        lambda operand: f"the date {' and '.join(_listed(operand))}",
        "Names the same local days or time as a key such as tomorrow, or an ISO date.",
        _one_or_more(_DATE),
        fits_reply=False,
    ),
    "date_in": Kind(
        lambda operand, subject: dates.dates_within(operand, subject.value, subject.clock),
        dates.check_date_range,
        lambda operand: f"a date within {' to '.join(_listed(operand))}",
        "Lies inside a range such as next_week, or [first, last].",
        _one_or_more(_DATE, maxItems=2),
        fits_reply=False,
    ),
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
        operands.check_true,
        lambda _operand: "no value",
        "The argument is missing.",
        {"const": True},
        accepts_missing=True,
        fits_reply=False,
    ),
}
