"""Compares what was said by its words, numbers and ids."""

import re
from collections.abc import Iterator

from callsheet.conversations.checks.questions import requests_in
from callsheet.conversations.checks.questions.sentences import sentences_of
from callsheet.conversations.matchers import fold, matches, read
from callsheet.conversations.runner.simulated.phrasebooks import phrasebook_for
from callsheet.model.case import Case
from callsheet.model.transcript import Clock, Transcript

# Chinese and Japanese have no spaces, so each character stands for a word. Hiragana names no topic.
_WORD = re.compile(r"[\u30a0-\u30ff\u4e00-\u9fff]|[^\W_\u3040-\u30ff\u4e00-\u9fff]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")
# An email address, or a code of letters and digits. "5th" and "7pm" are numbers.
_ID = re.compile(
    r"(?<![\w.+-])[\w.+-]++@[\w-]+(?:\.[\w-]+)+"
    r"|(?<![\w-])(?!\d+-?(?:st|nd|rd|th|am|pm|[a-z]{4,})\b)(?=[\w-]*\d)(?=[\w-]*[a-z])\w+(?:-\w+)*",
    re.ASCII,
)


def words_of(text: str) -> list[str]:
    return _WORD.findall(fold(text).replace("e-mail", "email"))


def topics(text: str, language: str | None) -> list[str]:
    """The stems of the words that say what `text` is about."""
    plain = phrasebook_for(language).plain
    return [_ENDING.sub("", word) for word in words_of(text) if word not in plain]


def clauses_of(text: str) -> str:
    """In the form that a phrasebook's patterns read."""
    return ", ".join(sentence.words for sentence in sentences_of(text))


def requests_of(reply: str, language: str | None) -> list[str]:
    """For a reply that asks. Where only the target's signal says so, all of it is the request."""
    return requests_in(reply, language) or [reply]


def is_same_question(reply: str, other: str, language: str | None) -> bool:
    asked = [" ".join(requests_of(each, language)) for each in (reply, other)]
    one, two = (set(topics(each, language)) or set(words_of(each)) for each in asked)
    return one == two or 2 * len(one & two) > len(one | two)


def mentions(text: str, value: str, clock: Clock, language: str | None) -> bool:
    """Whether `value` is in `text`, perhaps in another spelling."""
    return bool(words_of(value)) and matches(
        {"contains": value}, text, clock=clock, in_reply=True, language=language
    )


def ids_in(text: str) -> list[str]:
    return _ID.findall(fold(text))


def unknown_details(text: str, known: str, language: str | None) -> Iterator[str]:
    """The ids and numbers of `text` that `known` does not hold."""
    known_ids = {"".join(words_of(each)) for each in (*ids_in(known), *known.split())}
    yield from (each for each in ids_in(text) if "".join(words_of(each)) not in known_ids)
    said, source = read(_ID.sub(";", fold(text)), language), read(known, language)
    numbers = [*source.every_reading(), *source.parts]
    values, runs = {each.value for each in numbers} - {None}, set(re.findall(r"\d+", source.text))
    for span in said.spans:
        if not any(
            each.value in values or each.digits in runs or any(map(each.is_met_by, numbers))
            for each in said.readings_at[span.start]
        ):
            yield said.text[span.start : span.end]


def written_answer(case: Case, so_far: Transcript) -> str | None:
    """The first of the user's `answers` that fits the assistant's last reply."""
    assert case.user
    for answer in case.user.answers:
        reply = so_far.turns[-1].reply
        if matches(answer.asked, reply, clock=so_far.clock, in_reply=True, language=case.language):
            return answer.say
    return None
