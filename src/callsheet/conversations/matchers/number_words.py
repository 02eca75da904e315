"""Finding the words that numbers are made of, in any language that Unicode's CLDR can spell.

unicode-rbnf only spells numbers. So it is asked for enough of them to learn a language's words.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Literal, NamedTuple

from callsheet.conversations.matchers.locales import Locale
from callsheet.conversations.matchers.words import UNSPACED, fold, is_letter, is_unspaced

# A count is added, and a scale multiplies: "forty-five" and "two hundred" are counts, "thousand" is a scale.
Role = Literal["count", "scale", "ordinal", "and", "minus", "point", "half", "digits"]


class Meaning(NamedTuple):
    role: Role
    value: float = 0


class NumberWord(NamedTuple):
    start: int
    end: int
    role: Role
    value: float


# Everyday words that CLDR does not spell.
_EVERYDAY = {
    "en": {
        "and": Meaning("and"),
        "negative": Meaning("minus"),
        "oh": Meaning("count", 0),
        "and a half": Meaning("half"),
        "half a": Meaning("count", 0.5),
        "half an": Meaning("count", 0.5),
        "a dozen": Meaning("count", 12),
        "half a dozen": Meaning("count", 6),
        "a hundred": Meaning("count", 100),
        "a thousand": Meaning("count", 1000),
        "a million": Meaning("count", 10**6),
    },
    "de": {"und": Meaning("and"), "zwo": Meaning("count", 2)},
    "es": {"punto": Meaning("point")},
    "fr": {"quatre vingt": Meaning("count", 80)},
    "it": {"tré": Meaning("count", 3)},
    "zh": {
        "两": Meaning("count", 2),
        "兩": Meaning("count", 2),
        **{
            f"一十{ones}".strip(): Meaning("count", value)
            for value, ones in enumerate(" 一二三四五六七八九", 10)
        },
    },
}
_SCALES = tuple(10**power for power in (2, 3, 4, 5, 6, 7, 8, 9, 12))
_WORD_START = re.compile(rf"(?<![^\W{UNSPACED}])[^\W\d_]|[{UNSPACED}]")
_HAN_NUMERAL = re.compile("[〇零一二两兩三四五六七八九十百千万萬亿億]")
# English text without one of these needs no vocabulary, which takes a tenth of a second to load.
_ENGLISH_CLUE = re.compile(
    r"\b(?=[bdefhmnostz])(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)"
    r"(?:teen|ty|tie)|twent[yi]e?|fort[yi]e?|first|second|third|fifth|ninth|twelfth|hundred|thousand"
    r"|(?:m|b|tr)illion|minus|negative|half|dozen)(?:th)?\b"
)


def number_words(text: str, locale: Locale) -> list[NumberWord]:
    """Those of folded `text`, in order. Chinese numerals are read whatever the language."""
    languages = [] if locale.language == "en" and not _ENGLISH_CLUE.search(text) else [locale.language]
    if languages and locale.region:
        languages.append(f"{locale.language}_{locale.region}")
    if not text.isascii() and _HAN_NUMERAL.search(text):
        languages += ["zh", "zh_Hant", "ja"]
    return list(_vocabulary(*languages).find(text.replace("-", " "))) if languages else []


class _Vocabulary:
    def __init__(self, meanings: dict[str, Meaning]) -> None:
        self._meanings = meanings
        self._lengths: dict[str, list[int]] = {}  # By first letter, the longest first.
        for letter, length in sorted({(word[0], len(word)) for word in meanings}, reverse=True):
            self._lengths.setdefault(letter, []).append(length)

    def find(self, text: str) -> Iterator[NumberWord]:
        end = 0
        for start in (match.start() for match in _WORD_START.finditer(text)):
            is_inside_word = start > 0 and is_letter(text[start - 1]) and not is_unspaced(text[start - 1])
            if start >= end and (not is_inside_word or is_unspaced(text[start])):
                for word in self._compound(text, start):
                    end = word.end
                    yield word

    def _compound(self, text: str, start: int, room: int = 12) -> list[NumberWord]:
        """The words from `start` that run together to the end of a written word, as in "zweitausendfünf"."""
        for length in self._lengths.get(text[start], ()) if room else ():
            end = start + length
            if end > len(text) or not (meaning := self._meanings.get(text[start:end])):
                continue
            word = NumberWord(start, end, *meaning)
            if is_unspaced(text[start]) or not is_letter(text[end : end + 1]) or is_unspaced(text[end]):
                return [word]
            if self._may_go_on(text, end):
                rest = self._compound(text, end, room - 1)
                return [word, *rest] if rest else []
        return []

    def _may_go_on(self, text: str, start: int) -> bool:
        lengths = self._lengths.get(text[start], ())
        return any(text[start : start + length] in self._meanings for length in lengths)


@cache
def _vocabulary(*languages: str) -> _Vocabulary:
    meanings: dict[str, Meaning] = {}
    for language in reversed(languages):
        meanings |= _learnt(language) | _EVERYDAY.get(language, {})
    return _Vocabulary(meanings)


@cache
def _learnt(language: str) -> dict[str, Meaning]:
    from unicode_rbnf import FormatPurpose, RbnfEngine
    from unicode_rbnf.engine import RbnfError

    if language not in RbnfEngine.get_supported_languages():
        return {}
    engine = RbnfEngine.for_language(language)

    @cache
    def spell(number: float, purpose: FormatPurpose = FormatPurpose.CARDINAL) -> list[str]:
        """Each gender and case of it."""
        try:
            spellings = engine.format_number(number, purpose).text_by_ruleset.values()
        except (RbnfError, ValueError):  # Not every language has ordinals or decimals.
            return []
        words = {" ".join(fold(each).replace("-", " ").split()) for each in spellings}
        return sorted(
            (each for each in words if each and not re.search(r"\d", each)),
            key=lambda each: (-len(each), each),
        )

    meanings = {word: Meaning("count", number) for number in range(100) for word in spell(number)}
    _learn_scales(meanings, spell)
    _learn_joints(meanings, spell)
    for number in range(1, 100):
        for word in spell(number, FormatPurpose.ORDINAL):
            if not is_unspaced(word[0]):
                meanings.setdefault(word, Meaning("ordinal", number))
    return meanings


def _learn_scales(meanings: dict[str, Meaning], spell: Callable[[float], list[str]]) -> None:
    """What is left of "zwei Millionen" without its "zwei" is a scale. "doscientos" is kept whole."""
    for scale in _SCALES:
        smaller = tuple(word for word, meaning in meanings.items() if meaning.role == "scale")
        for times in range(1, 10):
            for word in spell(times * scale):
                if scale > 100 and word.endswith(smaller):  # "ten thousand"
                    continue
                rest = _between(word, spell(times), [""])
                if times == 1 or (rest and scale > 100):
                    meanings.setdefault(rest or word, Meaning("scale", scale))
                if scale == 100 or not rest:
                    meanings.setdefault(word, Meaning("count", times * scale))


def _learn_joints(meanings: dict[str, Meaning], spell: Callable[[float], list[str]]) -> None:
    """The words between and before the parts, and the forms that a hundred takes before another part."""
    joints: list[tuple[Role, float, list[str]]] = [
        ("minus", -5, [""]),
        ("point", 2.5, spell(2)),
        ("and", 205, spell(200)),
    ]
    for role, number, heads in joints:
        for word in spell(number):
            if (joint := _between(word, heads, spell(5))) and (
                role != "and" or not joint.isascii() or f" {joint} " in word
            ):
                meanings.setdefault(joint, Meaning(role))
    ands = [f" {word}" for word, meaning in meanings.items() if meaning.role == "and"]
    for hundreds in range(100, 1000, 100):
        for tail in (5, 8, 80):
            for word in spell(hundreds + tail):
                if head := _between(word, [""], spell(tail)):
                    meanings.setdefault(_between(head, [""], ands) or head, Meaning("count", hundreds))


def _between(word: str, heads: list[str], tails: list[str]) -> str:
    """What stands in `word` between one of `heads` and one of `tails`."""
    for head in heads:
        for tail in tails:
            if word.startswith(head) and word.endswith(tail):
                return word[len(head) : len(word) - len(tail)].strip()
    return ""
