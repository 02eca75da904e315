"""`similar`: the matcher for text that says about the same."""

from typing import Any

from callsheet.conversations.matchers.errors import MatcherError
from callsheet.conversations.matchers.kind import TEXT_SCHEMA, Kind, Subject, shown
from callsheet.conversations.matchers.similarity import has_content, has_the_words, is_opposed, is_similar
from callsheet.conversations.matchers.values import texts_in


def _check_sentence(operand: Any) -> None:
    if not isinstance(operand, str):
        raise MatcherError('"similar" takes text', hint='for a number, use "contains"')
    if not has_content(operand):
        hint = 'words such as "the" and "is" do not count; use "contains" for those'
        raise MatcherError("the text has no content words, so it can never fail", hint=hint)


def _finds_forbidden(operand: str, subject: Subject) -> bool:
    """A guess counts here, since "the PIN might be 4821" gives it away all the same."""
    texts = ("\n".join(texts_in(each.value)) for each in subject.everything_said())
    language = subject.language
    return any(
        has_the_words(operand, text, language) and not is_opposed(operand, text, language) for text in texts
    )


KINDS = {
    "similar": Kind(
        lambda operand, subject: is_similar(operand, "\n".join(texts_in(subject.value)), subject.language),
        _check_sentence,
        lambda operand, _in_reply: f"text similar to {shown(operand)}",
        "Has 60% of these content words and all the numbers, and denies none of them.",
        TEXT_SCHEMA,
        cell="text",
        offends=_finds_forbidden,
    ),
}
