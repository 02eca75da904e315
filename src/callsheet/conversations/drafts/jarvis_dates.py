"""Turns the dates that Jarvis's command-parsing script expected into keys that move with the day."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from callsheet.conversations.matchers import dates
from callsheet.model.case import Matcher
from callsheet.model.transcript import Clock

# Of zones that fit equally well, the earliest here is taken. The first is the script's own default.
_COMMON_ZONES = (
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles", "UTC"),
    *("Europe/Berlin", "Europe/London", "Asia/Kolkata", "Asia/Shanghai", "Asia/Tokyo", "Australia/Sydney"),
    *("Pacific/Auckland", "Pacific/Honolulu"),
)
_STEPS = ("this", "next", "last")
_RANGES = [f"{step}_{period}" for period in ("weekend", "week", "month", "year") for step in _STEPS]
_NEAR_DAYS = ("today", "tomorrow", "yesterday", "day_after_tomorrow", "day_before_yesterday")
_WEEKDAYS = [f"{step}_{day}" for step in _STEPS for day in dates.WEEKDAYS]


def likeliest_zone(values: Iterable[Any]) -> str:
    """The file names no zone, but gives a day as its local midnight, in UTC."""
    instants = Counter[datetime]()
    for value in values:
        for each in value if isinstance(value, list) else [value]:
            with suppress(TypeError, ValueError):
                if (moment := datetime.fromisoformat(each)).tzinfo and date.min.year < moment.year < 9999:
                    instants[moment.astimezone(UTC)] += 1

    def midnights(name: str) -> int:
        zone = ZoneInfo(name)
        return sum(count for at, count in instants.most_common(50) if at.astimezone(zone).time() == time())

    common = max(_COMMON_ZONES, key=midnights)
    if 2 * midnights(common) >= instants.total():
        return common
    return max([common, *sorted(available_timezones())], key=midnights)


def date_matcher(expected: Any, said: str, clock: Clock) -> Matcher | None:
    """The script compares whole local days. None if `expected` does not name any."""
    if not (named := dates.resolve_all(expected, clock)):
        return None
    if expected == ["today"]:  # Only written so may it be left out.
        return {"optional": {"date": "today"}}
    days = sorted({day for each in named for day in _days_of(each)})
    words = said.lower()
    for key in () if "tomorrow" in words and "week" not in words else _RANGES:
        span = _days_of(dates.resolve(key, clock))
        # A month or a year is given by its first and last day.
        if days == span or (len(span) > 7 and days == [span[0], span[-1]]):
            return {"date_in": key}
    keys = [_key_for(day, words, clock) for day in days]
    return {"date": keys if len(keys) > 1 else keys[0]}


def _days_of(named: dates.Named | None) -> list[date]:
    return [] if named is None else named.each() if isinstance(named, dates.Days) else [named.day]


def _key_for(day: date, words: str, clock: Clock) -> str:
    """The user's words choose among keys for one day: "on Saturday" is tomorrow on one day in seven."""
    near, weekday = (
        [key for key in keys if _days_of(dates.resolve(key, clock)) == [day]]
        for keys in (_NEAR_DAYS, _WEEKDAYS)
    )
    if weekday and weekday[0].partition("_")[2] in words:
        return weekday[0]
    ahead = (day - clock.now.date()).days
    return next(iter(near or ([f"in_{ahead}_days"] if ahead > 0 else weekday)), day.isoformat())
