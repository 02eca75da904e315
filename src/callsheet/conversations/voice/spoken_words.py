"""Turns text into the words that it sounds like, so that two spellings of the same speech are equal."""

import unicodedata
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import regex
from unicode_rbnf import FormatPurpose, RbnfEngine

# Scripts that are written without spaces are compared a character at a time.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+", regex.VERSION1)
_DIGITS = regex.compile(r"[0-9]+")
_DOTTED_TIME = regex.compile(r"\b[0-9]{1,2}\.[0-9]{2}(?![0-9])")
_LONGEST_NUMBER = 15
# 1 is left out: in most languages its word is also an article or a pronoun.
_BASIC_NUMBERS = (0, *range(2, 20), *range(20, 100, 10))

_ENGLISH_SIGNS = {
    r"(?<=\d),(?=\d{3}\b)": "",
    r"\$1\b(?![.,]\d)": "1 dollar",
    r"\$(\d+(?:\.\d+)?)": r"\1 dollars",
    r"(?<=\d)\.00(?= dollars\b)": "",
    r"(?<=\d)\.(\d\d) dollars\b": r" dollars \1 cents",
    r"(?<![a-z])([ap])\.m\b": r"\1m",
    r"(?<=\d):00\b|\bo'clock\b": " ",
    r"(?<=\d):0(?=\d)": " oh ",
    r"(?<![\w-])[-−](?=\d)": " minus ",
    r"(?<=\d)\.(\d+)": lambda match: f" point {' '.join(match[1])}",
    r"° ?c\b": "° celsius",
    r"° ?f\b": "° fahrenheit",
    "°": " degrees ",
    "%": " percent ",
    "&": " and ",
    r"\+": " plus ",
    r"\b(what|where|who|how|that|there|it)'s\b": r"\1 is",
    r"\bi'm\b": "i am",
    r"'re\b": " are",
    r"'ll\b": " will",
    r"'ve\b": " have",
    r"\b(do|does|did|is|are|was)n't\b": r"\1 not",
}
_ENGLISH_PHRASES = {
    r"\ba (?=(hundred|thousand|million)\b)": "one ",
    r"(?<=\b(hundred|thousand|million)) and\b": "",
    r"(?<=\bdollars) and(?=( \w+){1,2} cents\b)": "",
    r"\bok\b": "okay",
    r"\bdr\b": "doctor",
    r"\bmr\b": "mister",
    r"\bper cent\b": "percent",
    r"\b([ap]) m\b": r"\1m",
}
_ENGLISH_ORDINAL = regex.compile(r"\b([0-9]{1,9})(?:st|nd|rd|th)\b")

# Picks one of the ways to read a number aloud. The usual one comes first, and digit by digit last.
Choice = Callable[[tuple[str, ...]], str]


def primary_language(tag: str | None) -> str | None:
    """The "pt" of "pt-BR"."""
    return regex.split("[-_]", tag.strip().lower())[0] if tag else None


def words(text: str, language: str | None = None, choose: Choice = lambda readings: readings[0]) -> list[str]:
    """`text` as it sounds: no capitals or punctuation, and with numbers spelled out."""
    language = primary_language(language) or "en"
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    if language == "en":
        text = _rewritten(text, _ENGLISH_SIGNS)
        text = _ENGLISH_ORDINAL.sub(lambda match: _spelled(match[1], "en", FormatPurpose.ORDINAL), text)
    text = _plain(_DIGITS.sub(lambda match: f" {choose(_readings(match[0], language))} ", text))
    return (_rewritten(text, _ENGLISH_PHRASES) if language == "en" else text).split()


def words_beside(text: str, other: str, language: str | None) -> list[str]:
    """The words of `text`, with each number read in the way that is nearest to `other`."""
    text, other = _with_times_of(other, text), _with_times_of(text, other)
    usual, by_digit = words(other, language), words(other, language, lambda readings: readings[-1])
    known = {*usual, *pairwise(usual), *pairwise(by_digit)}

    def likeness(reading: str) -> float:
        parts: list[object] = [*pairwise(reading.split())] or [reading]
        return sum(part in known for part in parts) / len(parts)

    return words(text, language, lambda readings: max(readings, key=likeness))


def _with_times_of(model: str, text: str) -> str:
    """Whisper writes "10.30" for 10:30."""
    return _DOTTED_TIME.sub(
        lambda time: colon if (colon := time[0].replace(".", ":")) in model else time[0], text
    )


def number_words(text: str, language: str | None) -> set[str]:
    """The words of the basic numbers, and those that the digits in `text` may be read as."""
    language = primary_language(language) or "en"
    numbers = {*_DIGITS.findall(text), *map(str, _BASIC_NUMBERS)}
    readings = [reading for digits in numbers for reading in _readings(digits, language)]
    if language == "en":
        readings += [_spelled(each, "en", FormatPurpose.ORDINAL) for each in _ENGLISH_ORDINAL.findall(text)]
    return {*_plain(" ".join(readings)).split()}


@lru_cache(maxsize=1024)
def _readings(digits: str, language: str) -> tuple[str, ...]:
    """A whole number has no leading zeros, but a day or an hour such as "07" may be read as one."""
    one_by_one = " ".join(_spelled(digit, language) for digit in digits)
    is_whole = digits[0] != "0" and len(digits) <= _LONGEST_NUMBER
    readings = [_spelled(digits, language) if is_whole else one_by_one]
    if len(digits) == 2 and not is_whole:
        readings.append(_spelled(digits, language))
    if language == "en" and len(digits) in (3, 4) and is_whole:  # As years and room numbers are read.
        tail = (
            "hundred" if digits.endswith("00") else "oh " * (digits[-2] == "0") + _spelled(digits[-2:], "en")
        )
        readings.append(f"{_spelled(digits[:-2], 'en')} {tail}")
    if language == "en" and len(digits) > 1:
        readings.append(one_by_one.replace("zero", "oh"))
    return tuple(map(_plain, [*readings, one_by_one]))


def _plain(text: str) -> str:
    return " ".join(_WORD.findall(regex.sub("['\N{SOFT HYPHEN}]", "", text.casefold())))


def _rewritten(text: str, rules: Mapping[str, Any]) -> str:
    for pattern, replacement in rules.items():
        text = regex.sub(pattern, replacement, text)
    return text


def _spelled(digits: str, language: str, purpose: FormatPurpose = FormatPurpose.CARDINAL) -> str:
    speller = _speller(language)
    return speller.format_number(Decimal(digits), purpose).text if speller else digits


@cache
def _speller(language: str) -> RbnfEngine | None:
    is_known = language in RbnfEngine.get_supported_languages()
    return RbnfEngine.for_language(language) if is_known else None
