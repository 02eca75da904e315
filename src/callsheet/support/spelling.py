"""Comparing how names are spelled, whatever their case and separators."""

import re
from itertools import accumulate
from typing import NamedTuple

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_WORD = re.compile(r"(?:[^\W_]|(?<=\d)[\W_](?=\d))+")  # light_1_2 is not light_12.
_NAMESPACE_END = re.compile(r"[./:]+|__+")
_MAX_NAMESPACES = 4


class Spelling(NamedTuple):
    """A name without its style: `setTimer` and `set-timer` both have the letters "settimer"."""

    letters: str
    word_starts: frozenset[int]

    @classmethod
    def of(cls, name: str) -> "Spelling":
        words = [word.casefold() for word in _WORD.findall(_CAMEL_HUMP.sub(" ", name))]
        return cls("".join(words), frozenset(accumulate(map(len, words[:-1]), initial=0)))


def without_namespaces(name: str) -> list[str]:
    """For `mcp__shop__refund`: `shop__refund` and `refund`."""
    ends = [found.end() for found in _NAMESPACE_END.finditer(name)]
    return [name[end:] for end in ends[-_MAX_NAMESPACES:]]


def first_difference(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (left, right) in pairs if left != right), min(len(one), len(other)))


def is_within_edits(one: str, other: str, edits: int) -> bool:
    """An edit inserts, deletes or replaces a letter, or swaps two neighbours. Keep `edits` small."""
    if one == other:
        return True
    if not edits or abs(len(one) - len(other)) > edits:
        return False
    same = first_difference(one, other)
    one, other = one[same:], other[same:]
    rests = [(one[1:], other[1:]), (one[1:], other), (one, other[1:])]
    if one[:2] == other[1::-1]:
        rests.append((one[2:], other[2:]))
    return any(is_within_edits(*rest, edits - 1) for rest in rests)
