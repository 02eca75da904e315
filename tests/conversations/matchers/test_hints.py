import pytest
import yaml

from callsheet.conversations.matchers import check_matcher, failure_hint, matches
from tests.conversations.matchers.verdicts import CLOCK

REPLY = {"in_reply": True}


@pytest.mark.parametrize(
    ("matcher", "value", "options"),
    [
        ({"not": "sorry"}, "Sorry, I could not.", REPLY),
        ({"not": {"in": ["sorry", "no"]}}, "Sorry, I could not.", REPLY),
        ({"contains": "done", "not": {"contains": ["a", "b"]}}, "Done a", REPLY),
        ({"not": {"contains": ["a", "b"]}}, "a", {}),
        ({"not": {"contains": 4321}}, "Done.", REPLY | {"said": "It is 4321\nDone."}),
        ({"not": {"regex": "(?i)it's"}}, "Done.", REPLY | {"said": "It's 4321\nDone."}),
        ({"not": {"any_of": [5, "it's"]}}, "five", REPLY),
        ({"not": {"contains": "have it"}}, "I have **it**", REPLY),
        ({"optional": {"not": ["a", "b"]}}, "a", {}),
        ({"not": "a"}, ["a", "b"], {}),
        ({"contains": "$50"}, "-$50", REPLY),
        ({"contains": 8.3}, "8.3 million", REPLY),
        ({"any_of": [5, "five"]}, "forty-five", REPLY),
        ({"contains": "refundable"}, "non-refundable", REPLY),
        ({"contains": "5 minutes"}, "15 minutes", {}),
        ("02134", 2134, {}),
        ({"date_in": ["today", "evening"]}, "2026-03-04T08:00", {}),
        ({"date": "in_1_minute"}, "2026-03-04T14:59:30Z", {}),
        ("sorry", "Sorry, I could not.", REPLY),
    ],
)
def test_the_spelling_that_a_hint_ends_with_passes(matcher, value, options):
    assert not matches(matcher, value, clock=CLOCK, **options)
    spelling = yaml.safe_load(failure_hint(matcher, value, clock=CLOCK, **options).rpartition(", write ")[2])
    check_matcher(spelling, in_reply="in_reply" in options)
    assert matches(spelling, value, clock=CLOCK, **options)


def test_an_opposite_is_named():
    hint = failure_hint({"similar": "the door is locked"}, "The door is not locked", clock=CLOCK, **REPLY)
    assert "opposite" in hint


@pytest.mark.parametrize(
    ("matcher", "value", "options"),
    [
        ({"not": {"contains": "sorry"}}, "Sorry!", REPLY),
        ({"not": "sorry"}, "sorry", REPLY),
        ({"not": "den"}, "den", {}),
        ({"contains": 5}, "15 minutes", REPLY),
        ({"contains": "locked"}, "unlocked", REPLY),
        ({"contains": "lamp"}, "", REPLY),
        ({"similar": "the door is locked"}, "Hello", REPLY),
        ({"date": "in_1_minute"}, "2026-03-04T10:00:00Z", {}),
        (5, 6, {}),
    ],
)
def test_a_plain_failure_gets_no_advice_to_loosen_the_check(matcher, value, options):
    assert failure_hint(matcher, value, clock=CLOCK, **options) is None
