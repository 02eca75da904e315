"""Resolving and comparing dates, written by name (`tomorrow`, `in_20_minutes`) or in ISO 8601.

Days are counted on the local calendar and durations in UTC, so both stay right across a change of clocks.
"""

import re
from calendar import monthrange
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple, TypeAlias
from zoneinfo import ZoneInfo

from callsheet.conversations.matchers.errors import MatcherError
from callsheet.model.transcript import Clock
from callsheet.support.text import nearest

TOLERANCE = timedelta(minutes=2)
_TICK = timedelta(microseconds=1)
WEEKDAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")

_DAY_OFFSETS = {
    "day_before_yesterday": -2,
    "yesterday": -1,
    "today": 0,
    "tomorrow": 1,
    "day_after_tomorrow": 2,
}
_STEPS = {"last": -1, "this": 0, "next": 1}
_PERIODS = ("weekend", "week", "month", "year", *WEEKDAYS)
_HOURS = {"morning": 7, "afternoon": 14, "evening": 19, "night": 20, "noon": 12, "midnight": 0}
_HOURS |= {"breakfast": 8, "lunch": 12, "dinner": 18}
_WINDOWS = {"morning": (5, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (18, 30)}
_NIGHTS = {"tonight": ("today", 20), "last_night": ("yesterday", 19)}
KEYS = (
    *_DAY_OFFSETS,
    *(f"{step}_{period}" for step in _STEPS for period in _PERIODS),
    *_NIGHTS,
    *(f"{day}_{part}" for day in ("this", "tomorrow", "yesterday") for part in _WINDOWS),
)

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?P<time>[T ]\d\d:\d\d.*)?")
_DURATION = re.compile(r"in(?:_(\d{1,6})_days?)?(?:_(\d{1,6})_hours?)?(?:_(\d{1,6})_minutes?)?(?<!^in)")
_TIME = (
    rf"(?:(?:at_|during_)?(?P<part>{'|'.join(_HOURS)})"
    r"|at_(?P<hour>\d\d?)(?:_(?P<minute>\d\d))?_?(?P<half>am|pm)?)"
)
_TIME_KEY = re.compile(rf"(?:(?P<day>[\w-]+?)_)??{_TIME}")
_MAX_KEY_LENGTH = 80


class Days(NamedTuple):
    first: date
    last: date

    def each(self) -> list[date]:
        return [self.first + timedelta(offset) for offset in range((self.last - self.first).days + 1)]


class Instant(NamedTuple):
    at: datetime  # In UTC.
    day: date  # Local.
    slack: timedelta = timedelta(seconds=1)
    window: tuple[datetime, datetime] | None = None  # The whole of "morning", for `date_in`.
    after: datetime | None = None  # "In a minute" is never in the past, whatever the slack.

    @property
    def span(self) -> tuple[datetime, datetime]:
        """The first and last moment that pass for it."""
        first = self.at - self.slack
        return max(first, self.after + _TICK) if self.after else first, self.at + self.slack


Named: TypeAlias = Days | Instant


def resolve(name: object, clock: Clock) -> Named | None:
    """What a key or an ISO date names, or None when it is neither."""
    if not isinstance(name, str) or len(name) > _MAX_KEY_LENGTH:
        return None
    now = clock.now.astimezone(ZoneInfo(clock.timezone))
    try:
        if iso := _ISO.fullmatch(name.strip().upper()):
            written = datetime.fromisoformat(iso[0])
            if not iso["time"]:
                return Days(written.date(), written.date())
            return _instant(written if written.tzinfo else written.replace(tzinfo=now.tzinfo), now)
        key = _key(name)
        return _days(key, now.date()) or _after_duration(key, now) or _time_of_day(key, now)
    except (ValueError, OverflowError):
        return None


def _key(name: str) -> str:
    return re.sub(r"[\s:]+", "_", name.strip().lower())


def _instant(moment: datetime, now: datetime) -> Instant:
    return Instant(moment.astimezone(UTC), moment.astimezone(now.tzinfo).date())


