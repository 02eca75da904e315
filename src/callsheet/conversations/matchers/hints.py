"""Hints for a failure that may surprise: a meaning that the first release did not have, or a near miss.

A failure is first of all the assistant's, so each hint says why it failed before it offers another spelling.
"""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from callsheet.conversations.matchers import dates
from callsheet.conversations.matchers.dispatch import holds
from callsheet.conversations.matchers.kind import Subject, as_yaml, listed, shown
from callsheet.conversations.matchers.kinds.contains import is_found
from callsheet.conversations.matchers.kinds.negation import is_word, offends
from callsheet.conversations.matchers.numbers import as_decimal, is_number
from callsheet.conversations.matchers.similarity import has_the_words, is_opposed
from callsheet.conversations.matchers.values import texts_in
from callsheet.conversations.matchers.words import has_words, squeeze
from callsheet.model.case import Matcher
from callsheet.model.transcript import Clock


def failure_hint(
    matcher: Matcher,
    value: Any,
    *,
    clock: Clock,
    in_reply: bool = False,
    language: str | None = None,
    said: str | None = None,
) -> str | None:
    """For a matcher that `value` failed. The arguments are those of `matches`."""
    return next(_hints(matcher, Subject(value, clock, in_reply, language, said)), None)


def _hints(matcher: Matcher, subject: Subject) -> Iterator[str]:
    if isinstance(matcher, list):
        if isinstance(subject.value, list) and len(matcher) == len(subject.value):
            for inner, item in zip(matcher, subject.value, strict=True):
                yield from _hints(inner, subject.inner(item))
        return
    for name, operand in (matcher if isinstance(matcher, dict) else {"equals": matcher}).items():
        if holds({name: operand}, subject):
            continue
        if name == "optional":
            yield from _hints(operand, subject)
        elif name in _ADVISERS and (hint := _ADVISERS[name](operand, subject)):
            yield hint


def _advice(reason: str, purpose: str, spelling: Matcher) -> str:
    return f"{reason}; {purpose}, write {as_yaml(spelling)}"


def _for_equals(operand: Any, subject: Subject) -> str | None:
    number = as_decimal(operand) if isinstance(operand, str) and is_number(subject.value) else None
    if number is not None and number == as_decimal(subject.value):
        reason = f"the leading {operand.strip()[0]} is part of {shown(operand)}, and a number loses it"
        return _advice(reason, "if only the value counts", subject.value)
    if subject.in_reply and is_word(operand) and is_found(operand, subject):
        return _advice("this compares the whole reply", "to look for the words in it", {"contains": operand})
    return None


def _for_options(operand: list[Any], subject: Subject) -> str | None:
    if subject.in_reply and all(map(is_word, operand)) and holds({"any_of": operand}, subject):
        return _advice("`in` compares the whole reply", "to look for the words in it", {"any_of": operand})
    return (
        None
        if subject.in_reply
        else next(filter(None, (_for_equals(each, subject) for each in operand)), None)
    )


def _for_parts(operand: Any, subject: Subject) -> str | None:
    for part in listed(operand):
        if not is_found(part, subject) and _is_written(part, subject):
            reason = f"{shown(part)} is there only inside a larger number, a negated word or markup"
            return _advice(reason, "to accept that too", {"regex": _pattern([part])})
    return None


def _for_not(operand: Matcher, subject: Subject) -> str | None:
    [(name, inner), *others] = operand.items() if isinstance(operand, dict) else [("in", listed(operand))]
    reply = subject._replace(said=None)
    if others or (name == "in" and holds(operand, reply)):
        return None
    if name == "in" and subject.in_reply:
        whole = [{"equals": each} for each in inner]
        spelling = {"not": whole if len(whole) > 1 else whole[0]}
        return _advice(
            "`not` forbids these words anywhere in the turn", "to compare only the whole reply", spelling
        )
    if name == "in":
        whole = inner if isinstance(operand, list) else [{"equals": each} for each in inner]
        spelling = {"not": {"equals": whole} if isinstance(operand, list) else whole}
        return _advice("`not` means none of these", "to compare only the whole value", spelling)
    if name == "contains" and len(listed(inner)) > 1 and not offends({"all_of": inner}, subject):
        return _advice(
            "`not` forbids each of these", "to forbid them only together", {"not": {"all_of": inner}}
        )
    is_words = name in ("contains", "any_of")
    if not offends(operand, reply):
        reason = "it was said beside a call, and `not` reads all that was said in the turn"
        pattern = _pattern(listed(inner)) if is_words else str(inner) if name == "regex" else None
        return (
            _advice(reason, "to read only the final reply", {"regex": _lacking(pattern)})
            if pattern
            else reason
        )
    if is_words and subject.in_reply and not any(_is_written(part, subject) for part in listed(inner)):
        spelling = {"not": {"regex": _pattern(listed(inner))}}
        return _advice(
            "it is there in another spelling, or with markup", "to forbid only this spelling", spelling
        )
    return None


def _for_similar(operand: str, subject: Subject) -> str | None:
    texts = (operand, "\n".join(texts_in(subject.value)), subject.language)
    if not has_the_words(*texts):
        return None
    fault = "to say the opposite" if is_opposed(*texts) else "only to guess, offer or ask"
    return f"it has the words, but seems {fault}; if it does not, use `contains` or `judge`"


def _for_dates(operand: Any, subject: Subject) -> str | None:
    names, clock = listed(operand), subject.clock
    wanted, given = dates.resolve(names[0], clock), dates.resolve(subject.value, clock)
    if not isinstance(given, dates.Instant):
        return None
    if isinstance(wanted, dates.Instant) and wanted.after and abs(wanted.at - given.at) <= wanted.slack:
        ends = [(wanted.at + timedelta(seconds=side * wanted.slack.seconds)).isoformat() for side in (-1, 1)]
        return _advice(
            "that time is not in the future", "to accept it under a fixed `now`", {"date_in": ends}
        )
    return None


def _for_date_range(operand: Any, subject: Subject) -> str | None:
    if isinstance(operand, list) and len(operand) == 2:
        apart = {"date_in": [operand[0], f"today_{operand[1].strip()}"]}
        if holds(apart, subject):
            reason = f"{as_yaml(operand)} is that part of that day"
            return _advice(reason, "for a range that ends today", apart)
    return _for_dates(operand, subject)


def _is_written(part: Any, subject: Subject) -> bool:
    """Whether the raw text has it as it is: in a reply as whole words, and a number always so."""
    phrase, texts = squeeze(str(part)), [squeeze(text) for text in texts_in(subject.value)]
    if subject.in_reply or not isinstance(part, str):
        return any(has_words(text, phrase) for text in texts)
    return any(phrase in text for text in texts)


def _pattern(parts: list[Any]) -> str:
    return "(?i)" + "|".join(re.escape(str(part)).replace("\\ ", " ") for part in parts)


def _lacking(pattern: str) -> str:
    """A pattern for text in which `pattern` is not found."""
    flags = "(?i)" if pattern.startswith("(?i)") else ""
    return rf"{flags}\A(?![\s\S]*(?:{pattern.removeprefix(flags)}))"


_ADVISERS = {
    "equals": _for_equals,
    "in": _for_options,
    "contains": _for_parts,
    "any_of": _for_parts,
    "not": _for_not,
    "similar": _for_similar,
    "date": _for_dates,
    "date_in": _for_date_range,
}
