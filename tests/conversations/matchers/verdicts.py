"""What the tests of matchers share."""

from datetime import UTC, datetime

from hypothesis import HealthCheck, settings

from callsheet.conversations.matchers import check_matcher, matches
from callsheet.model.transcript import Clock

CLOCK = Clock(datetime(2026, 3, 4, 15, tzinfo=UTC), "America/New_York")
seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


def passes(matcher, reply, **options):
    return matches(matcher, reply, clock=CLOCK, in_reply=True, **options)


def assert_sorts(matcher, accepted, rejected, *, in_reply=True, **options):
    check_matcher(matcher, in_reply=in_reply)
    values = [*accepted, *rejected]
    held = [each for each in values if matches(matcher, each, clock=CLOCK, in_reply=in_reply, **options)]
    assert repr(held) == repr(accepted), f"{matcher} accepts {held}"
