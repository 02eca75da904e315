"""The one reading of a text into words and numbers, which all the word matchers share."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property, lru_cache

from callsheet.conversations.matchers.locales import locale_of
from callsheet.conversations.matchers.markup import split_markup
from callsheet.conversations.matchers.numbers import Number, numbers_in_digits
from callsheet.conversations.matchers.quantities import joined, other_readings
from callsheet.conversations.matchers.spelled_numbers import with_number_words
from callsheet.conversations.matchers.words import fold

_OTHER_DIGIT = re.compile(r"(?![0-9])\d")


class Reading:
    """A text as the matchers read it. Its numbers are looked for only when they are first needed.

    `text` is folded, and has one space for each run of white space. `lines` is the same with its line breaks.
    What the markup held, such as link addresses, comes after `words_end`.
    """

    def __init__(self, words: str, language: str | None, asides: str = "", *, is_prose: bool = True) -> None:
        self.locale = locale_of(language)
        self.lines = _folded(words)
        self.words_end = len(self.lines)
        if asides:
            self.lines += f"\n{_folded(asides)}"
        self.text = self.lines.replace("\n", " ")
        self._is_prose = is_prose

    @cached_property
    def numbers(self) -> list[Number]:
        """The numbers, times and codes, in digits or in words. Not the "one" of "one moment", nor "first"."""
        return [each for each in self.spans if not each.unit]

    @property
    def values(self) -> list[Decimal]:
        return [each.value for each in self.numbers if each.value is not None]

    @cached_property
    def parts(self) -> list[Number]:
        """Before any are joined: "seven thirty" is two parts."""
        in_digits = list(numbers_in_digits(self.lines, self.locale))
        return with_number_words(self.lines, in_digits, self.locale) if self._is_prose else in_digits

    @cached_property
    def possible_numbers(self) -> list[Number]:
        """In order and apart from each other, the doubtful ones included."""
        return joined(self.lines, self.parts) if self._is_prose else self.parts

    @cached_property
    def spans(self) -> list[Number]:
        """The numbers that a match must not cut."""
        return [each for each in self.possible_numbers if not each.is_doubtful]

    @cached_property
    def readings_at(self) -> dict[int, list[Number]]:
        """Every way to read a number, by where it starts."""
        readings = {each.start: [each] for each in self.possible_numbers}
        for other in self._other_readings:
            readings.setdefault(other.start, []).append(other)
        return readings

    def every_reading(self) -> Iterator[Number]:
        """The plain ones first, since they often make the others needless."""
        yield from self.possible_numbers
        yield from self._other_readings

    @cached_property
    def _other_readings(self) -> list[Number]:
        return list(other_readings(self.lines, self.possible_numbers)) if self._is_prose else []

    def number_around(self, position: int) -> Number | None:
        """The number that a cut at `position` would split."""
        index = bisect_left(self.spans, position, key=lambda each: each.start)
        return self.spans[index - 1] if index and position < self.spans[index - 1].end else None


@lru_cache(maxsize=64)
def read(text: str, language: str | None = None) -> Reading:
    """A reply without its markup, and with number words in `language`, which is English by default."""
    words, asides = split_markup(text)
    return Reading(words, language, asides)


@lru_cache(maxsize=64)
def read_data(text: str) -> Reading:
    """The text of an argument or a state, which has no markup and writes its numbers in digits."""
    return Reading(text, None, is_prose=False)


def _folded(text: str) -> str:
    text = fold(text)
    if not text.isascii():
        text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    return "\n".join(" ".join(words) for line in text.splitlines() if (words := line.split()))