def _days(key: str, today: date) -> Days | None:
    if _ISO.fullmatch(key):
        return Days(date.fromisoformat(key), date.fromisoformat(key))
    if key in _DAY_OFFSETS:
        day = today + timedelta(_DAY_OFFSETS[key])
        return Days(day, day)
    which, _, period = key.partition("_")
    if which not in _STEPS or period not in _PERIODS:
        return None
    step = _STEPS[which]
    if period == "year":
        return Days(date(today.year + step, 1, 1), date(today.year + step, 12, 31))
    if period == "month":
        year, month = divmod(today.year * 12 + today.month - 1 + step, 12)
        return Days(date(year, month + 1, 1), date(year, month + 1, monthrange(year, month + 1)[1]))
    if period == "weekend":
        saturday = today + timedelta(5 - today.weekday(), weeks=step)
        return Days(saturday, saturday + timedelta(1))
    sunday = today + timedelta(-(today.isoweekday() % 7), weeks=step)
    if period == "week":
        return Days(sunday, sunday + timedelta(6))
    day = sunday + timedelta(WEEKDAYS.index(period))
    return Days(day, day)


def _after_duration(key: str, now: datetime) -> Named | None:
    if not (match := _DURATION.fullmatch(key)):
        return None
    days, hours, minutes = match.groups()
    start = now + timedelta(int(days)) if days else now
    if hours is None and minutes is None:
        return Days(start.date(), start.date())
    moment = start.astimezone(UTC) + timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    return _instant(moment, now)._replace(
        slack=TOLERANCE, after=now.astimezone(UTC) if moment > now else None
    )


def _time_of_day(key: str, now: datetime) -> Instant | None:
    if key in _NIGHTS:
        (day_key, hour), minute, part = _NIGHTS[key], 0, "night"
    elif match := _TIME_KEY.fullmatch(key):
        day_key, part, minute = match["day"], match["part"], int(match["minute"] or 0)
        hour = _HOURS[part] if part else _hour(int(match["hour"]), match["half"])
    else:
        return None
    day_key = "today" if day_key in (None, "this") else day_key
    days = _days(day_key, now.date()) or _after_duration(day_key, now)
    if days is None and isinstance(stretch := _time_of_day(day_key, now), Instant):  # "tonight_at_11pm"
        return None if part in _WINDOWS else _time_within(stretch, time(hour, minute), now)
    if not isinstance(days, Days) or days.first != days.last:
        return None
    instant = _instant(datetime.combine(days.first, time(hour, minute), now.tzinfo), now)
    if part not in _WINDOWS:
        return instant
    midnight = datetime.combine(days.first, time(), now.tzinfo)
    start, end = ((midnight + timedelta(hours=hours)).astimezone(UTC) for hours in _WINDOWS[part])
    return instant._replace(window=(start, end - _TICK))


def _time_within(stretch: Instant, wall: time, now: datetime) -> Instant | None:
    """That time in a part of a day. A night runs on into the next day, and so does an evening's midnight."""
    for day in (stretch.day, stretch.day + timedelta(1)):
        instant = _instant(datetime.combine(day, wall, now.tzinfo), now)
        is_its_end = wall == time() and stretch.window and instant.at == stretch.window[1] + _TICK
        if is_its_end or (stretch.window and stretch.window[0] <= instant.at <= stretch.window[1]):
            return instant
    return None


def _hour(hour: int, half: str | None) -> int:
    if half and not 1 <= hour <= 12:
        raise ValueError(f"{hour}{half} is not a time")
    return hour % 12 + (12 if half == "pm" else 0) if half else hour


def resolve_all(names: Any, clock: Clock) -> list[Named] | None:
    """One name or a list. A bare time after a day, as in `[tomorrow, morning]`, is that time of that day.

    One that lies in the part of a day before it, as in `[tonight, midnight]`, takes that part's place.
    """
    resolved: list[Named] = []
    day = stretch = None
    for name in names if isinstance(names, list | tuple) else [names]:
        if (named := resolve(name, clock)) is None:
            return None
        if stretch and (within := _combined(stretch, name, clock)):
            if isinstance(last := resolved[-1], Instant) and last.window:
                resolved.pop()
            resolved.append(within)
            continue
        if day and (combined := _combined(day, name, clock)):
            if isinstance(resolved[-1], Days):
                resolved.pop()
            named, name = combined, f"{day}_{name.strip()}"
        else:
            day = name if isinstance(named, Days) else None
        resolved.append(named)
        stretch = name if isinstance(named, Instant) and named.window else None
    return resolved or None


def _combined(first: str, second: str, clock: Clock) -> Named | None:
    return resolve(f"{first.strip()}_{second.strip()}", clock)


