"""The clock, and the calendar that Jarvis serves at `/generate/date-context`."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from tzlocal import get_localzone

_DAY = timedelta(days=1)
_SHIFTS = {"this": 0, "next": 1, "last": -1}
_NEAR_DAYS = {"tomorrow": 1, "yesterday": -1, "day_after_tomorrow": 2, "day_before_yesterday": -2}
_PARTS_OF_DAY = {"morning": 7, "afternoon": 14, "evening": 19, "night": 20}
_MEALS = {"breakfast": 8, "lunch": 12, "dinner": 18}


def now_in(zone: str | None) -> datetime:
    """The time in an IANA zone, or in this machine's. Raises ValueError for an unknown zone."""
    try:
        return datetime.now(ZoneInfo(zone) if zone else get_localzone())
    except (KeyError, ValueError, OSError):
        raise ValueError(f"unknown time zone {zone!r}; use a name such as America/New_York") from None


def date_context(now: datetime) -> dict[str, Any]:
    today = now.date()

    def instant(day: date, hour: int = 0, minute: int = 0) -> str:
        return _utc(datetime.combine(day, time(hour, minute), now.tzinfo))

    def entry(day: date) -> dict[str, str]:
        return {"date": day.isoformat(), "utc_start_of_day": instant(day)}

    def run(first: date, length: int) -> list[dict[str, str]]:
        return [entry(day) | {"day": f"{day:%A}"} for day in (first + n * _DAY for n in range(length))]

    def months(first: int, count: int) -> list[dict[str, str]]:
        start, end = (date(index // 12, index % 12 + 1, 1) for index in (first, first + count))
        return [entry(start), entry(end - _DAY)]

    sunday = today - (today.weekday() + 1) % 7 * _DAY
    saturday = today + (5 - today.weekday()) * _DAY
    weeks = {name: run(sunday + 7 * shift * _DAY, 7) for name, shift in _SHIFTS.items()}
    last_night = {
        "date": (today - _DAY).isoformat(),
        "time": "19:00:00",
        "datetime": instant(today - _DAY, 19),
    }
    return {
        "current": {
            "date": f"{now:%A, %B %d %Y}",
            "date_iso": today.isoformat(),
            "time": f"{now:%I:%M %p}",
            "datetime": _utc(now),
            "weekday": f"{now:%A}".lower(),
            "weekday_number": today.weekday(),
            "utc_start_of_day": instant(today),
        },
        "relative_dates": {name: entry(today + days * _DAY) for name, days in _NEAR_DAYS.items()}
        | {"last_night": last_night},
        "weekend": {
            f"{name}_weekend": run(saturday + 7 * shift * _DAY, 2) for name, shift in _SHIFTS.items()
        },
        "weeks": {f"{name}_week": days for name, days in weeks.items()},
        "months": {
            f"{name}_month": months(today.year * 12 + today.month - 1 + shift, 1)
            for name, shift in _SHIFTS.items()
        },
        "years": {f"{name}_year": months((today.year + shift) * 12, 12) for name, shift in _SHIFTS.items()},
        "weekdays": {
            f"{name}_{day['day'].lower()}": entry(date.fromisoformat(day["date"]))
            for name in ("next", "last")
            for day in weeks[name]
        },
        "timezone": {
            "user_timezone": str(now.tzinfo),
            "current_timezone": now.tzname(),
            "is_dst": bool(now.dst()),
        },
        "time_expressions": {phrase: instant(*when) for phrase, when in _time_expressions(today).items()},
    }


def _time_expressions(today: date) -> dict[str, tuple[date, int, int]]:
    phrases = {"tonight": (today, _PARTS_OF_DAY["night"], 0)}
    for name, days in (("this", 0), ("tomorrow", 1), ("yesterday", -1)):
        phrases |= {f"{name} {part}": (today + days * _DAY, hour, 0) for part, hour in _PARTS_OF_DAY.items()}
    phrases |= {f"at {meal}": (today, hour, 0) for meal, hour in _MEALS.items()}
    for hour in range(24):
        dial, half = hour % 12 or 12, "am" if hour < 12 else "pm"
        phrases |= {f"at {dial}{half}": (today, hour, 0), f"at {dial}:30{half}": (today, hour, 30)}
    return phrases


def _utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
