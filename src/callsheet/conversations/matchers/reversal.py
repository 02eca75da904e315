"""Writing the opposite of a sentence or a word, to try a check on."""

import re
from collections.abc import Iterator
from itertools import islice

from callsheet.conversations.matchers.antonyms import antonyms
from callsheet.conversations.matchers.words import is_unspaced

_MOST_SWAPS = 3
_STATEMENT = re.compile(r"(?:[^.!?。！？\n]|\.(?=\w))++")
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")
# Swapped, these would as often give nonsense: "off Monday", "stop by", "Timer cancelled for 5 minutes".
_LEFT_ALONE = frozenset(
    ("set", "an", "aus", "no", "more", "first", "last", "next", "close", "free", "placed", "wrong")
)
_NEGATION = re.compile(r"\b(?:not|no(?= \w)|never|cannot|unable)\b|n['’]t\b", re.IGNORECASE)
_PARTICLE_VERB = re.compile(r"\b(?:turn|switch|power|volume)", re.IGNORECASE)
_PARTICLE_END = re.compile(r"[\W_]*+(?:$|(?:now|again|and)\b)", re.IGNORECASE)
_PARTICIPLE = r"(?!called|named)(?:[a-z]{2,}(?<!e)ed|set|sent|done|paid|made|found|put|sold|bought)\b"
# The first that fits takes a negation out, or puts one in.
_NEGATING = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"\b(can)(?:not|['’]t)\b", r"\1"),
        (r"\b(w)on['’]t\b", r"\1ill"),
        (r"n['’]t\b| not\b(?! only)(?: yet)?| never\b", ""),
        (r"\bun(able)\b", r"\1"),
        (r"\bno (?!problem|worries|longer)(?=\w)", ""),
        (r"\b(is|are|was|were|i am|will|can)\b(?! no\b)", r"\1 not"),
        (r"(['’](?:m|re|ve|ll)|\b(?:it|that|there)['’]s)\b(?! no\b)", r"\1 not"),
        (rf"\b(has|have)(?= (?:been\b|{_PARTICIPLE}))", r"\1 not"),
        (rf"\b(i|we)(?= \W*{_PARTICIPLE})", r"\1 have not"),
        (rf"\b(?={_PARTICIPLE})", "not "),
        ("ました", "ませんでした"),
        ("已经?", "未"),
    )
]


def opposites(text: str) -> list[str]:
    """`text` with one word turned into its opposite, or with one negation more or fewer.

    The most natural comes first. Questions are left as they are, and the list is empty where none is known.
    """
    statements = [each.span() for each in _STATEMENT.finditer(text[:2000]) if not _asks(text, each.end())]
    swaps = (each for start, end in statements for each in _swapped(text, start, end))
    negated = (each for start, end in statements for each in _negated(text, start, end))
    return list(dict.fromkeys([*islice(swaps, _MOST_SWAPS), *islice(negated, 1)]))


def _asks(text: str, end: int) -> bool:
    return text.startswith(("?", "？"), end)


def _swapped(text: str, start: int, end: int) -> Iterator[str]:
    if _NEGATION.search(text, start, end):  # "Not allowed" is not the opposite of "not forbidden".
        return
    table = antonyms()
    for match in _WORD.finditer(text, start, end):
        word = match[0].lower()
        if not word.isascii() and any(map(is_unspaced, word)):
            if inside := next((each for each in table if is_unspaced(each[0]) and each in word), None):
                yield (
                    text[: match.start()]
                    + match[0].replace(inside, table[inside][0], 1)
                    + text[match.end() :]
                )
        elif word in table and word not in _LEFT_ALONE and _is_state(text, match, start, end):
            other = table[word][0]
            yield (
                text[: match.start()]
                + (other.capitalize() if match[0][0].isupper() else other)
                + text[match.end() :]
            )


def _is_state(text: str, word: re.Match[str], start: int, end: int) -> bool:
    """Whether "on", say, tells a state, as in "the lamp is on" but not "on Monday"."""
    if word[0].lower() not in ("on", "off", "up", "down"):
        return True
    return bool(
        _PARTICLE_VERB.search(text, start, word.start()) or _PARTICLE_END.match(text, word.end(), end)
    )


def _negated(text: str, start: int, end: int) -> Iterator[str]:
    for pattern, replacement in _NEGATING:
        changed, count = pattern.subn(replacement, text[start:end], count=1)
        if count:
            yield text[:start] + changed + text[end:]
            return
