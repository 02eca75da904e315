from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from callsheet.conversations.matchers import check_matcher, matches
from callsheet.conversations.matchers.dates import KEYS, resolve
from callsheet.model.transcript import Clock


def clock_at(local, zone="America/New_York"):
    return Clock(datetime.fromisoformat(local).replace(tzinfo=ZoneInfo(zone)).astimezone(UTC), zone)


# A Wednesday, and already Thursday in UTC. The clocks go forward on Sunday the 8th.
WEDNESDAY = clock_at("2026-03-04T22:00")


@pytest.mark.parametrize(
    ("key", "right", "wrong"),
    [
        ("today", "2026-03-05T03:00:00Z", "2026-03-05"),
        ("tomorrow", ["2026-03-05T05:00:00Z"], "2026-03-05T00:00:00Z"),
        ("tomorrow", "Tomorrow", ["2026-03-05", "2026-03-06"]),
        ("day_after_tomorrow", "2026-03-06 23:59", "2026-03-05"),
        ("day_before_yesterday", "2026-03-02", "yesterday"),
        ("this_weekend", ["2026-03-08", "2026-03-07"], "2026-03-07"),
        ("next_weekend", ["2026-03-14T04:00:00Z", "2026-03-15T04:00:00Z"], "this weekend"),
        ("last_weekend", ["2026-02-28", "2026-03-01"], []),
        ("this_week", [f"2026-03-0{day}" for day in range(1, 8)], ["2026-03-01", "2026-03-07"]),
        ("last_month", ["2026-02-01", "2026-02-28"], ["2026-02-01", "2026-02-27"]),
        ("next_year", ["2027-01-01", "2027-12-31"], "2027-01-01"),
        ("this_month", "this month", "this_year"),
        ("next_monday", "2026-03-09", "2026-03-08"),
        ("next_sunday", "2026-03-08", "2026-03-15"),
        ("last_friday", "2026-02-27", "2026-02-26"),
        ("this_friday", "2026-03-06", "2026-03-13"),
        ("tonight", "2026-03-05T01:00:00Z", "2026-03-04"),
        ("last_night", "2026-03-03T19:00", "2026-03-03T20:00"),
        ("this_afternoon", "2026-03-04T14:00", "2026-03-05T14:00"),
        ("tomorrow_morning", ["tomorrow", "morning"], "2026-03-05T07:01"),
        (["tomorrow", "noon", "at_3pm"], ["2026-03-05T12:00", "2026-03-05T15:00"], "2026-03-05T12:00"),
        ("next_sunday_morning", "2026-03-08T11:00:00Z", "2026-03-08T12:00:00Z"),
        ("at 3:30pm", "2026-03-04T15:30:00-05:00", "2026-03-04T03:30"),
        ("at_12am", "midnight", "noon"),
        ("tomorrow_at_15_00", "2026-03-05T20:00Z", "2026-03-05T15:00Z"),
        ("at_lunch", "2026-03-04T12:00", "at_dinner"),
        ("in_20_minutes", "2026-03-04T22:22", "2026-03-04T22:22:01"),
        ("in_2_hours_30_minutes", "2026-03-05T00:30", "2026-03-05T00:00"),
        ("in_96_hours", "2026-03-08T23:00", "2026-03-08T22:00"),
        ("in_4_days", "2026-03-08T22:00", "2026-03-09"),
        ("2026-03-05", "tomorrow", 20260305),
        ("2026-03-05T09:00:00+01:00", "2026-03-05T03:00", "2026-03-05"),
        ("in_1_minute", "2026-03-04T22:00:10", "2026-03-04T21:59:30"),
        ("in_2_minutes", "2026-03-04T22:04", "2026-03-04T22:00"),
        (["tonight", "midnight"], "2026-03-05T00:00", "2026-03-04T00:00"),
        ("2026-03-05T00:00", ["tonight", "midnight"], ["today", "midnight"]),
        ("tonight at 1am", "2026-03-05T01:00", "2026-03-04T01:00"),
        (["last_night", "midnight"], "2026-03-04T00:00", "2026-03-03T00:00"),
        (["tomorrow", "evening", "at_9pm"], "2026-03-05T21:00", ["2026-03-05T19:00", "2026-03-05T21:00"]),
        (["tomorrow", "morning", "at_3pm"], ["2026-03-05T07:00", "2026-03-05T15:00"], "2026-03-05T15:00"),
        (["tomorrow", "morning", "noon"], ["2026-03-05T07:00", "2026-03-05T12:00"], "2026-03-05T12:00"),
        (["2026-03-09", "morning"], "2026-03-09T07:00", ["2026-03-09", "2026-03-04T07:00"]),
        (["today", "in_1_hour"], ["2026-03-04", "2026-03-04T23:00"], "2026-03-04T23:00"),
    ],
)
def test_date(key, right, wrong):
    check_matcher({"date": key})
    assert matches({"date": key}, right, clock=WEDNESDAY)
    assert not matches({"date": key}, wrong, clock=WEDNESDAY)


