import pytest

from callsheet.conversations.matchers import MatcherError, check_matcher


@pytest.mark.parametrize(
    ("matcher", "words", "path"),
    [
        ({}, "empty", ()),
        ({"contain": "x"}, 'did you mean "contains"', ("contain",)),
        ({"room": "den"}, 'goes under "equals"', ("room",)),
        ([1, {"not": {"regx": "x"}}], "unknown matcher", (1, "not", "regx")),
        ({"contains": " "}, "never fail", ("contains",)),
        ({"contains": "\u200b"}, "never fail", ("contains",)),
        ({"contains": []}, "empty", ("contains",)),
        ({"any_of": ["a", None]}, "never fail", ("any_of", 1)),
        ({"contains": {"a": 1}}, "quotes", ("contains",)),
        ({"in": []}, "one or more", ("in",)),
        ({"in": "den"}, "list", ("in",)),
        ({"regex": "("}, "not valid", ("regex",)),
        ({"regex": 5}, "takes text", ("regex",)),
        *(({"regex": always}, "never fail", ("regex",)) for always in ("", "$", "on|", "(sorry)?")),
        ({"regex": "a" * 10_001}, "limit", ("regex",)),
        ({"regex": "((a{999}){999}){999}"}, "limit", ("regex",)),
        ({"regex": "(" * 4000 + ")" * 4000}, "not valid", ("regex",)),
        ({"between": [2, 1]}, "between: [1, 2]", ("between",)),
        ({"between": [1]}, "two numbers", ("between",)),
        ({"between": [True, 2]}, "two numbers", ("between",)),
        ({"similar": "is it the?"}, "never fail", ("similar",)),
        ({"similar": 5}, "takes text", ("similar",)),
        ({"date": "tomorow"}, 'did you mean "tomorrow"', ("date",)),
        ({"date": ["today", "2026-02-30"]}, "unknown date", ("date", 1)),
        ({"date": []}, "empty", ("date",)),
        ({"date_in": ["next_week", "today"]}, "ends before", ("date_in",)),
        ({"date_in": ["2026-03-02", "2026-03-01"]}, "ends before", ("date_in",)),
        ({"date_in": ["today"] * 3}, "[first, last]", ("date_in",)),
        ({"absent": False}, "only true", ("absent",)),
        ({"optional": 1, "not": 2}, "beside", ("optional",)),
        ({"optional": {"not": {"absent": True}}}, "never fail", ("optional",)),
    ],
)
def test_refused(matcher, words, path):
    with pytest.raises(MatcherError) as caught:
        check_matcher(matcher)
    assert words in str(caught.value)
    assert caught.value.path == path


@pytest.mark.parametrize(
    "matcher",
    [["a"], {"not": [["sorry"]]}, {"not": None}, True, {"not": {"date": "today"}}, {"absent": True}],
)
def test_what_no_reply_could_be_is_refused_for_a_reply(matcher):
    check_matcher(matcher)
    with pytest.raises(MatcherError, match="reply"):
        check_matcher(matcher, in_reply=True)
