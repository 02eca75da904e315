from datetime import UTC, datetime

import pytest
from msgspec import UNSET

from callsheet.conversations.matchers import (
    KINDS,
    PatternTimeoutError,
    check_matcher,
    describe,
    fold,
    matches,
    patterns,
)
from callsheet.model.transcript import Clock

CLOCK = Clock(datetime(2026, 3, 4, 15, tzinfo=UTC), "America/New_York")

# A matcher, values that it accepts, and values that it does not.
ARGUMENTS = [
    ("Kitchen", ["kitchen", " KITCHEN "], ["kitchens", "kit chen", "", None, ["kitchen"], UNSET]),
    (5, [5, 5.0, "5", " 5.00 ", "５", "5e0"], [True, 15, "5 minutes", "nan", "5_0", None, [5], float("inf")]),
    ("5", [5, 5.0, "5"], ["5.0", "05"]),
    (0.1, ["0.1", 0.1], [0.1 + 1e-12]),
    (9007199254740993, ["9007199254740993"], [9007199254740992, 9007199254740992.0]),
    (1, [1.0], [True]),
    (True, [True], [1, "true", False]),
    (None, [None], [UNSET, "", "null", 0]),
    ([], [[]], [[1], "", None]),
    (["a", {"between": [1, 2]}], [["A", 1.5]], [[1.5, "a"], ["a"], ["a", 1, 1], "a1"]),
    ({"regex": ".*"}, ["", "den", 5], [UNSET]),
    ({"contains": True}, ["It is TRUE", True], [False, 1]),
    ({"contains": 5}, ["5 cups", "4/5"], ["5½ cups", "5 1/2 cups", "⅕ cup"]),
    ({"contains": 5.5}, ["5½ cups", "5 1/2 cups"], ["-5½", "5 1/0"]),
    ("Straße", ["STRASSE"], ["strase"]),
    ("café", ["CAFE\u0301"], ["cafe"]),
    ("istanbul", ["İstanbul"], []),
    (
        {"equals": {"in": "Den", "n": [1]}},
        [{"in": "den", "n": ["1"]}],
        [{"in": "den"}, "den", {"in": "x", "n": [1]}],
    ),
    ({"exact": 5}, [5], [5.0, "5", True]),
    ({"exact": {"a": [1, "B"]}}, [{"a": [1, "B"]}], [{"a": [True, "B"]}, {"a": [1, "b"]}, {"a": [1.0, "B"]}]),
    ({"in": ["den", 2]}, ["Den", "2.0"], ["dens", 3, UNSET]),
    (
        {"contains": "lock"},
        ["Unlocked", ["a", "LOCK"], {"k": ["lock"]}],
        [["lo", "ck"], {"lock": 1}, None, UNSET],
    ),
    ({"contains": "none"}, [], [None, [None]]),
    ({"contains": "true"}, [True], [False]),
    ({"contains": ["milk", "eggs"]}, [["oat milk", "eggs"], "eggs, milk"], [["milk"]]),
    ({"contains": 5}, [5, 5.0, "5 m", [1, 5]], [15, 5.5, "15", True]),
    ({"contains": 1e-7}, [1e-7], [1, 7]),
    ({"any_of": ["milk", 2]}, ["oat milk", "2 eggs"], ["12 eggs"]),
    ({"regex": "^[A-Z]{3}$"}, ["LHR", ["x", "JFK"]], ["lhr", None]),
    ({"regex": "(?i)straße é"}, ["STRASSE E\u0301"], ["strasse e"]),
    ({"between": [1, 2.5]}, [1, 2.5, "2"], [0.99, 2.51, True, "two", None, [2]]),
    ({"above": 1, "below": 3}, [2, "1.5"], [1, 3, UNSET]),
    ({"all_of": ["a", {"regex": "b$"}]}, ["ab"], ["a", "ba"]),
    ({"has": {"to": "Rome"}}, [{"to": "rome", "seats": 2}], [{"seats": 2}]),
    ({"contains": "a", "not": "ab"}, ["a"], ["ab", "b"]),
    ({"not": "den"}, ["hall", None], ["Den", UNSET]),
    ({"not": {"absent": True}}, ["", None], [UNSET]),
    ({"not": {"optional": 1}}, [2], [1, UNSET]),
    ({"optional": 1}, [1, UNSET], [2, None]),
    ({"absent": True}, [UNSET], [None, ""]),
    ({"date": "tomorrow"}, ["2026-03-05"], ["2026-03-04", UNSET]),
    ({"date_in": "this_week"}, ["2026-03-07"], ["2026-03-08"]),
]
REPLIES = [
    (
        {"contains": "locked"},
        ["It is LOCKED.", "unlocked, then locked", "_locked_"],
        ["unlocked", "lockedown"],
    ),
    ({"contains": "can"}, ["I can."], ["I can't", "I can’t", "I cannot"]),
    ({"contains": "florida"}, ["Florida's team"], []),
    ({"contains": "it's on"}, ["It’s\n on"], ["it's only"]),
    ({"contains": "caf"}, [], ["cafe\u0301"]),
    ({"contains": "свет"}, ["Свет включён"], ["рассвет"]),
    ({"contains": "कम"}, ["थोड़ा कम करो"], ["कमरा", "कमी"]),
    ({"contains": "灯"}, ["客厅的灯已打开"], ["门已打开"]),
    ({"contains": "電気"}, ["電気をつけました"], []),
    ({"contains": "ไฟ"}, ["เปิดไฟแล้ว"], []),
    ({"contains": "서울"}, ["서울은 맑습니다"], []),
    ({"contains": "wifi"}, ["已打开WiFi网络"], []),
    ({"contains": "☀"}, ["Sunny ☀️"], []),
    ({"contains": "km"}, ["5km"], ["kms"]),
    ({"contains": "4-2"}, ["They won 4-2.", "4–2"], ["14-2", "4-21", "4-2.5"]),
    ({"contains": "5 minutes"}, ["for 5 minutes"], ["15 minutes", "2.5 minutes", "-5 minutes", ".5 minutes"]),
    ({"contains": "at 7"}, ["at 7.", "at 7:00", "at 7pm"], ["at 7:30", "at 70"]),
    (
        {"contains": 5},
        ["5", "It is 5.", "5.0", "5km", "$5", "3-5", "4,5,6", "5分钟", "等5分钟", "٥", "5:00", "5²"],
        ["Timer set for 15 minutes", "5.5", "0.5", ".5", "5,5", "5,280", "-5", "−5", "mp5", "5:30", "1.5.2"],
    ),
    ({"contains": "5"}, ["5.0"], ["15", "5.5"]),
    ({"contains": 52}, [], ["5²"]),
    ({"contains": -5}, ["It is -5°C", "−5", "-$5", "气温-5度"], ["5", "3-5", "COVID-5"]),
    ({"contains": 19}, ["COVID-19"], []),
    ({"contains": 5280}, ["5,280 feet", "5\u202f280", "5280.0"], ["15,280", "5,280,000"]),
    ({"contains": 280}, [], ["5,280"]),
    ({"contains": 1234.5}, ["1,234.50", "1.234,5"], []),
    ({"contains": 0.125}, ["0,125"], []),
    ({"contains": 100000}, ["1,00,000"], []),
    ({"between": [20, 22]}, ["It is 21.5 degrees"], ["It is 215 degrees", "warm"]),
    ({"not": {"any_of": ["sorry", "error"]}}, ["No terrors here"], ["Sorry!"]),
    (
        {"similar": "the weather forecast for Paris this weekend"},
        ["paris weekend forecasts", "No problem: weather, Paris, weekend"],
        ["weather in Rome this weekend", ""],
    ),
    (
        {"similar": "the door is locked"},
        ["I locked the doors"],
        ["the door is unlocked", "the door isn't locked"],
    ),
    ({"similar": "I can't find that song"}, ["I could not find the song"], ["I can find that song"]),
    (
        {"similar": "kitchen timer set for 5 minutes"},
        ["timer set: 5 minutes"],
        ["kitchen timer set for 15 minutes"],
    ),
    ({"similar": "kitchen timer set for five minutes"}, [], ["kitchen timer set for ten minutes"]),
    ({"similar": "alarm set for 7:30"}, ["alarm set at 07:30"], ["alarm set for 7:45"]),
    ({"similar": "客厅的灯已打开"}, ["好的，客厅的灯打开了"], ["卧室的门已关闭"]),
    ({"similar": "灯没打开"}, [], ["灯打开"]),
]


