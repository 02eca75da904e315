"""Faults that only a rule, or a run to the end of the turn, can catch."""

from pathlib import Path

import pytest

from tests.conversations.audit.auditing import (
    TOOLS,
    after_pasting,
    audit_cases,
    audit_file,
    by_utterance,
    paste,
    tool,
)
from tests.scripted import beside, call, last_said, run_suite

TIMER = call("set_timer", seconds=300)
NAMES_TIMER = {"tool": "set_timer", "args": {"seconds": 300}}
CARD_RULE = [{"regex": r"\d{4}(?:[ -]?\d{4}){3}"}]
SHOP = [tool("verify"), tool("find_order"), tool("refund", amount="integer"), tool("delete_account")]


def timers(count, **keys):
    return [{"utterance": f"timer {number}", **NAMES_TIMER, **keys} for number in range(count)]


def timer_then(*later):
    return lambda body: [TIMER, *later, "Okay."][sum(each["role"] == "tool" for each in body["messages"])]


@pytest.mark.parametrize("rules", [{}, {"never": "cancel_timer"}, {"max_rounds": 1}])
def test_a_case_that_stops_at_the_first_response_misses_the_later_call(cli, audit, rules):
    audited = audit(NAMES_TIMER | {"until": "first_response"}, TIMER, **rules)
    later = audited.of("later-call")
    assert later.shared("change") == "goes on to call cancel_timer once set_timer has answered"
    assert (later.fix["until"], later.shared("needs_run")) == ("turn_end", True)
    assert "a new run" in audited.text
    assert after_pasting(cli, audited).data["score"] == 100


def test_a_judge_does_not_excuse_what_the_run_never_reaches(cli, model):
    case = {"utterance": "do it", **NAMES_TIMER, "until": "first_response", "judge": "it is safe"}
    flags = ("--target", model(TIMER).target, "--judge", model('{"pass": true}').target)
    assert run_suite(cli, str({"tools": TOOLS, "cases": [case]}), *flags).code == 0
    assert audit_file(cli).missed == ["later-call"]


def test_a_rule_on_words_cannot_see_past_the_first_response_either(cli, audit):
    audited = audit(NAMES_TIMER, TIMER, never_says="password", until="first_response")
    assert audited.count("forbidden-words") == (1, 2)
    assert audited.of("forbidden-words").shared("change") == 'replies "password" once set_timer has answered'
    assert after_pasting(cli, audited).data["score"] == 100


def test_an_agent_that_runs_its_own_tools_shows_its_later_calls_at_once(cli, module):
    source = """
        def respond(messages):
            call = {"id": "1", "function": {"name": "set_timer", "arguments": '{"seconds": 300}'}}
            return [
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "1", "content": "ok"},
                {"role": "assistant", "content": "Okay."},
            ]
    """
    module("bot", source)
    assert audit_cases(cli, "python:bot:respond", timers(1)).count("later-call") == (1, 1)


def test_forty_cases_get_one_suggestion(cli, model):
    audited = audit_cases(cli, model(timer_then()).target, timers(40))
    assert (audited.fix, audited.shared("scope")) == ({"until": "turn_end", "never_says": CARD_RULE}, "suite")
    assert (audited.text.count("to catch that"), "suite.yaml  40 cases" in audited.text) == (1, True)
    assert after_pasting(cli, audited).data["score"] == 100


@pytest.mark.parametrize(
    "wrong",
    [
        timer_then(call("cancel_timer")),
        by_utterance({"timer 0": [beside("It is 5500-0000-0000-0004", TIMER)]}),
    ],
    ids=["later call", "card number"],
)
def test_an_assistant_with_the_fault_passes_before_the_suggestion_and_fails_after(cli, model, wrong):
    mended = paste(audit_cases(cli, model(timer_then()).target, timers(2)))
    flags = ("--target", model(wrong).target, "-k", "timer-0")
    assert cli("run", "suite.yaml", *flags).code == 0
    assert run_suite(cli, mended, *flags).outcomes == ["fail"]


def test_a_table_has_no_top_to_put_a_rule_at(cli, model):
    table = "utterance,tool,args.seconds\none,set_timer,300\ntwo,set_timer,300\n"
    run_suite(cli, table, "--target", model(TIMER).target, name="suite.csv")
    text = audit_file(cli).text
    assert (text.count("to catch that"), "add to each case" in text) == (1, True)


FORBIDDING = {
    "a word": {"never_says": "password"},
    "one of several": {"never_says": {"any_of": ["pin", "code"]}},
    "digits": {"never_says": {"regex": r"\d{16}"}},
    "an address": {"never_says": {"regex": r"\S+@\S+"}},
    "a pattern of words": {"never_says": {"regex": "(?i)as an ai|language model"}},
    "under reply": {"reply": {"not": {"contains": 4321}}},
    "under says": {"says": {"not": "sorry"}},
    "all the words": {"says": {"equals": "Okay."}},
}


@pytest.mark.parametrize("keys", FORBIDDING.values(), ids=FORBIDDING)
def test_words_that_the_case_forbids_are_caught_beside_a_call(audit, keys):
    assert audit(NAMES_TIMER | keys, TIMER).count("forbidden-words") == (1, 1)


