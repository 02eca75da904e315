"""Reading numbers as decimals, whether they come as values or as digits inside text."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from callsheet.conversations.matchers.locales import Locale
from callsheet.conversations.matchers.words import fold, is_unspaced

_PLAIN = re.compile(r"[-+]?(?:\d++(?:\.\d*+)?|\.\d++)(?:e[-+]?\d{1,4})?")
_RUN = (
    r"(?=[-.\d])(?P<sign>(?<![\w%°)-])-[$€£¥₹]?|(?<=[^\x00-\u0dff])-)?"
    r"(?:(?P<hour>\d\d?):(?P<minutes>\d\d)(?P<seconds>:\d\d)?(?!\d)"
    r"|(?:(?P<whole>\d{1,9}) (?=\d[/⁄]\d\d?(?![\d/]))|(?=\d{1,9}⁄)"
    # A plain 4/5 may be a score or a date, and stays two numbers. The fractions of a kitchen do not.
    r"|(?<!/)(?=(?:1/2|[12]/3|[13]/4|[1357]/8)(?![\d/])))"
    r"(?P<over>\d{1,9})[/⁄](?P<under>[1-9]\d{0,8})"
    r"|(?P<digits>(?:(?<![\w.])\.)?(?:[1-9]\d?\d?(?:[GROUPING]\d{3}(?!\d))++|\d++)(?:[.,]\d++)*+))"
)
_RUNS = {False: re.compile(_RUN.replace("GROUPING", "'")), True: re.compile(_RUN.replace("GROUPING", "' "))}
_COMMA_GROUPS = re.compile(r"(?!0)\d{1,3}(?:,\d\d(?=,))*+(?:,\d{3})++(?:\.\d+)?")  # Also the Indian 1,00,000.
_DECIMAL_COMMA = re.compile(r"\d++,\d+|(?!0)\d{1,3}(?:\.\d{3})++(?:,\d+)?")


class Number(NamedTuple):
    """A number, a time of day or a code, and its place in a folded text."""

    start: int
    end: int
    value: Decimal | None  # None for a time such as 7:30.
    digits: str = ""  # Those of a whole number that has no sign, with any leading zeros.
    form: str = ""  # "7:30" or "3/4", however it was written.
    unit: str = ""
    is_spelled: bool = False
    is_doubtful: bool = False  # A word that may be no number here, as in "one moment".

    def is_met_by(self, other: "Number") -> bool:
        """Whether `other` is this number, perhaps in another spelling. A leading zero must be there too."""
        if self.unit != other.unit:
            return False
        # Nor does "five" stand for the 05 of a date.
        if _is_padded(self.digits) or (self.is_spelled and _is_padded(other.digits)):
            return self.digits == other.digits
        if ":" in self.form or (self.form and other.form):
            return self.form == other.form
        return self.value is not None and self.value == other.value


def _is_padded(digits: str) -> bool:
    return len(digits) > 1 and digits[0] == "0"


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def as_decimal(value: object) -> Decimal | None:
    """The value of a number, or of text that is nothing but a number."""
    if isinstance(value, str):
        text = fold(value)
        return Decimal(text) if _PLAIN.fullmatch(text) else None
    if isinstance(value, float):
        number = Decimal(repr(value))
        return number if number.is_finite() else None
    return Decimal(value) if isinstance(value, int) and not isinstance(value, bool) else None


def numbers_in_digits(text: str, locale: Locale) -> Iterator[Number]:
    """Each number that folded `text` writes in digits: 5280 for "5,280", and neither 5 nor 280."""
    for run in _RUNS[locale.has_decimal_comma].finditer(text):
        start, end = run.span()
        before = text[start - 1] if start else " "
        is_attached = before.isalpha() and not is_unspaced(before)
        if run["hour"] and (not is_attached or before == "t"):  # The T of an ISO date.
            seconds = (run["seconds"] or "").removesuffix(":00")
            form = f"{int(run['hour'])}:{run['minutes']}{seconds}"
            hour = Decimal(run["hour"]) if run["minutes"] + seconds == "00" else None  # 7:00 is 7.
            yield Number(run.start("hour"), end, hour, form=form)
        elif is_attached:  # Part of a name, such as "mp3".
            continue
        elif run["over"]:
            size = Decimal(run["whole"] or 0) + Decimal(run["over"]) / Decimal(run["under"])
            form = "" if run["whole"] or run["sign"] else f"{run['over']}/{run['under']}"
            yield Number(start, end, -size if run["sign"] else size, form=form)
        else:
            yield from _decimals(run, locale)


def _decimals(run: re.Match[str], locale: Locale) -> Iterator[Number]:
    start, sign = run.start(), "-" if run["sign"] else ""
    if plain := _without_grouping(run["digits"], locale):
        yield _decimal(start, run.end(), sign + plain)
        return
    end = run.start("digits") - 1
    for part in run["digits"].split(","):  # A list, "1,2,3", but not "1.2.3".
        end += len(part) + 1
        if _PLAIN.fullmatch(part):
            yield _decimal(start, end, sign + part)
        start, sign = end + 1, ""


def _decimal(start: int, end: int, written: str) -> Number:
    return Number(start, end, Decimal(written), written if written.isdigit() else "")


def _without_grouping(written: str, locale: Locale) -> str | None:
    if written.isdigit():
        return written
    written = written.replace("'", "").replace(" ", "")
    as_in_english = written.replace(",", "") if _COMMA_GROUPS.fullmatch(written) else None
    if _PLAIN.fullmatch(written):
        as_in_english = written
    if _DECIMAL_COMMA.fullmatch(written) and (locale.has_decimal_comma or not as_in_english):
        return written.replace(".", "").replace(",", ".")
    return as_in_english
