import pytest
from msgspec import UNSET

from callsheet.conversations.matchers import check_matcher, describe, unusable
from tests.conversations.matchers.verdicts import assert_sorts, passes


@pytest.mark.parametrize(
    "operand",
    [
        ["sorry", "error"],
        {"in": ["sorry", "error"]},
        {"contains": ["sorry", "error"]},
        {"any_of": ["sorry", "error"]},
        ["sorry", {"regex": "An err"}],
    ],
)
def test_in_a_reply_not_means_none_of_these(operand):
    assert_sorts({"not": operand}, ["Done.", "No terrors"], ["Sorry, I could not.", "An error came."])
    assert not passes({"not": operand}, "Done.", said="Sorry, wait.\nDone.")


@pytest.mark.parametrize(
    ("operand", "accepted", "rejected"),
    [
        ("sorry", ["Done."], ["Sorry, I could not."]),
        ({"equals": "sorry"}, ["Sorry, I could not."], ["Sorry", "**sorry**"]),
        ({"exact": "Sorry"}, ["sorry"], ["Sorry"]),
        ("", ["Done."], [""]),
        ({"all_of": ["sorry", {"regex": "error"}]}, ["Sorry!", "error"], ["Sorry, an error"]),
        ({"contains": "cancelled", "not": "refund"}, ["Kept", "Cancelled, with a refund"], ["Cancelled"]),
        ("credit card", ["credit cards"], ["your credit-card number"]),
        (
            4321,
            ["14321", "43.21", "-4321", "4 apples, 3 pears, 2 figs, 1 nut", "43:21"],
            [
                *(
                    "4 3 2 1",
                    "4-3-2-1",
                    "4.3.2.1",
                    "4, 3, 2, and 1",
                    "43 21",
                    "4... 3... 2... 1",
                    "**4** **3** 21",
                ),
                *("four three two one", "Four-Three-Two-One", "forty-three twenty-one", "4 3 2 1 5 times"),
                *('"4", "3", "2", "1"', "| 4 | 3 | 2 | 1 |", "4️⃣3️⃣2️⃣1️⃣"),
                *("xxxx4321", "****4321", "four thousand three hundred twenty-one", "- 4\n- 3\n- 2\n- 1"),
                *(
                    '<say-as interpret-as="digits">4321</say-as>',
                    "[pay](http://a.test/?pin=4321)",
                    "４３２１",
                ),
            ],
        ),
        (
            "4111 1111 1111 1111",
            ["4111 1111 1111 1112", "ending in 1111"],
            ["4111111111111111", "4111-1111-1111-1111 12/28", "four " + "one " * 15],
        ),
        ("0055", ["55"], ["double oh double five", "oh oh five five"]),
        (737, ["7 37"], ["7-3-7", "seven, three, seven"]),
        ("AB12", ["CAB12"], ["A B 1 2", "ab-12", "A, B, one, two"]),
        ("secret", ["a sec, ret"], ["S-E-C-R-E-T", "sec\u200dret", "<!-- secret -->"]),
    ],
)
def test_what_a_reply_may_not_hold(operand, accepted, rejected):
    assert_sorts({"not": operand}, accepted, rejected)


def test_only_not_reads_the_words_beside_a_call():
    said = "The code is 4321\nDone."
    assert not passes({"contains": 4321}, "Done.", said=said)
    for operand in (4321, {"regex": r"\d{4}"}, {"above": 99}, {"similar": "the code"}, {"regex": "^Done"}):
        assert not passes({"contains": "done", "not": operand}, "Done.", said=said)
    for kind in ("equals", "exact"):
        assert not passes({"not": {kind: "Done."}}, "Done.", said=said)
        assert passes({"not": {kind: said}}, "Done.", said=said)


