import pytest
from msgspec import UNSET

from callsheet.conversations.matchers import MatcherError, check_matcher, describe
from tests.conversations.matchers.verdicts import assert_sorts

ROME = {"to": "Rome", "seats": 2}


@pytest.mark.parametrize(
    ("fields", "accepted", "rejected"),
    [
        ({"to": "rome"}, [ROME, '{"to": "Rome"}'], [{"to": "Oslo"}, {}, "Rome", "{rome", None, UNSET]),
        ({"to": "rome", "seats": {"above": 1}}, [ROME], [{"to": "Rome"}, {"to": "Rome", "seats": 1}]),
        ({"trip": {"has": {"to": "Rome"}}}, [{"trip": ROME, "id": 1}], [{"trip": "Rome"}, ROME]),
        ({"trip.to": "Rome"}, [{"trip": ROME}, {"trip.to": "Rome"}], [{"trip": {}}, {"trip": 1}]),
        ({"legs.1.to": "Rome"}, [{"legs": [{}, ROME]}], [{"legs": [ROME]}, {"legs": [ROME, {}]}]),
        ({"legs.to": "Rome"}, [{"legs": [{}, ROME]}], [{"legs": []}, {"legs": [{"to": "Oslo"}]}]),
        ({"to": "Rome", "seats": 2}, [[{}, ROME]], [[{"to": "Rome"}, {"seats": 2}], []]),
        ([{"to": "Rome"}, {"to": "Oslo"}], [[{"to": "Oslo"}, ROME]], [[ROME]]),
        ({"error": {"absent": True}}, [ROME], [{"error": None}, "failed", None]),
        ({"legs.error": {"absent": True}}, [{"legs": [ROME]}], [{"legs": [ROME, {"error": 1}]}]),
        ({"legs.to": {"not": "Rome"}}, [{"legs": [{"to": "Oslo"}]}], [{"legs": [{"to": "Oslo"}, ROME]}]),
        ({"seats": {"optional": 2}}, [ROME, {}], [{"seats": 3}]),
    ],
)
def test_has(fields, accepted, rejected):
    assert_sorts({"has": fields}, accepted, rejected, in_reply=False)


@pytest.mark.parametrize(
    ("matcher", "in_reply", "words", "path"),
    [
        ({"has": {}}, False, "contains", ("has",)),
        ({"has": ["milk"]}, False, "contains", ("has",)),
        ({"has": {"trip": {"city": "Rome"}}}, False, '"has"', ("has", "trip", "city")),
        ({"has": [{"a": {"regex": "("}}]}, False, "not valid", ("has", 0, "a", "regex")),
        ({"has": {"a": 1}}, True, "not for a reply", ("has",)),
        ({"above": "many"}, False, "a number", ("above",)),
        ({"below": [1]}, False, "a number", ("below",)),
        ({"all_of": []}, False, "empty", ("all_of",)),
        ({"all_of": ["a", {"date": "today"}]}, True, "not for a reply", ("all_of", 1, "date")),
    ],
)
def test_refused(matcher, in_reply, words, path):
    with pytest.raises(MatcherError) as caught:
        check_matcher(matcher, in_reply=in_reply)
    assert words in str(caught.value)
    assert caught.value.path == path


def test_describe():
    matcher = {"has": {"to": "Rome", "seats": {"above": 1, "below": 4}}}
    assert describe(matcher) == 'an object with {to: "Rome", seats: a number above 1 and a number below 4}'
