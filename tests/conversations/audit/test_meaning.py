"""Faults that keep the words and lose the meaning: opposites, and a closing offer in place of a question."""

import pytest

from callsheet.conversations.matchers import opposites
from tests.conversations.audit.auditing import after_pasting, audit_cases, by_utterance, paste, tool
from tests.scripted import call, run_suite

RULED = {"never_says": "pin", "tools": [tool("door", action="string", trip="object"), tool("other")]}


def test_a_question_mark_does_not_tell_a_question_from_a_closing_offer(cli, audit):
    audited = audit({"tool": None, "reply": {"regex": "[?]"}}, "Which order do you mean?")
    assert (audited.missed, audited.fix) == (["closing-offer"], {"asks": True})
    assert after_pasting(cli, audited).data["score"] == 100


@pytest.mark.parametrize("utterance", ["cancel it", "please tell me your name", "which one is it?"])
def test_asks_catches_a_closing_offer_also_after_a_call(cli, model, utterance):
    case = {"utterance": utterance, "tool": "door", "asks": True}
    audited = audit_cases(cli, model(call("door"), "Shall I go ahead?").target, [case], **RULED)
    assert (audited.count("closing-offer"), audited.missed) == ((1, 1), [])


@pytest.mark.parametrize(("reply", "total"), [("Hello! How can I help?", 0), ("Sure! For how long?", 1)])
def test_a_case_that_only_expects_no_call_misses_it_too_but_a_greeting_need_not_ask(audit, reply, total):
    assert audit({"tool": None}, reply).count("closing-offer") == (0, total)


def test_a_new_conversation_answers_no_question(cli, model):
    turns = [{"utterance": "a", "tool": None}, {"utterance": "b", "new_conversation": True, "tool": None}]
    audited = audit_cases(cli, model(by_utterance({"a": ["Why?"], "b": []})).target, [{"turns": turns}])
    assert audited.count("no-question") == (0, 0)


def test_a_negation_before_the_first_word_is_forbidden_beside_what_the_case_forbids(cli, audit):
    audited = audit({"tool": "door", "reply": {"not": "sorry"}}, call("door"), "Done.", **RULED)
    assert audited.fix == {"reply": {"not": ["sorry", "not done"], "contains": "Done"}}
    assert after_pasting(cli, audited).data["score"] == 100


def test_a_long_reply_is_quoted_where_it_changes(audit):
    audited = audit({"tool": "door"}, call("door"), "Well, " * 40 + "the door is locked.", **RULED)
    assert 'unlocked." instead of "…' in audited.shared("change")


def test_a_word_alone_passes_its_negation(cli, audit):
    case = {"tool": "door", "reply": {"contains": "locked"}}
    audited = audit(case, call("door"), "The door is locked.", **RULED)
    assert (audited.missed, audited.fix) == (["opposite-reply"], {"reply": {"contains": "is locked"}})
    assert after_pasting(cli, audited).data["score"] == 100


@pytest.mark.parametrize(
    "reply",
    [
        "The door is locked for 5 minutes.",
        "I turned on 3 lights, and the window is open.",
        "Sorry, I could not refund the 20 dollars.",
        "Locked, all 4.",
        "**Door 2** is `closed`.",
    ],
)
@pytest.mark.parametrize("until", ["first_response", "turn_end"])
def test_no_suggestion_passes_an_opposite(cli, model, audit, reply, until):
    mended = paste(audit({"tool": None, "until": until}, reply))
    assert run_suite(cli, mended, "--target", model(reply).target).outcomes == ["pass"]
    assert opposites(reply)
    for opposite in opposites(reply):
        assert run_suite(cli, mended, "--target", model(opposite).target).outcomes == ["fail"], opposite


def test_part_of_a_word_passes_the_opposite_argument(cli, audit):
    audited = audit(
        {"tool": "door", "args": {"action": {"contains": "lock"}}}, call("door", action="lock"), **RULED
    )
    assert (audited.missed, audited.fix) == (["opposite-argument"], {"args": {"action": "lock"}})
    assert after_pasting(cli, audited).data["score"] == 100


def test_a_list_of_options_may_hold_an_opposite_on_purpose(audit):
    case = {"tool": "door", "args": {"action": {"in": ["lock", "unlock"]}}}
    assert audit(case, call("door", action="lock"), **RULED).missed == []


def test_has_gains_the_fields_that_it_left_free(cli, audit):
    trip = {"has": {"to": "Rome", "price": {"below": 9000}}}
    made = call("door", trip={"to": "Rome", "price": 80, "seats": 2})
    audited = audit({"tool": "door", "args": {"trip": trip}}, made, **RULED)
    assert audited.missed == ["wrong-argument"]
    assert audited.fix == {"args": {"trip": {"has": trip["has"] | {"seats": 2}}}}
    assert after_pasting(cli, audited).data["score"] == 100


def test_says_is_a_check_on_the_reply(audit):
    audited = audit({"tool": None, "says": {"above": 20}, "until": "first_response"}, "About 25.")
    assert (audited.count("wrong-answer"), "wrong-number" in audited.missed) == ((1, 1), False)


@pytest.mark.parametrize("value", ["", " ", "a, b", "*", "not", ["x", ""], "{}"])
def test_a_suggestion_for_an_odd_value_loads_and_passes(cli, audit, value):
    audited = audit({"tool": "door"}, call("door", action=value), f"It is {value}: 5 * 2.", **RULED)
    assert after_pasting(cli, audited).data["score"] == 100
