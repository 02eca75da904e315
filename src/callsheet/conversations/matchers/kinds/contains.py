"""`contains` and `any_of`: matchers that look for words or numbers inside the value."""

from typing import Any

from callsheet.conversations.matchers.errors import MatcherError
from callsheet.conversations.matchers.kind import Kind, Subject, listed, one_or_more, shown
from callsheet.conversations.matchers.values import holds_part, texts_in
from callsheet.conversations.matchers.words import fold, squeeze

_PARTS = one_or_more({"type": ["string", "number"], "minLength": 1})


def _parts_found(operand: Any, subject: Subject) -> list[bool]:
    texts = [squeeze(text) for text in texts_in(subject.value)]
    return [holds_part(part, texts, whole_words=subject.in_reply) for part in listed(operand)]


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


def _joined(operand: Any, word: str) -> str:
    return f" {word} ".join(map(shown, listed(operand)))


KINDS = {
    "contains": Kind(
        lambda operand, subject: all(_parts_found(operand, subject)),
        _check_parts,
        lambda operand: f"text containing {_joined(operand, 'and')}",
        "Holds this text or number, or each of a list. In a reply, whole words only.",
        _PARTS,
        cell="word",
    ),
    "any_of": Kind(
        lambda operand, subject: any(_parts_found(operand, subject)),
        _check_parts,
        lambda operand: f"text containing {_joined(operand, 'or')}",
        "Holds at least one of these. In a reply, whole words only.",
        _PARTS,
        cell="word",
    ),
}