@pytest.mark.parametrize(
    ("matcher", "accepted", "rejected", "in_reply"),
    [(*row, False) for row in ARGUMENTS] + [(*row, True) for row in REPLIES],
)
def test_what_a_matcher_accepts(matcher, accepted, rejected, in_reply):
    check_matcher(matcher, in_reply=in_reply)
    held = [value for value in accepted + rejected if matches(matcher, value, clock=CLOCK, in_reply=in_reply)]
    assert repr(held) == repr(accepted)


def test_every_matcher_is_in_those_tables():
    assert {name for row in ARGUMENTS + REPLIES if isinstance(row[0], dict) for name in row[0]} == set(KINDS)


@pytest.mark.parametrize("wrap", [lambda regex: regex, lambda regex: {"not": regex}])
def test_a_slow_regex_is_never_a_pass(wrap, monkeypatch):
    monkeypatch.setattr(patterns, "TIME_LIMIT", 0.05)
    with pytest.raises(PatternTimeoutError, match="limit of"):
        matches(wrap({"regex": "^(a|aa)+$"}), "a" * 200 + "!", clock=CLOCK)


def test_arguments_of_any_depth_are_searched():
    value = "milk"
    for _ in range(5000):
        value = [value]
    assert matches({"contains": "milk"}, value, clock=CLOCK)


@pytest.mark.parametrize(
    ("matcher", "words"),
    [
        (300, "300"),
        (["é", {"exact": None}], '["é", exactly null]'),
        ({"contains": "florida"}, 'text containing "florida"'),
        ({"any_of": ["a", 2], "regex": "x+"}, 'text containing "a" or 2 and text matching /x+/'),
        ({"not": {"in": [1, 2]}}, "anything but one of 1, 2"),
        ({"not": {"absent": True}}, "any value"),
        ({"optional": {"between": [1, 2]}}, "a number from 1 to 2, or no value"),
        ({"date_in": ["today", "next_friday"]}, "a date within today to next_friday"),
        ({"date": "today"}, "the date today"),
        ({"similar": "rain"}, 'text similar to "rain"'),
        ({"absent": True}, "no value"),
    ],
)
def test_describe(matcher, words):
    assert describe(matcher) == words


def test_fold_drops_case_form_and_outer_spaces():
    assert fold(" ＧRÜ\u00adSSE ") == fold("gru\u0308ße") == "grüsse"
