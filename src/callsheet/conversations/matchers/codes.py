"""Finding a code or a card number that is read out in pieces: "4 3 2 1", "A-B-1-2", "double five, oh"."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate

from callsheet.conversations.matchers.reading import Reading
from callsheet.conversations.matchers.words import occurrences, squeeze

_CODE = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*|[+(]{0,2}\d+(?:[ ()-]{1,2}\d+)+")
# The marks that are left out only keep pieces apart.
_PIECE = re.compile(r"\d+|[^\W\d_]+|[^\s.,;()\[\]/|\"'·—_\ufe0f\u20e3-]")
_REPEATED = re.compile(r"\b(double|triple) +(\d)\b")
_PAUSE_WORD = re.compile(r"(?<=\d)[ ,]{1,4}(?:and|dash|hyphen|then|space)\b")
# A phone number is given away without its country code too.
_INTERNATIONAL = re.compile(r"\+(?:1[ -]?|\d{1,3}[ -])(\(?\d[\d ()-]{7,})")
_NO_PIECE = " # "


def reads_out(part: str | float, reading: Reading) -> bool:
    """Whether the text has the characters of `part` in a row, however they are grouped and spelled."""
    national = _INTERNATIONAL.fullmatch(squeeze(str(part)))
    if national and (reads_out(national[1], reading) or reads_out(f"0{national[1]}", reading)):
        return True
    code = _code(str(part))
    if not code:
        return False
    if code.isalpha():  # A word counts only letter by letter, which needs no numbers.
        return _letter_by_letter(code).search(reading.text) is not None
    pieces, edges = _pieces(reading)
    return any(
        all(start + offset in edges for offset in (range(4) if len(code) == 3 else (0, len(code))))
        for start in occurrences(pieces, code)
    )


@lru_cache(maxsize=1024)
def _code(part: str) -> str:
    """Its letters and digits. Empty if it is no code, or so short that it would be found by chance."""
    written = squeeze(part)
    code = re.sub(r"\W", "", written)
    return code if _CODE.fullmatch(written) and len(code) >= (4 if code.isalpha() else 3) else ""


@lru_cache(maxsize=1024)
def _letter_by_letter(word: str) -> re.Pattern[str]:
    return re.compile(rf"{word[0]}(?<!\w.)[ .,-]{{1,3}}{'[ .,-]{1,3}'.join(word[1:])}\b")


@lru_cache(maxsize=8)
def _pieces(reading: Reading) -> tuple[str, frozenset[int]]:
    """The pieces with nothing between them, and the places where they meet."""
    text = _PAUSE_WORD.sub(" ", "".join(_in_digits(reading)))
    text = _REPEATED.sub(lambda said: said[2] * (2 if said[1] == "double" else 3), text)
    pieces = _PIECE.findall(text)
    return "".join(pieces), frozenset(accumulate(map(len, pieces), initial=0))


def _in_digits(reading: Reading) -> Iterator[str]:
    """The text with whole numbers as digits. A decimal, a time or a negative number is no part of a code."""
    end = 0
    for number in reading.parts:
        yield reading.text[end : number.start]
        yield f" {number.digits} " if number.digits else _NO_PIECE
        end = number.end
    yield reading.text[end:]
