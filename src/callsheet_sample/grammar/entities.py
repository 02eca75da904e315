"""Find numbers, durations, days, units and names in normalised text."""

import re
from collections.abc import Iterable
from datetime import date, timedelta

from callsheet_sample.tables import CITIES, TEAMS, UNIT_NAMES, UNITS, teams_called

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_DAYS_AHEAD = {
    "the day after tomorrow": 2,
    "the day before yesterday": -2,
    "tomorrow": 1,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "right now": 0,
}


def _any(words: Iterable[str]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


_NUMBER = r"\d+(?:\.\d+)?"
_FRACTIONS = {"half": 0.5, "quarter": 0.25}
_TIME_UNIT = _any(alias for alias, name in UNIT_NAMES.items() if UNITS[name].kind == "time")
_SPAN = (
    rf"(?P<count>{_NUMBER}|(?:an? )?(?:half|quarter)(?: of)?(?: an?)?|an?(?! second timer)) "
    rf"(?P<unit>{_TIME_UNIT})\b(?P<half> and a half)?"
)
_BARE_SPAN = re.sub(r"\?P<\w+>", "?:", _SPAN)
_DURATION = re.compile(rf"\b{_BARE_SPAN}(?: (?:and )?{_BARE_SPAN})*")
_DAY = re.compile(
    rf"\b(?:(?P<named>{_any(_DAYS_AHEAD)})"
    rf"|(?:(?P<which>this|next|last) )?(?P<weekday>{_any(WEEKDAYS)}|(?:the )?weekend)"
    r"|in (?P<ahead>\d{1,3}) days?|(?P<ago>\d{1,3}) days? ago"
    rf"|(?P<month>{_any(MONTHS)}) (?P<date>\d\d?)(?:st|nd|rd|th)?(?: (?P<year>\d{{4}}))?"
    r"|(?P<iso>\d{4}_\d\d_\d\d))(?: (?:morning|afternoon|evening|night))?\b"
)
_UNIT = re.compile(rf"\b(?:degrees? )?({_any(UNIT_NAMES)})\b")
_CITY = re.compile(rf"\b(?:{_any(city.lower() for city in CITIES)})\b")


def numbers(text: str) -> list[tuple[str, float]]:
    """Each number's words and value, in order. The other finders give the same pairs."""
    found = []
    for match in re.finditer(rf"\b(negative )?({_NUMBER})\b", text):
        value = float(match[2]) if "." in match[2] else int(match[2])
        found.append((match[0], -value if match[1] else value))
    return found


def durations(text: str) -> list[tuple[str, int]]:
    return [(match[0], _seconds(match[0])) for match in _DURATION.finditer(text)]


def _seconds(text: str) -> int:
    total = 0.0
    for span in re.finditer(_SPAN, text):
        fraction = next((value for word, value in _FRACTIONS.items() if word in span["count"]), 1)
        count = float(span["count"]) if span["count"][0].isdecimal() else fraction
        total += (count + (0.5 if span["half"] else 0)) * UNITS[UNIT_NAMES[span["unit"]]].scale
    return round(total)


def units(text: str) -> list[tuple[str, str]]:
    return [(match[0], UNIT_NAMES[match[1]]) for match in _UNIT.finditer(text)]


def days(text: str) -> list[tuple[str, str]]:
    """A day's value is its words, since its date depends on the clock: see `resolve_day`."""
    return [(match[0], match[0]) for match in _DAY.finditer(text)]


def resolve_day(words: str, today: date, *, past: bool) -> date | None:
    """The date that `words` name, if it exists. A bare "Friday" is the latest if `past`, else the next."""
    match = _DAY.fullmatch(words)
    if match is None:
        return None
    try:
        if match["iso"]:
            return date.fromisoformat(match["iso"].replace("_", "-"))
        if match["month"]:
            month = MONTHS.index(match["month"]) + 1
            return date(int(match["year"] or today.year), month, int(match["date"]))
        return today + timedelta(days=_days_ahead(match, today, past))
    except (ValueError, OverflowError):
        return None


def _days_ahead(match: re.Match[str], today: date, past: bool) -> int:
    if match["named"]:
        return _DAYS_AHEAD[match["named"]]
    if not match["weekday"]:
        return int(match["ahead"] or 0) - int(match["ago"] or 0)
    weekday = "saturday" if match["weekday"].endswith("weekend") else match["weekday"]
    ahead = (WEEKDAYS.index(weekday) - today.weekday()) % 7
    if match["which"] == "next":
        return ahead or 7
    return ahead - 7 if match["which"] == "last" or (past and ahead) else ahead


def known_city(text: str) -> str | None:
    match = _CITY.search(text)
    return match[0].title() if match else None


def known_team(text: str) -> str | None:
    """The full name of the team whose nickname is in `text`, or the nickname if two teams share it."""
    words = text.split()
    for team in TEAMS:
        nickname = team.split()[-1]
        if nickname.lower() in words:
            return pick_team(teams_called(nickname), text) or nickname
    return None


def pick_team(options: list[str], text: str) -> str | None:
    """The one option that `text` singles out by its name, place or sport."""
    words = set(text.split())
    shared = {team: len(words & {*team.lower().split(), TEAMS[team].sport}) for team in options}
    best = [team for team in options if shared[team] == max(shared.values())]
    return best[0] if len(best) == 1 else None


def items(text: str) -> list[str]:
    parts = (
        re.sub(r"^(?:(?:some|an?|the|more) )+", "", part.strip()) for part in re.split(r",|\band\b", text)
    )
    return [part for part in parts if part]