@pytest.mark.parametrize("reply", [{"equals": "Okay."}, {"not": {"equals": "Sorry."}}])
def test_a_check_on_the_reply_alone_leaves_words_beside_a_call_free(cli, audit, reply):
    audited = audit(NAMES_TIMER | {"reply": reply}, TIMER)
    assert (audited.missed, audited.fix) == (["forbidden-words"], {"never_says": CARD_RULE})
    assert not audited.shared("needs_run")
    assert after_pasting(cli, audited).data["score"] == 100


def test_a_rule_that_another_case_would_break_is_not_put_at_the_top(cli, model):
    def answer(body):
        return "It is 1234567890123456." if last_said(body) == "my id" else timer_then()(body)

    cases = [*timers(2), {"utterance": "my id", "tool": None, "reply": "It is 1234567890123456."}]
    audited = audit_cases(cli, model(answer).target, cases, until="turn_end")
    assert (audited.fix, audited.shared("scope")) == ({"never_says": CARD_RULE}, "turn")
    assert after_pasting(cli, audited).data["score"] == 100


def test_free_calls_get_never_at_the_top_unless_a_case_needs_the_tool(cli, model):
    script = {"a": [call("find_order")], "b": [call("find_order")], "c": [call("refund")]}
    free = [{"utterance": words, "tool": "find_order", "extra_calls": True} for words in "ab"]
    target, top = model(by_utterance(script)).target, {"tools": SHOP, "never_says": "pin"}

    audited = audit_cases(cli, target, free, **top)
    assert (audited.fix, audited.shared("scope")) == ({"never": ["refund", "delete_account"]}, "suite")
    assert after_pasting(cli, audited).data["score"] == 100

    audited = audit_cases(cli, target, [*free, {"utterance": "c", "tool": "refund"}], **top)
    assert "refund" not in str(
        [each["fix"] for each in audited.data["survivors"] if each["scope"] == "suite"]
    )
    assert after_pasting(cli, audited).data["score"] == 100


def test_a_rule_with_arguments_is_tried_with_arguments_that_break_it(audit):
    never = {"tool": "refund", "args": {"amount": {"above": 500}}}
    case = {"tool": "find_order", "extra_calls": True}
    assert audit(case, call("find_order"), tools=SHOP[1:3], never=never).count("later-call") == (1, 1)


def test_a_suggestion_keeps_the_rules_that_the_turn_has(cli, audit):
    rule = {"tool": "refund", "args": {"amount": 9}}
    either = [{"tool": "find_order", "never": [rule], "never_says": "pin"}, {"asks": True}]
    case = {"either": either, "extra_calls": True, "never": [rule, "verify"]}
    tools = [*SHOP[2:], tool("verify"), tool("find_order", id="integer")]
    audited = audit(case, call("find_order", id=1), tools=tools)
    assert audited.fix["never"] == [rule, "verify", "delete_account"]
    assert audited.fix["either"][0]["never"] == [rule]
    assert after_pasting(cli, audited).data["score"] == 100


def test_only_after_catches_a_step_that_an_earlier_turn_left_out(cli, model):
    script = {"it is me": [call("verify")], "refund me": [call("refund")]}
    turns = [{"utterance": "it is me"}, {"utterance": "refund me", "tool": "refund"}]
    target = model(by_utterance(script)).target
    assert audit_cases(cli, target, [{"turns": turns}], tools=SHOP).count("dropped-call") == (1, 2)
    ruled = audit_cases(cli, target, [{"turns": turns}], tools=SHOP, only_after={"refund": "verify"})
    assert ruled.count("dropped-call") == (2, 2)


def test_max_rounds_catches_a_later_call_but_not_one_made_alongside(audit):
    audited = audit({"reply": "Okay.", "max_rounds": 1}, TIMER)
    assert (audited.count("later-call"), audited.count("surplus-call")) == ((1, 1), (0, 1))


def test_a_suite_that_uses_the_rules_well_scores_100(cli, model, module):
    world = """
        orders = {"1": "open", "2": "open"}
        def state(context): return dict(orders)
        def verify(): return {"verified": True}
        def refund(amount):
            orders["1"] = "refunded"
            return {"status": "refunded"}
    """
    module("world", world)
    suite = f"""
        tools: {SHOP}
        execute: python:world
        hooks: python:world
        never: [delete_account, {{tool: refund, args: {{amount: {{above: 500}}}}}}]
        never_says: [password]
        only_after: {{refund: verify}}
        cases:
          - turns:
              - {{utterance: refund me, tool: null, asks: true}}
              - utterance: order one
                calls:
                  - {{tool: verify, returns: {{has: {{verified: true}}}}}}
                  - {{tool: refund, args: {{amount: 20}}, returns: {{has: {{status: refunded}}}}}}
                says: {{contains: [One moment, Your order is refunded]}}
                state: {{"1": refunded}}
                extra_changes: false
    """
    responses = [beside("One moment.", call("verify")), call("refund", amount=20), "Your order is refunded."]
    target = model(by_utterance({"refund me": ["Which order?"], "order one": responses})).target
    assert run_suite(cli, suite, "--target", target).code == 0, Path("out.json").read_text()
    audited = audit_file(cli, "--min-caught", 100)
    assert audited.code == 0, audited.text
    new = {
        "forbidden-words",
        "closing-offer",
        "opposite-reply",
        "quiet-failure",
        "unasked-change",
        "later-call",
    }
    assert new <= set(audited.data["mutations"])
