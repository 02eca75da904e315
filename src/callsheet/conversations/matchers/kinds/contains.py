"""`contains`, `any_of` and `all_of`: matchers that look for words or numbers inside the value."""

from typing import Any

from callsheet.conversations.matchers.codes import reads_out
from callsheet.conversations.matchers.dispatch import describe, holds
from callsheet.conversations.matchers.errors import MatcherError
from callsheet.conversations.matchers.kind import (
    MATCHER_SCHEMA,
    Kind,
    Subject,
    listed,
    one_or_more,
    shown_each,
)
from callsheet.conversations.matchers.phrases import Part, data_holds, reply_holds
from callsheet.conversations.matchers.reading import read
from callsheet.conversations.matchers.units import is_duration
from callsheet.conversations.matchers.values import texts_in
from callsheet.conversations.matchers.words import fold, without_accents
from callsheet.model.case import Matcher

_PARTS = one_or_more({"type": ["string", "number"], "minLength": 1})
_OTHER_WORD_WITH_AN_ACCENT = frozenset(("expose", "lame", "mate", "pate", "resume", "rose", "sake"))


def is_found(part: Part, subject: Subject) -> bool:
    if isinstance(part, bool):  # YAML's reading of the word.
        part = str(part)
    if subject.in_reply:
        return any(reply_holds(part, text, subject.language) for text in texts_in(subject.value))
    return any(data_holds(part, text) for text in texts_in(subject.value))


def _finds_all(operand: Any, subject: Subject) -> bool:
    parts = listed(operand)
    durations = list(filter(is_duration, parts))
    if len(durations) > 1 and is_found(" ".join(durations), subject):  # [1 hour, 30 minutes], said as one.
        parts = [part for part in parts if part not in durations]
    return all(holds(part, subject) if isinstance(part, dict) else is_found(part, subject) for part in parts)


def _finds_any(operand: Any, subject: Subject) -> bool:
    return any(is_found(part, subject) for part in listed(operand))


def _finds_forbidden(operand: Any, subject: Subject) -> bool:
    """What a reply must not say is looked for in more spellings than what it must say."""
    if not subject.in_reply:
        return _finds_any(operand, subject) or _names_a_field(operand, subject.value)
    return any(
        _is_said(str(part) if isinstance(part, bool) else part, text, subject.language)
        for said in subject.everything_said()
        for text in texts_in(said.value)
        for part in listed(operand)
    )


def _names_a_field(operand: Any, value: Any) -> bool:
    """`{"error": "down"}` holds an error, and `{"error": null}` does not."""
    fields = value.items() if isinstance(value, dict) else ()
    words = {word for name, inner in fields if inner for word in fold(str(name)).split("_")}
    return any(not words.isdisjoint((part, f"{part}s")) for part in map(fold, map(str, listed(operand))))


def _is_said(part: Part, text: str, language: str | None) -> bool:
    return (
        reply_holds(part, text, language, is_forbidden=True)
        or reads_out(part, read(text, language))
        or (isinstance(part, str) and _is_said_but_for_accents(part, text, language))
    )


def _is_said_but_for_accents(part: str, text: str, language: str | None) -> bool:
    """Outside English an accent often makes another word, as in "schön", but hardly another phrase."""
    if part.isascii() and text.isascii():
        return False
    bare, is_english = without_accents(part), read(text, language).locale.language == "en"
    if " " not in bare and (not is_english or len(bare) < 3 or bare in _OTHER_WORD_WITH_AN_ACCENT):
        return False
    return reply_holds(bare, without_accents(text), language, is_forbidden=True)


def _check_parts(operand: Any) -> None:
    hint = "give the words or the number to look for"
    if operand == []:
        raise MatcherError("the list is empty, so it checks nothing", hint=hint)
    for index, part in enumerate(operand if isinstance(operand, list) else [operand]):
        path = (index,) if isinstance(operand, list) else ()
        if part is None or (isinstance(part, str) and not fold(part)):
            raise MatcherError("the text to look for is empty, so it can never fail", hint=hint, path=path)
        if not isinstance(part, str | int | float):
            raise MatcherError("only text or a number can be looked for", hint="put it in quotes", path=path)


def _as_matchers(operand: Any) -> list[Matcher]:
    return [each if isinstance(each, dict) else {"contains": each} for each in listed(operand)]


def _check_all(operand: Any) -> None:
    if not isinstance(operand, list):
        raise MatcherError('"all_of" takes a list', hint="write it as all_of: [one, other]")
    _check_parts(["a matcher" if isinstance(each, dict) else each for each in operand])


def _without(operand: Any, _in_reply: bool) -> str:
    return f"text without {shown_each(operand, 'or')}"


KINDS = {
    "contains": Kind(
        _finds_all,
        _check_parts,
        lambda operand, _in_reply: f"text containing {shown_each(operand, 'and')}",
        "Holds this text or number, or each of a list. In a reply, whole words only.",
        _PARTS,
        cell="word",
        offends=_finds_forbidden,
        denial=_without,
    ),
    "any_of": Kind(
        _finds_any,
        _check_parts,
        lambda operand, _in_reply: f"text containing {shown_each(operand, 'or')}",
        "Holds at least one of these. In a reply, whole words only.",
        _PARTS,
        cell="word",
        offends=_finds_forbidden,
        denial=_without,
    ),
    "all_of": Kind(
        _finds_all,
        _check_all,
        lambda operand, in_reply: " and ".join(
            describe(each, in_reply=in_reply) for each in _as_matchers(operand)
        ),
        "Holds all these texts and matchers. Under `not`, it forbids them only together.",
        {"type": "array", "items": MATCHER_SCHEMA, "minItems": 1},
        cell="list",
        nested=lambda operand: [
            ((index,), each) for index, each in enumerate(operand) if isinstance(each, dict)
        ],
    ),
}