def same_dates(expected: Any, value: Any, clock: Clock) -> bool:
    """Whether `value` names every expected day or time, and no other."""
    wanted, given = resolve_all(expected, clock), resolve_all(value, clock)
    if not wanted or not given:
        return False
    instants = [each for each in wanted if isinstance(each, Instant)]
    if not all(any(_is_near(instant, each) for each in given) for instant in instants):
        return False
    spans = [each for each in wanted if isinstance(each, Days)]
    days = {day for each in given if not any(_is_near(one, each) for one in instants) for day in _each(each)}
    if days == {day for span in spans for day in span.each()}:
        return True
    # A month or a year may also be given by its first and last day, as Jarvis does.
    return days == {day for span in spans for day in (span if len(span.each()) > 7 else span.each())}


def _each(named: Named) -> list[date]:
    return named.each() if isinstance(named, Days) else [named.day]


def _is_near(instant: Instant, other: Named) -> bool:
    if not isinstance(other, Instant) or (instant.after and other.at <= instant.after):
        return False
    return abs(instant.at - other.at) <= instant.slack


def dates_within(expected: Any, value: Any, clock: Clock) -> bool:
    """Whether all that `value` names lies in a range: one name, or `[first, last]`."""
    bounds, given = _range(expected, clock), resolve_all(value, clock)
    if not bounds or not given:
        return False
    spans = [(each.at, each.at) if isinstance(each, Instant) else _span(each, clock) for each in given]
    return all(span and bounds[0] <= span[0] and span[1] <= bounds[1] for span in spans)


def _range(expected: Any, clock: Clock) -> tuple[datetime, datetime] | None:
    ends = expected if isinstance(expected, list | tuple) else [expected]
    first, last = (_span(resolve(name, clock), clock) for name in (ends[0], ends[-1]))
    combined = _combined(ends[0], ends[1], clock) if len(ends) == 2 else None
    if isinstance(combined, Instant):
        if combined.window:  # [tomorrow, morning] is that morning.
            return combined.window
        is_day = isinstance(resolve(ends[0], clock), Days)
        # [tomorrow, at_5pm] ends at that time tomorrow, and [tomorrow, midnight] with the day.
        last = first if is_day and "midnight" in ends[1].lower() else combined.span
    return (first[0], last[1]) if first and last else None


def _span(named: Named | None, clock: Clock) -> tuple[datetime, datetime] | None:
    """Its first and last moment."""
    if named is None:
        return None
    zone = ZoneInfo(clock.timezone)
    try:
        if isinstance(named, Instant):
            return named.window or named.span
        start, end = (datetime.combine(day, time(), zone) for day in (named.first, named.last + timedelta(1)))
        return start.astimezone(UTC), end.astimezone(UTC) - _TICK
    except OverflowError:  # The very ends of the calendar.
        return None


# Whether a name is known does not depend on the day. A week of clocks shows a range that is always reversed.
_ANY_WEEK = [Clock(datetime(2024, 1, day, 12, tzinfo=UTC), "UTC") for day in range(1, 8)]


def check_dates(names: Any) -> None:
    if names == []:
        raise MatcherError("the list of dates is empty", hint="name a date, such as tomorrow")
    for index, name in enumerate(names if isinstance(names, list) else [names]):
        if resolve(name, _ANY_WEEK[0]) is None:
            close = nearest(str(name), KEYS)
            examples = "write one such as tomorrow, this_weekend, in_20_minutes, at_3pm or 2026-03-08"
            raise MatcherError(
                f'unknown date "{name}"',
                hint=f'did you mean "{close[0]}"?' if close else examples,
                path=(index,) if isinstance(names, list) else (),
            )


def check_date_range(names: Any) -> None:
    check_dates(names)
    ends = names if isinstance(names, list) else [names]
    if len(ends) > 2:
        raise MatcherError('"date_in" takes one range, or [first, last]', hint='for exact days, use "date"')
    written_out = [bool(_ISO.fullmatch(name.strip().upper())) for name in ends]
    if written_out[0] == written_out[-1]:  # Otherwise the order depends on the day of the run.
        ranges = [_range(ends, clock) for clock in _ANY_WEEK]
        if all(bounds and bounds[0] > bounds[1] for bounds in ranges):
            raise MatcherError("the range ends before it starts", hint="write it as [first, last]")
