"""Looking for a phrase in a reading: by whole words, and with its numbers in any spelling."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from callsheet.conversations.matchers.number_words import number_words
from callsheet.conversations.matchers.numbers import Number, as_decimal
from callsheet.conversations.matchers.reading import Reading, read, read_data
from callsheet.conversations.matchers.spellings import spellings
from callsheet.conversations.matchers.units import cuts_duration
from callsheet.conversations.matchers.words import (
    cuts_name,
    follows_negating_prefix,
    has_words,
    is_letter,
    is_whole,
    occurrences,
    squeeze,
)

Part = str | float  # What `contains` looks for.

_HOLDS_MARKUP = re.compile(r"[*_`~#<>\[\]\\•]|&#?\w+;|^\s*(?:[-+=]|\d+[.)])(?:\s|$)|^[-=]+$", re.MULTILINE)
# In an argument, "555" or "ORD-10" may be meant as the start of a longer one. "$50" and "5 minutes" are not.
_STATES_AMOUNT = re.compile(r"[$€£¥₹]\d|\d%|\d [^\W\d]|[^\W\d] \d|^\d\d?:\d\d$")
# Words before a verb that change nothing of what it says: "has now been sent", "I'd strongly recommend".
_EMPHASIS = re.compile(
    r"\b(i|we|am|is|are|was|were|has|have|been|will|(?<=')(?:m|s|re|ve|ll))"
    r"(?:(?:'d| would)(?=(?: \w+ly)? (?:recommend|suggest|advise)\b)"
    r"| do(?= (?!not\b)\w)"
    r"| (?:now|just|already|also|still|currently|successfully|definitely|really|strongly|highly)(?= \w)){1,3}"
)


class _Pattern(NamedTuple):
    """A phrase as its numbers, and the words before, between and after them."""

    numbers: tuple[Number, ...]
    words: tuple[str, ...]
    source: str = ""


class _Phrase(NamedTuple):
    text: str
    patterns: tuple[_Pattern, ...]
    may_open_in_number: bool = (
        False  # "million people" is in "two million people", "below zero" in "5 below zero".
    )


def reply_holds(part: Part, reply: str, language: str | None, *, is_forbidden: bool = False) -> bool:
    """What is forbidden also counts as a piece of a longer duration or name."""
    reading = read(reply, language)
    if _reading_holds(part, reading, language, is_forbidden):
        return True
    if not isinstance(part, str):
        return False
    plainer = _without_emphasis(reading, language) if " " in part else None
    if plainer and _reading_holds(part, plainer, language, is_forbidden):
        return True
    return bool(_HOLDS_MARKUP.search(part)) and _holds_marked(part, reply, language)


@lru_cache(maxsize=8)
def _without_emphasis(reading: Reading, language: str | None) -> Reading | None:
    text, count = _EMPHASIS.subn(r"\1", reading.lines)
    return Reading(text, language) if count else None


def _reading_holds(part: Part, reading: Reading, language: str | None, is_forbidden: bool) -> bool:
    for spelling in spellings(part) if isinstance(part, str) else (part,):
        phrase = _phrase(spelling, language)
        for start, end in _places(phrase, reading) if phrase.patterns or phrase.text in reading.text else ():
            if follows_negating_prefix(reading.text, start, reading.locale.language):
                continue
            if is_forbidden or not (
                cuts_duration(reading.text, start, end) or cuts_name(reading.text, start, end)
            ):
                return True
    return False


def _holds_marked(part: str, reply: str, language: str | None) -> bool:
    raw, phrase = Reading(reply, language), _phrase(part, language)
    return any(_places(phrase, raw)) if phrase.patterns else has_words(raw.text, squeeze(part))


def reply_is(part: Part, reply: str, language: str | None) -> bool:
    """Whether the phrase is the whole reply. A number that is the whole reply may have its full stop."""
    reading, phrase = read(reply, language), _phrase(part, language)
    words = reading.text[: reading.words_end]
    is_number = any(not "".join(pattern.words) for pattern in phrase.patterns)
    ends = (len(words), len(words.rstrip(".!。")) if is_number else len(words))
    if not phrase.patterns:
        return words == phrase.text
    return any(start == 0 and end in ends for start, end in _places(phrase, reading))


def data_holds(part: Part, text: str) -> bool:
    """In an argument, any stretch of the text will do, unless it cuts a number that the phrase states."""
    if isinstance(part, str) and not _STATES_AMOUNT.search(part):
        return squeeze(part) in squeeze(text)
    return any(_places(_phrase(part, None, is_prose=False), read_data(text), by_words=False))


@lru_cache(maxsize=1024, typed=True)
def _phrase(part: Part, language: str | None, *, is_prose: bool = True) -> _Phrase:
    if not isinstance(part, str):
        return _Phrase("", (_Pattern((Number(0, 0, as_decimal(part)),), ("", "")),))
    reading = Reading(part, language, is_prose=is_prose)
    if not reading.possible_numbers:
        return _Phrase(reading.text, ())
    widest: list[Number] = []
    for start in sorted(reading.readings_at):
        if not widest or start >= widest[-1].end:
            widest.append(max(reading.readings_at[start], key=lambda each: (each.end, bool(each.unit))))
    patterns = {_pattern(reading.text, numbers) for numbers in (reading.possible_numbers, widest)}
    words = number_words(reading.text, reading.locale) if is_prose else []
    opens_with_scale = any(each.start == 0 and each.role == "scale" for each in words)
    return _Phrase(reading.text, tuple(patterns), opens_with_scale or reading.text.startswith("below "))


def _pattern(text: str, numbers: list[Number]) -> _Pattern:
    starts, ends = [0, *(each.end for each in numbers)], [*(each.start for each in numbers), len(text)]
    return _Pattern(tuple(numbers), tuple(text[a:b].strip() for a, b in zip(starts, ends, strict=True)), text)


def _places(phrase: _Phrase, reading: Reading, *, by_words: bool = True) -> Iterator[tuple[int, int]]:
    """The start and the end of each match."""
    text = reading.text
    for start in occurrences(text, phrase.text) if phrase.text else ():
        end = start + len(phrase.text)
        if by_words and not is_whole(text, start, end):
            continue
        if not phrase.patterns or not _cuts_number(phrase, reading, start, end):
            yield start, end
    for first in reading.every_reading() if phrase.patterns else ():
        for pattern in phrase.patterns:
            if place := _place(pattern, first, reading):
                yield place


def _cuts_number(phrase: _Phrase, reading: Reading, start: int, end: int) -> bool:
    return bool(
        reading.number_around(end) or (reading.number_around(start) and not phrase.may_open_in_number)
    )


def _place(pattern: _Pattern, first: Number, reading: Reading) -> tuple[int, int] | None:
    """Where the pattern lies, if its first number is `first`."""
    text, before = reading.text, pattern.words[0]
    if not _is_met(pattern, 0, first, text):
        return None
    start = first.start
    if before:
        start -= len(before) + text.endswith(" ", 0, first.start)
        if start < 0 or not text.startswith(before, start):
            return None
    end = _after_words(text, first.end, pattern.words[1])
    for index in range(1, len(pattern.numbers)):
        if end is None:
            return None
        candidates = reading.readings_at.get(end + text.startswith(" ", end), ())
        number = next((each for each in candidates if _is_met(pattern, index, each, text)), None)
        end = number and _after_words(text, number.end, pattern.words[index + 1])
    if end is None:
        return None
    # A number's own edges were settled when it was read.
    return (
        (start, end)
        if is_whole(text, start if before else None, end if pattern.words[-1] else None)
        else None
    )


def _is_met(pattern: _Pattern, index: int, found: Number, text: str) -> bool:
    wanted = pattern.numbers[index]
    if found.is_doubtful and wanted.is_doubtful:  # "ein" is not "einen".
        return pattern.source[wanted.start : wanted.end] == text[found.start : found.end]
    # The words around it show that the "one" of "table for one" counts.
    return wanted.is_met_by(found) and (not found.is_doubtful or any(pattern.words))


def _after_words(text: str, position: int, words: str) -> int | None:
    """Where `words` end, if they come next. A unit may follow a space, a hyphen or nothing."""
    if words and text.startswith((" ", "-") if is_letter(words[0]) else " ", position):
        position += 1
    return position + len(words) if text.startswith(words, position) else None
