"""The time that a case takes place at."""

from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo

from callsheet.model.case import Case
from callsheet.model.transcript import Clock


def clock_for(case: Case) -> Clock:
    name = case.timezone or _local_zone()
    zone = ZoneInfo(name)
    now = datetime.fromisoformat(case.now) if case.now else datetime.now(zone).replace(microsecond=0)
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
