"""Counts the word errors between what was said and what was heard, ignoring differences of spelling."""

import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from itertools import zip_longest
from typing import Any

import jiwer
import regex
from unicode_rbnf import FormatPurpose, RbnfEngine

from callsheet.model.transcript import AudioStats, Hearing

# Scripts that are written without spaces are compared a character at a time.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+", regex.VERSION1)
_ANNOTATION = regex.compile(r"\[[^\[\]]*\]")  # Such as whisper.cpp's [BLANK_AUDIO].
_DIGITS = regex.compile(r"[0-9]+")
_LONGEST_NUMBER = 15

_ENGLISH_SIGNS = {
    r"(?<=\d),(?=\d{3}\b)": "",
    r"\$1\b(?![.,]\d)": "1 dollar",
    r"\$(\d+(?:\.\d+)?)": r"\1 dollars",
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
    r"\bok\b": "okay",
    r"\bper cent\b": "percent",
    r"\b([ap]) m\b": r"\1m",
}
_ENGLISH_ORDINAL = regex.compile(r"\b([0-9]{1,9})(?:st|nd|rd|th)\b")


def primary_language(tag: str | None) -> str | None:
    """The "pt" of "pt-BR"."""
    return regex.split("[-_]", tag.strip().lower())[0] if tag else None


def words(text: str, language: str | None = None) -> list[str]:
    """`text` as it sounds: no capitals or punctuation, and with numbers spelled out."""
    language = primary_language(language) or "en"
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    if language == "en":
        text = _rewritten(text, _ENGLISH_SIGNS)
        text = _ENGLISH_ORDINAL.sub(lambda match: _spelled(match[1], "en", FormatPurpose.ORDINAL), text)
    text = _DIGITS.sub(lambda match: f" {_spelled(match[0], language)} ", text)
    text = " ".join(_WORD.findall(regex.sub("['\N{SOFT HYPHEN}]", "", text.casefold())))
    return (_rewritten(text, _ENGLISH_PHRASES) if language == "en" else text).split()


def compare(said: str | None, heard: str, audio: AudioStats, language: str | None) -> Hearing:
    reference = words(said or "", language)
    if not reference:
        return Hearing(said, heard, audio)
    transcribed = words(_ANNOTATION.sub(" ", heard), language)
    misheard = tuple(
        pair
        for chunk in jiwer.process_words(" ".join(reference), " ".join(transcribed)).alignments[0]
        if chunk.type != "equal"
        for pair in zip_longest(
            reference[chunk.ref_start_idx : chunk.ref_end_idx],
            transcribed[chunk.hyp_start_idx : chunk.hyp_end_idx],
            fillvalue="",
        )
    )
    return Hearing(said, heard, audio, len(reference), len(misheard), misheard)


def _rewritten(text: str, rules: Mapping[str, Any]) -> str:
    for pattern, replacement in rules.items():
        text = regex.sub(pattern, replacement, text)
    return text


def _spelled(digits: str, language: str, purpose: FormatPurpose = FormatPurpose.CARDINAL) -> str:
    speller = _speller(language)
    if speller is None or len(digits) > _LONGEST_NUMBER:
        return digits
    return speller.format_number(Decimal(digits), purpose).text


@cache
def _speller(language: str) -> RbnfEngine | None:
    is_known = language in RbnfEngine.get_supported_languages()
    return RbnfEngine.for_language(language) if is_known else None
