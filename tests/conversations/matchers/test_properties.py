"""Seeded: every run tries the same examples."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from hypothesis import assume, given, settings
from hypothesis import strategies as st
from msgspec import UNSET

from callsheet.conversations.matchers import (
    KINDS,
    MatcherError,
    check_matcher,
    describe,
    failure_hint,
    fold,
    matches,
    unusable,
)
from callsheet.conversations.matchers.dates import KEYS, WEEKDAYS, resolve
from callsheet.model.transcript import Clock
from tests.conversations.matchers.verdicts import seeded

CLOCK = Clock(datetime(2026, 3, 4, 15, tzinfo=UTC), "UTC")
ZONES = ["America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Santiago", "Pacific/Kiritimati"]
clocks = st.builds(
    Clock,
    st.datetimes(datetime(2015, 1, 1), datetime(2035, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
    st.sampled_from(ZONES),
)
scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False, allow_infinity=False),
    st.text(),
    st.text("0123456789.,:-e$ ²٥", max_size=12),
    st.sampled_from(KEYS),
)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=6,
)
drafts = st.recursive(
    scalars | st.lists(scalars, max_size=2),
    lambda inner: st.dictionaries(st.sampled_from(list(KINDS)), inner, min_size=1, max_size=1),
    max_leaves=3,
)


@settings(seeded, max_examples=300)
@given(drafts, values, st.text())
def test_a_matcher_is_refused_or_gives_a_verdict_that_not_never_shares(matcher, value, reply):
    for subject, in_reply in ((value, False), (reply, True)):
        try:
            check_matcher(matcher, in_reply=in_reply)
        except MatcherError:
            continue
        verdict = matches(matcher, subject, clock=CLOCK, in_reply=in_reply)
        assert not (matches({"not": matcher}, subject, clock=CLOCK, in_reply=in_reply) and verdict)
        for each in (matcher, {"not": matcher}):
            unusable(each, in_reply=in_reply)
            failure_hint(each, subject, clock=CLOCK, in_reply=in_reply)
        assert not matches({"not": matcher}, UNSET, clock=CLOCK)
        assert describe(matcher)
        assert describe({"not": matcher}, in_reply=in_reply)


@seeded
@given(values, values)
def test_equality_is_reflexive_and_symmetric_but_for_a_leading_zero(one, other):
    assert matches({"equals": one, "exact": one}, one, clock=CLOCK)
    assume(not re.search(r"'\s*(0\d|\+)", repr([one, other])))
    assert matches({"equals": one}, other, clock=CLOCK) == matches({"equals": other}, one, clock=CLOCK)


@seeded
@given(st.text(st.characters(categories=["L", "M", "Zs"])), st.sampled_from(["NFC", "NFD", "NFKC", "NFKD"]))
def test_folding_ignores_the_unicode_form(text, form):
    assert fold(unicodedata.normalize(form, text)) == fold(text) == fold(fold(text))


@seeded
@given(st.integers(-(10**9), 10**9), st.integers(0, 9), st.sampled_from(["{}", "{:,}", "{:.2f}"]))
def test_a_number_is_found_whole_and_only_whole(number, digit, style):
    def is_found(text):
        return matches({"contains": number}, f"It is {text} now.", clock=CLOCK, in_reply=True)

    assert is_found(style.format(number))
    assert not is_found(f"{number}.{digit}1")
    assert not is_found(f"{number}{digit}1")
    assert is_found(-number) == (number == 0)


@seeded
@given(clocks, st.integers(0, 10_000), st.integers(-600, 600), st.sampled_from(ZONES))
def test_a_duration_is_elapsed_time_in_every_zone(clock, minutes, off_by, written_in):
    moment = (clock.now + timedelta(minutes=minutes, seconds=off_by)).astimezone(ZoneInfo(written_in))
    is_near = abs(off_by) <= 120 and (minutes == 0 or minutes * 60 + off_by > 0)
    assert matches({"date": f"in_{minutes}_minutes"}, moment.isoformat(), clock=clock) == is_near


@seeded
@given(clocks, st.integers(-60, 60))
def test_tomorrow_is_the_next_local_day(clock, hours):
    zone, moment = ZoneInfo(clock.timezone), clock.now + timedelta(hours=hours)
    is_tomorrow = (moment.astimezone(zone).date() - clock.now.astimezone(zone).date()).days == 1
    assert matches({"date": "tomorrow"}, moment.isoformat(), clock=clock) == is_tomorrow
    assert matches({"date_in": "tomorrow"}, moment.isoformat(), clock=clock) == is_tomorrow


@seeded
@given(clocks, st.sampled_from(["last", "this", "next"]), st.sampled_from(WEEKDAYS))
def test_a_named_weekday_is_that_weekday_in_that_week(clock, which, weekday):
    day = resolve(f"{which}_{weekday}", clock).first
    assert day.strftime("%A").lower() == weekday
    assert matches({"date_in": f"{which}_week"}, day.isoformat(), clock=clock)


@seeded
@given(clocks, st.sampled_from(["week", "month", "year"]))
def test_periods_follow_each_other_around_today(clock, period):
    last, this, following = (resolve(f"{which}_{period}", clock) for which in ("last", "this", "next"))
    assert (this.first - last.last).days == (following.first - this.last).days == 1
    assert this.first <= resolve("today", clock).first <= this.last
