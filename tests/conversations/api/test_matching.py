from datetime import date

import pytest

from callsheet import CallsheetError, matching
from callsheet.conversations.api.matching import Reply
from callsheet.support import secrets


@pytest.mark.parametrize(
    ("matcher", "options", "good", "bad"),
    [
        (5, {}, "5.0", 15),
        ([1, matching({"between": (2, 3)})], {}, (1, 2), (1, 4)),
        ({"contains": "locked"}, {}, "unlocked", Reply("unlocked")),
        ({"contains": "locked"}, {"in_reply": True}, "It is locked.", "unlocked"),
        (
            {"date": "tomorrow"},
            {"now": "2026-03-08T02:00Z", "timezone": "America/Chicago"},
            date(2026, 3, 8),
            "2026-03-09",
        ),
    ],
)
def test_it_equals_what_the_matcher_accepts(matcher, options, good, bad):
    expected = matching(matcher, **options)
    assert (good == expected, good != expected, bad == expected, bad != expected) == (
        True,
        False,
        False,
        True,
    )


def test_a_bad_matcher_is_refused_at_its_line():
    with pytest.raises(CallsheetError, match=r'test_matching.py:\d+: unknown matcher "contain"'):
        matching({"contain": "x"})
    with pytest.raises(CallsheetError, match="for arguments, not for a reply"):
        _ = Reply("Tomorrow.") == matching({"not": {"date": "today"}})


def test_a_check_that_cannot_fail_is_refused():
    with pytest.raises(TypeError, match="checks nothing"):
        assert matching("x")
    with pytest.raises(TypeError, match="a reply is text"):
        _ = object() == matching({"not": "x"}, in_reply=True)


def test_reprs_are_readable_and_hide_secrets():
    secrets.register("hunter2hunter2")
    assert repr(matching({"contains": "hunter2hunter2"})) == '<text containing "***">'
    assert repr(Reply("It is hunter2hunter2.")) == "'It is ***.'"


def test_a_bad_matcher_does_not_show_our_insides():
    with pytest.raises(CallsheetError) as raised:
        matching({"contians": "x"})
    assert raised.value.__cause__ is None
    assert [each.name for each in raised.traceback[1:]] == ["matching"]


def test_not_reads_all_that_a_reply_says_was_said():
    forbidding = matching({"not": 4321})
    assert Reply("Done.") == forbidding
    assert Reply("Done.", said="It is 4 3 2 1\nDone.") != forbidding
    assert repr(forbidding) == "<text without 4321>"


def test_number_words_are_in_the_language_given():
    assert Reply("fünf", language="de") == matching(5)
    assert Reply("cinq", language="de") == matching(5, language="fr")
    assert matching(5, in_reply=True) != "fünf"


def test_a_check_with_two_readings_is_refused():
    with pytest.raises(CallsheetError, match=r"test_matching.py:\d+: .*all_of"):
        matching({"not": {"contains": "a", "regex": "b"}})
    with pytest.raises(CallsheetError, match="can never fail"):
        _ = Reply("5") == matching({"not": {"exact": 5}})
