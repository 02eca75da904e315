"""Reading numbers as decimals, whether they come as values or inside text."""

import re
from collections.abc import Iterator
from decimal import Decimal

from callsheet.conversations.matchers.words import fold, is_unspaced

_PLAIN = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,4})?")
_RUN = re.compile(
    r"(?P<sign>(?<![\w%°)-])-[$€£¥]?|(?<=[^\x00-\u0dff])-)?"
    r"(?:(?P<hour>\d\d?):(?P<minutes>\d\d(?::\d\d)?)(?!\d)"
    r"|(?:(?P<whole>\d{1,9}) (?=\d[/⁄]\d\d?(?![\d/]))|(?=\d{1,9}⁄))"
    r"(?P<over>\d{1,9})[/⁄](?P<under>[1-9]\d{0,8})"
    r"|(?P<digits>(?:(?<![\w.])\.)?\d+(?:[.,]\d+)*))"
)
_COMMA_GROUPS = re.compile(r"(?!0)\d{1,3}(?:,\d\d)*(?:,\d{3})+(?:\.\d+)?")  # Also the Indian 1,00,000.
_DECIMAL_COMMA = re.compile(r"\d+,\d+|\d{1,3}(?:\.\d{3})+(?:,\d+)?")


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


def numbers_in(text: str) -> Iterator[Decimal]:
    """Each whole number that folded `text` states: 5280 for "5,280", and neither 5 nor 280."""
    for run in _RUN.finditer(text):
        before = text[run.start() - 1] if run.start() else " "
        is_attached = before.isalpha() and not is_unspaced(before)
        if is_attached and not run["sign"]:  # Part of a name, such as "mp3".
            continue
        if run["hour"]:
            if not run["minutes"].strip("0:"):  # 7:00 is 7, and 7:30 is not.
                yield Decimal(run["hour"])
            continue
        sign = "-" if run["sign"] and not is_attached else ""
        if run["over"]:  # 5½ or 5 1/2. A plain 4/5 may be a score or a date, and stays two numbers.
            size = Decimal(run["whole"] or 0) + Decimal(run["over"]) / Decimal(run["under"])
            yield -size if sign else size
            continue
        for digits in _readings(run["digits"]):
            yield Decimal(sign + digits)
            sign = ""


def _readings(run: str) -> list[str]:
    if _PLAIN.fullmatch(run):
        return [run]
    if _COMMA_GROUPS.fullmatch(run):
        return [run.replace(",", "")]
    if _DECIMAL_COMMA.fullmatch(run):
        return [run.replace(".", "").replace(",", ".")]
    return [part for part in run.split(",") if _PLAIN.fullmatch(part)]  # A list, "1,2,3", but not "1.2.3".
