from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from callsheet.conversations.drafts.draft_keys import matcher_for
from callsheet.model.transcript import Clock

FRIDAY_NIGHT = Clock(datetime(2026, 3, 6, 22, 0, tzinfo=ZoneInfo("America/New_York")), "America/New_York")


@pytest.mark.parametrize(
    ("said", "value", "key"),
    [
        ("rain tomorrow?", "2026-03-07", "tomorrow"),
        ("tomorrow's weather", ["2026-03-07T05:00:00Z"], "tomorrow"),
        ("the day after tomorrow", "2026-03-08", "day_after_tomorrow"),
        ("who won last night", "2026-03-05", "yesterday"),
        ("weather in Oslo", "2026-03-06", "today"),
        ("Wetter morgen", "2026-03-07", "tomorrow"),
        ("this weekend", ["2026-03-07", "2026-03-08"], "this_weekend"),
        ("in three days", "2026-03-09", "in_3_days"),
        ("remind me in half an hour", "2026-03-06T22:30:04", "in_30_minutes"),
        ("wake me tomorrow at 7:30", "2026-03-07T07:30:00-05:00", "tomorrow_at_7_30"),
        ("on Saturday", "2026-03-07", None),
        ("on Friday", "2026-03-06", None),
        ("am Freitag", "2026-03-06", None),
        ("金曜日の天気", "2026-03-06", None),
        ("on March 6", "2026-03-06", None),
        ("on 3/6", "2026-03-06", None),
        ("wake me at 11", "2026-03-06T23:00:00", None),
        ("tomorrow", "2026-03-06", None),
        ("tomorrow", "tomorrow", None),
    ],
)
def test_a_date_is_relative_only_where_the_words_say_so(said, value, key):
    assert matcher_for(value, said, FRIDAY_NIGHT) == ({"date": key} if key else value)