@pytest.mark.parametrize(
    ("span", "inside", "outside"),
    [
        ("this_weekend", "2026-03-09T03:59:59Z", "2026-03-09T04:00:00Z"),
        ("next_week", ["2026-03-08", "2026-03-14"], ["2026-03-08", "2026-03-15"]),
        ("this_month", "this_weekend", []),
        (["today", "next_monday"], "2026-03-09", "2026-03-03"),
        (["2026-01-01", "today"], "yesterday", "9999-12-31"),
        (["at_3pm", "at_5pm"], "2026-03-04T17:00", "2026-03-04"),
        ("tomorrow_morning", "2026-03-05T09:15", "2026-03-05T12:00"),
        ("tonight", "2026-03-05T01:00", "2026-03-04T07:00"),
        (["today", "evening"], "2026-03-04T18:30", "2026-03-04T08:00"),
        (["tomorrow", "morning"], "2026-03-05T09:00", "2026-03-05T15:00"),
        (["today", "this_evening"], "2026-03-04T08:00", "2026-03-05T08:00"),
        (["tomorrow", "at_5pm"], "2026-03-05T08:00", "2026-03-05T17:01"),
        (["tonight", "midnight"], "2026-03-05T00:00", "2026-03-05T00:30"),
        (["today", "midnight"], "2026-03-04T23:00", "2026-03-05T00:30"),
        (["in_1_minute", "in_5_minutes"], "2026-03-04T22:01", "2026-03-04T21:59:30"),
    ],
)
def test_date_in(span, inside, outside):
    check_matcher({"date_in": span})
    assert matches({"date_in": span}, inside, clock=WEDNESDAY)
    assert not matches({"date_in": span}, outside, clock=WEDNESDAY)


@pytest.mark.parametrize("today", ["2026-03-07T09:00", "2026-03-08T23:00"])
def test_on_a_weekend_this_weekend_holds_today(today):
    assert matches({"date": "this_weekend"}, ["2026-03-07", "2026-03-08"], clock=clock_at(today))


def test_the_hour_that_happens_twice_is_told_apart():
    clock = clock_at("2026-11-01T01:30")
    assert matches({"date": "in_1_hour"}, "2026-11-01T01:30-05:00", clock=clock)
    assert not matches({"date": "in_1_hour"}, "2026-11-01T01:30-04:00", clock=clock)


def test_every_suggested_key_resolves():
    assert [key for key in KEYS if resolve(key, WEDNESDAY) is None] == []


@pytest.mark.parametrize(
    "name", ["in", "", "at_13pm", "at_25", "next_week_morning", "0001-01-01T00:00+14:00", "x" * 999, None]
)
def test_what_is_no_date(name):
    assert resolve(name, WEDNESDAY) is None