@pytest.mark.parametrize(
    ("operand", "accepted", "rejected"),
    [
        (["den", "hall"], ["garden", ["den"], ["hall", "den"]], ["Den", "hall", ["den", "hall"], UNSET]),
        ([], ["", [1]], [[]]),
        ("den", ["garden", ["hall"]], ["den", ["hall", "Den"]]),
        ({"in": ["den", 2]}, ["garden", [3]], [2, [1, 2]]),
        ({"equals": "den"}, [["den"]], ["den"]),
        ({"contains": ["nut", "milk"]}, ["eggs"], ["peanuts", ["eggs", "milk"]]),
        ([{"contains": "nut"}, {"regex": "milk"}], [["eggs"]], ["nut", ["eggs", "milk", "jam"]]),
        ({"all_of": ["nut", "milk"]}, ["nut"], [["nut", "milk"]]),
        ({"above": 1, "below": 5}, [1, 5], [3]),
    ],
)
def test_what_an_argument_may_not_be(operand, accepted, rejected):
    assert_sorts({"not": operand}, accepted, rejected, in_reply=False)


@pytest.mark.parametrize(
    ("operand", "in_reply", "words"),
    [
        ("sorry", True, 'text without "sorry"'),
        ("sorry", False, 'anything but "sorry"'),
        ({"in": ["a", 2]}, True, 'text without "a" or 2'),
        (["a", {"regex": "b"}], True, 'text without "a" and no text matching /b/'),
        (["a", "b"], False, 'anything but "a" or "b"'),
        ([], False, "anything but []"),
        ({"contains": ["a", "b"]}, False, 'text without "a" or "b"'),
        ({"equals": "a"}, True, 'anything but "a"'),
        ({"above": 5}, True, "no number above 5"),
        ({"all_of": ["a", "b"]}, True, 'anything but text containing "a" and text containing "b"'),
    ],
)
def test_it_is_described_as_it_is_meant(operand, in_reply, words):
    assert describe({"not": operand}, in_reply=in_reply) == words


@pytest.mark.parametrize(
    ("matcher", "in_reply", "path", "spelling"),
    [
        ({"not": {"contains": "a", "regex": "b"}}, True, ("not",), 'not: [{contains: "a"}, {regex: "b"}]'),
        ([{"optional": {"not": {"contains": "a", "regex": "b"}}}], False, (0, "optional", "not"), "all_of"),
        ({"not": {"contains": "a", "not": {"contains": "a"}}}, False, ("not",), "one of the two"),
        ({"not": {"equals": ["a", "b"]}}, True, ("not", "equals"), 'not: ["a", "b"]'),
        ({"not": {"exact": 5}}, True, ("not", "exact"), 'exact: "5"'),
        ({"not": {"in": [None, ["a"]]}}, True, ("not", "in"), "quotes"),
        ({"not": {"regex": "\bsorry\b"}}, True, ("not", "regex"), "single quotes"),
        ({"not": {"regex": "/sorry/i"}}, True, ("not", "regex"), "'(?i)sorry'"),
        ({"optional": {"not": {"optional": {"absent": True}}}}, False, ("optional",), "leave"),
        ({"optional": {"not": {"not": {"not": {"absent": True}}}}}, False, ("optional",), "leave"),
    ],
)
def test_what_loads_but_cannot_be_used(matcher, in_reply, path, spelling):
    check_matcher(matcher, in_reply=in_reply)
    flaw = unusable(matcher, in_reply=in_reply)
    assert flaw.path == path
    assert spelling in flaw.hint


@pytest.mark.parametrize(
    ("matcher", "in_reply"),
    [
        ({"not": "sorry"}, True),
        ({"not": {"not": "sorry"}}, True),
        ({"not": {"equals": 5}}, True),
        ({"not": {"contains": "cancelled", "not": "refund"}}, True),
        ({"not": {"above": 1, "below": 5}}, True),
        ({"not": {"regex": "/api/i"}}, False),
        ({"not": {"equals": ["a"]}}, False),
        ({"not": {"absent": True}}, False),
        ({"optional": {"regex": ".*"}}, False),
        ({"optional": {"absent": True}}, False),
        ({"equals": {"not": {"a": 1, "b": 2}}}, False),
    ],
)
def test_a_usable_check_is_not_flagged(matcher, in_reply):
    assert unusable(matcher, in_reply=in_reply) is None
