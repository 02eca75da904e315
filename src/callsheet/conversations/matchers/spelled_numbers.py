"""Adding number words up to numbers: "minus two hundred and five", "2.5 million", "三万五千"."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from callsheet.conversations.matchers.locales import Locale
from callsheet.conversations.matchers.number_words import NumberWord, Role, number_words
from callsheet.conversations.matchers.numbers import Number
from callsheet.conversations.matchers.units import MONTH_AFTER, MONTH_BEFORE, ORDINAL, has_unit, precedes
from callsheet.conversations.matchers.words import is_letter, is_unspaced

_LARGEST = 10**15
_MOST_DECIMALS = 20
# The "minus" of "at least" and "more or less" is no sign, nor is the "cent" of "per cent" a hundred.
_NO_SIGN_AFTER = re.compile(r"\b(?:al|au|du|ao|pelo|lo|o|ou|or|heures?) $")
_NO_HUNDRED_AFTER = re.compile(r"\b(?:pour|per|por) $")
_NO_POINT_AFTER = re.compile(r"\b(?:this|that|the|some|which|what|any|bullet|a) $")
# "Thirty second timer" is no 32nd timer.
_SECOND_AS_UNIT = re.compile(r"(?<=[ -]second) (?!of\b)[^\W\d]")
_SECOND_AFTER_DIGITS = re.compile(r"(?<=\d-)second\b")
_HOMONYMS = ("oh", "sei", "neuf", "ciento")  # Also an exclamation, "you are", "new" and "per cent".
_ANSWER_END = re.compile(r"\W*+$")


class _Piece(NamedTuple):
    start: int
    end: int
    role: Role
    value: Decimal
    written: Number | None = None  # Where it is in digits.


class _Term(NamedTuple):
    """One of the amounts that add up to a number."""

    value: Decimal
    room: int  # What follows must be smaller: 100 after "two hundred", and 0 after "five".
    first: int  # The index of its first piece.


def with_number_words(text: str, in_digits: list[Number], locale: Locale) -> list[Number]:
    """All the numbers of folded `text` in order, given those that it writes in digits."""
    words = [
        _piece(text, word)
        for word in number_words(text, locale)
        if not _SECOND_AFTER_DIGITS.match(text, word.start)
    ]
    if not words:
        return in_digits
    written = [_Piece(each.start, each.end, "digits", each.value or Decimal(0), each) for each in in_digits]
    return list(_Parser(text, sorted(words + written, key=lambda piece: piece.start)).numbers())


def _piece(text: str, word: NumberWord) -> _Piece:
    if word.role == "ordinal" and _SECOND_AS_UNIT.match(text, word.end) and word.value > 2:
        return _Piece(word.start, word.end - len(" second"), "count", Decimal(word.value - 2))
    return _Piece(word.start, word.end, word.role, Decimal(word.value))


class _Parser:
    def __init__(self, text: str, pieces: list[_Piece]) -> None:
        self._text, self._pieces = text, pieces

    def numbers(self) -> Iterator[Number]:
        index = 0
        while index < len(self._pieces):
            first = index + self._is_sign(index)
            value, after = self._sum(first)
            piece = self._pieces[index]
            if after > index + 1 and after > first:
                yield self._number(index, after, -value if first > index else value)
            elif piece.written:
                yield piece.written
            elif piece.role == "ordinal":
                yield self._ordinal(piece)
            elif after > first:
                yield self._number(index, after, value)
            index = max(after, index + 1)

    def _gap(self, index: int) -> str | None:
        """The text between a piece and the one before it, if it is short."""
        if not 0 < index < len(self._pieces):
            return None
        start, end = self._pieces[index - 1].end, self._pieces[index].start
        return self._text[start:end] if end - start <= 2 else None

    def _follows(self, index: int, *roles: Role) -> bool:
        return self._gap(index) in ("", " ", "-") and self._pieces[index].role in roles

    def _is_sign(self, index: int) -> bool:
        piece = self._pieces[index]
        if piece.role != "minus" or self._gap(index + 1) not in ("", " ", " $", " €", " £"):
            return False
        subtracts = self._gap(index) == " " and self._pieces[index - 1].role in ("count", "scale", "digits")
        return not subtracts and not precedes(_NO_SIGN_AFTER, self._text, piece.start)

    def _sum(self, first: int) -> tuple[Decimal, int]:
        """The longest number that starts at a piece, and the index after its last piece."""
        terms: list[_Term] = []
        index = first
        while index < len(self._pieces) and (after := self._take(terms, index)) != index:
            if after < index:
                return sum((term.value for term in terms), Decimal(0)), after
            index = after
        return sum((term.value for term in terms), Decimal(0)), index

    def _take(self, terms: list[_Term], index: int) -> int:
        """Add the piece to `terms` if it belongs there, and return the index of the next one to read."""
        piece = self._pieces[index]
        if terms and not self._is_joined(terms[-1], index):
            return index
        if piece.role == "scale":
            return self._multiply(terms, index)
        if piece.role == "point":
            return self._add_decimals(terms, index)
        if piece.role == "half" and terms:
            last = terms.pop()
            terms.append(_Term(last.value + Decimal(last.room or 1) / 2, 0, last.first))
            return index + 1
        is_joint = bool(terms) and (piece.role == "and" or (piece.value == 0 and self._gap(index) == ""))
        if is_joint and not self._follows(index + 1, "count", "scale"):
            return index
        if is_joint and self._pieces[index + 1].role == "scale":
            return index + (self._pieces[index + 1].value < terms[-1].room)
        return self._add(terms, index, index + is_joint)

    def _is_joined(self, last: _Term, index: int) -> bool:
        gap, piece = self._gap(index), self._pieces[index]
        if piece.written:  # As in 3万5000.
            return gap == ""
        return gap in ("", " ", "-") or (
            gap == ", " and piece.role == "count" and 100 <= piece.value < last.room
        )

    def _add(self, terms: list[_Term], index: int, at: int) -> int:
        piece = self._pieces[at]
        if piece.role not in ("count", "digits") or (piece.written and ":" in piece.written.form):
            return index
        if not -_LARGEST < piece.value < _LARGEST or (terms and not 1 <= piece.value < terms[-1].room):
            return index
        room = 10 ** piece.value.adjusted() if piece.role == "count" and piece.value >= 100 else 0
        terms.append(_Term(piece.value, room, index))
        return at + 1

    def _multiply(self, terms: list[_Term], index: int) -> int:
        scale = self._pieces[index].value
        kept = [term for term in terms if term.value >= scale]
        smaller = terms[len(kept) :]
        product = scale * (sum(term.value for term in smaller) if smaller else 1)
        first = smaller[0].first if smaller else index
        terms[:] = kept
        if kept and product >= kept[-1].room:  # "One thousand and two thousand": the "two" starts anew.
            return first
        terms.append(_Term(product, int(scale), first))
        return index + 1

    def _add_decimals(self, terms: list[_Term], index: int) -> int:
        point = self._pieces[index]
        if terms and self._pieces[index - 1].written:  # 3点30分 is a time of day.
            return index
        is_english = self._text.startswith("point", point.start)
        if not terms and (not is_english or precedes(_NO_POINT_AFTER, self._text, point.start)):
            return index
        digits, after = "", index + 1
        while self._follows(after, "count") and len(digits) < _MOST_DECIMALS:
            value = self._pieces[after].value
            if value % 1 or (value > 9 and (digits or is_unspaced(self._text[point.start]))):
                break
            digits, after = f"{digits}{value}", after + 1
        if not digits:
            return index
        whole = sum((term.value for term in terms), Decimal(0))
        terms[:] = [_Term(whole + Decimal(f"0.{digits}"), 0, terms[0].first if terms else index)]
        return after

    def _number(self, first: int, after: int, value: Decimal) -> Number:
        start, end = self._pieces[first].start, self._pieces[after - 1].end
        digits = str(int(value)) if value >= 0 and value == int(value) else ""
        is_doubtful = self._may_be_a_word(first, after, value) and not self._is_shown_to_count(start, end)
        return Number(start, end, value, digits, is_spelled=True, is_doubtful=is_doubtful)

    def _may_be_a_word(self, first: int, after: int, value: Decimal) -> bool:
        text, start, end = self._text, self._pieces[first].start, self._pieces[after - 1].end
        if after == first + 1:
            is_article = 0 < value <= 1
            is_bare_scale = self._pieces[first].role == "scale"
            if is_article or is_bare_scale or text[start:end] in _HOMONYMS:
                return True
        if self._pieces[first].written or not is_unspaced(text[start]):
            return False
        # Without spaces, a numeral may open a longer word: the 三 of 三明治, a sandwich.
        if "\u3005" <= text[start] <= "\u9fff":
            return end - start == 1 and is_letter(text[end : end + 1])
        return end - start == 1 or is_letter(text[end : end + 1])

    def _is_shown_to_count(self, start: int, end: int) -> bool:
        text = self._text
        if precedes(_NO_HUNDRED_AFTER, text, start) and text.startswith(("cent", "cien"), start):
            return False
        is_whole_answer = (
            start < 3 and not any(map(str.isalnum, text[:start])) and _ANSWER_END.match(text, end)
        )
        return has_unit(text, start, end) or (bool(is_whole_answer) and text[start:end] != "oh")

    def _ordinal(self, piece: _Piece) -> Number:
        is_date = precedes(MONTH_BEFORE, self._text, piece.start) or MONTH_AFTER.match(self._text, piece.end)
        return Number(piece.start, piece.end, piece.value, unit="" if is_date else ORDINAL, is_spelled=True)
