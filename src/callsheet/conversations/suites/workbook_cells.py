"""Turning a workbook's cell into text. A time or a code is read as its format shows it."""

import re
from datetime import date, datetime, time, timedelta
from typing import Any, Self

_FORMAT_TOKEN = re.compile(r'"[^"]*"|\\.|_.|\[[^\]]*\]|am/pm|a/p|h+|m+|s+|.', re.IGNORECASE)
_PADDED_DIGITS = re.compile(r"00[0\\ -]*0")
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1}


class Cell(str):
    """A cell's text, with what only a workbook knows of it."""

    iso: str | None = None  # Of a time that is shown in another way.
    is_yearless_date: bool = False  # What a spreadsheet makes of a typed 4-2 or 1/2.
    is_from_above: bool = False  # It is merged with a cell of an earlier row.
    width: int = 1  # The columns that it is merged across.

    @classmethod
    def of(cls, text: str, **facts: Any) -> Self:
        cell = cls(text)
        vars(cell).update(getattr(text, "__dict__", {}), **facts)
        return cell


def cell_text(value: object, number_format: str | None) -> str:
    shown_as = (number_format or "").partition(";")[0]
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, time):
        iso = value.isoformat("auto" if value.second else "minutes")
        return _time(value.hour * 3600 + value.minute * 60 + value.second, shown_as, iso)
    if isinstance(value, timedelta):
        return _time(round(value.total_seconds()), shown_as, str(value))
    if isinstance(value, date):  # How a date is shown depends on the reader's country.
        return (
            value.isoformat()
            if "y" in shown_as.lower()
            else Cell.of(value.isoformat(), is_yearless_date=True)
        )
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return _number(value, shown_as)
    return "" if value is None else str(value).strip()


def _number(value: float, shown_as: str) -> str:
    if "%" in shown_as:
        return f"{value * 100:.15g}%"
    if value % 1:
        return f"{value:.15g}"
    digits, places = str(int(value)), shown_as.count("0")
    if value < 0 or len(digits) > places or not _PADDED_DIGITS.fullmatch(shown_as):
        return digits
    padded = iter(digits.zfill(places))
    return "".join(next(padded) if each == "0" else each for each in shown_as.replace("\\", ""))


def _time(seconds: int, shown_as: str, iso: str) -> str:
    tokens = _FORMAT_TOKEN.findall(shown_as)
    if seconds < 0 or any(token.lower() in ("y", "d", "0") for token in tokens):
        return iso
    has_half_days = any(token.lower() in ("am/pm", "a/p") for token in tokens)
    shown = "".join(_time_part(token, seconds, has_half_days=has_half_days) for token in tokens).strip()
    return Cell.of(shown, iso=iso) if shown and shown != iso else iso


def _time_part(token: str, seconds: int, *, has_half_days: bool) -> str:
    code = token.lower()
    if code in ("am/pm", "a/p"):
        return token.upper().split("/")[seconds // 3600 % 24 >= 12]
    if unit := re.fullmatch(r"(\[?)(h+|m+|s+)\]?", code):
        is_total, letters = unit.groups()
        amount = seconds // _SECONDS_IN[letters[0]]
        if not is_total:
            amount = amount % 60 if letters[0] != "h" else amount % 12 or 12 if has_half_days else amount % 24
        return str(amount).zfill(min(len(letters), 2))
    return "" if code[0] in "[_" else token.strip('"').removeprefix("\\")
