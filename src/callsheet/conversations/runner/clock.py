"""Gives the date and time at which a case takes place, and fills them into the system prompt."""

import time
from datetime import datetime
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

from callsheet.model.case import Case
from callsheet.model.transcript import Clock


def clock_for(case: Case) -> Clock:
    return _clock(case.timezone or _local_zone(), case.now or int(time.time()))


@lru_cache(maxsize=64)  # Cases that start in the same second share one.
def _clock(name: str, moment: str | int) -> Clock:
    zone = ZoneInfo(name)
    now = datetime.fromisoformat(moment) if isinstance(moment, str) else datetime.fromtimestamp(moment, zone)
    return Clock(now.astimezone(zone) if now.tzinfo else now.replace(tzinfo=zone), name)


def with_dates(system: str | None, clock: Clock) -> str | None:
    """Only these four are filled in, so a prompt may hold any other braces."""
    if not system or "{" not in system:
        return system
    fields = {
        "{today}": clock.now.date().isoformat(),
        "{weekday}": f"{clock.now:%A}",
        "{now}": clock.now.isoformat(),
        "{timezone}": clock.timezone,
    }
    for field, value in fields.items():
        system = system.replace(field, value)
    return system


@cache
def _local_zone() -> str:
    from tzlocal import get_localzone_name

    try:
        return ZoneInfo(get_localzone_name() or "UTC").key
    except (LookupError, ValueError):  # TZ may hold a rule, such as EST5, that names no zone.
        return "UTC"
