"""Testing whether two texts are similar: most content words, and all negations and numbers, agree."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from callsheet.conversations.matchers.numbers import numbers_in
from callsheet.conversations.matchers.words import fold, is_mark, is_unspaced

SHARE_PERCENT = 60

_FILLER = frozenset(
    re.findall(
        r"\w+",
        """a an the this that these those some any of to in at by for from with about as into and or but so if
        is are was were be been being am do does did has have had will would shall should can could may might
        i me my you your he him his she her it its we us our they them their there s d ll m re ve
        what which who whom whose when where why how please""",
    )
)
_NEGATIONS = frozenset(
    re.findall(
        r"\S+",
        """not no never none nothing nobody neither nor without nicht kein keine keinen nie ohne
        pas jamais sans non nunca sin não sem niet geen не нет ни 不 没 沒 未 ない ませ 안 못""",
    )
)
_NUMBER_WORDS = frozenset(
    re.findall(
        r"\w+",
        """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
        sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
        hundred thousand million""",
    )
)
_CONTRACTED_NOT = re.compile(r"\b(?:cannot|can't|won't|shan't)\b|n't\b")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|(?<!s)s|e)$")
_CLAUSE_END = re.compile(r"[,.;:!?。、\n]")
_CLOCK_TIME = re.compile(r"(?<!\d)\d\d?:(?!00)\d\d(?!\d)")


def has_content(expected: str) -> bool:
    text = fold(expected)
    return any(_words(text)) or any(map(str.isdigit, text))


def is_similar(expected: str, actual: str) -> bool:
    expected, actual = fold(expected), fold(actual)
    wanted, found = set(_words(expected)), set(_words(actual))
    content = wanted - _NEGATIONS
    return (
        100 * len(content & found) >= SHARE_PERCENT * len(content)
        and wanted & (_NEGATIONS | _NUMBER_WORDS) <= found
        and _numbers(expected) <= _numbers(actual)
        and (bool(wanted & _NEGATIONS) or not _negates(actual, content))
    )


def _numbers(text: str) -> set[object]:
    return {*numbers_in(text), *(time.lstrip("0") for time in _CLOCK_TIME.findall(text))}


def _negates(text: str, content: set[str]) -> bool:
    """ "The door is not locked" has every word of "the door is locked", and must not pass for it."""
    return any(
        word in _NEGATIONS and following in content
        for clause in _CLAUSE_END.split(text)
        for word, following in pairwise(_words(clause))
    )


def _words(text: str) -> Iterator[str]:
    """Stems, less filler. A script without spaces gives its pairs of characters instead."""
    for script, characters in groupby(_CONTRACTED_NOT.sub(" not", text), _script):
        run = "".join(characters)
        if script == "unspaced":
            for index, character in enumerate(run):
                if character in _NEGATIONS or len(run) == 1:
                    yield character
                elif index + 1 < len(run):
                    yield run[index : index + 2]
        elif script and run not in _FILLER:
            yield run if run in _NEGATIONS or run in _NUMBER_WORDS else _ENDING.sub("", run)


def _script(character: str) -> str | None:
    if not (character.isalpha() or is_mark(character)):
        return None
    return "unspaced" if is_unspaced(character) else "spaced"
