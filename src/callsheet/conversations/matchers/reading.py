"""The one reading of a text into words and numbers, which all the word matchers share."""

from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from callsheet.conversations.matchers.markup import without_markup
from callsheet.conversations.matchers.numbers import numbers_in
from callsheet.conversations.matchers.words import squeeze


class Reading(NamedTuple):
    text: str  # Without markup, and folded.
    values: tuple[Decimal, ...]


@lru_cache(maxsize=256)
def read(text: str, language: str | None = None) -> Reading:
    plain = squeeze(without_markup(text))
    return Reading(plain, tuple(numbers_in(plain)))
