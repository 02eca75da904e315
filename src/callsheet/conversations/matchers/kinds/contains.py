"""`contains`, `any_of` and `all_of`: matchers that look for words or numbers inside the value."""

import re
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
from callsheet.conversations.matchers.values import texts_in
from callsheet.conversations.matchers.words import fold
from callsheet.model.case import Matcher

_PARTS = one_or_more({"type": ["string", "number"], "minLength": 1})
_SEVERAL_WORDS = re.compile(r"[^\W\d_]+(?:[ -][^\W\d_]+)+")


def is_found(part: Part, subject: Subject) -> bool:
    if isinstance(part, bool):  # YAML's reading of the word.
        part = str(part)
    if subject.in_reply:
        return any(reply_holds(part, text, subject.language) for text in texts_in(subject.value))
    return any(data_holds(part, text) for text in texts_in(subject.value))


def _finds_any(operand: Any, subject: Subject) -> bool:
    return any(is_found(part, subject) for part in listed(operand))


def _finds_forbidden(operand: Any, subject: Subject) -> bool:
    """What a reply must not say is looked for in more spellings than what it must say."""
    if not subject.in_reply:
        return _finds_any(operand, subject)
    return any(
        _is_said(str(part) if isinstance(part, bool) else part, text, subject.language)
        for said in subject.everything_said()
        for text in texts_in(said.value)
        for part in listed(operand)
    )


def _is_said(part: Part, text: str, language: str | None) -> bool:
    is_written = any(reply_holds(each, text, language) for each in _hyphenations(part))
    return is_written or reads_out(part, read(text, language))


def _hyphenations(part: Part) -> list[Part]:
    if not isinstance(part, str) or not _SEVERAL_WORDS.fullmatch(part):
        return [part]
    return list({part, part.replace(" ", "-"), part.replace("-", " ")})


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
        lambda operand, subject: all(is_found(part, subject) for part in listed(operand)),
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
        lambda operand, subject: all(holds(each, subject) for each in _as_matchers(operand)),
        _check_all,
        lambda operand, in_reply: " and ".join(
            describe(each, in_reply=in_reply) for each in _as_matchers(operand)
        ),
        "Holds all these texts and matchers. Under `not`, it forbids them only together.",
        {"type": "array", "items": MATCHER_SCHEMA, "minItems": 1},
        nested=lambda operand: [
            ((index,), each) for index, each in enumerate(operand) if isinstance(each, dict)
        ],
    ),
}
