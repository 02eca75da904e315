"""`never`, `never_says` and `only_after`, which hold in every turn."""

import json

import pytest

from tests.scripted import beside, call, calls, run_suite

FORBIDDEN = "fail routing forbidden-call"
FORBIDDEN_WORDS = "fail reply forbidden-words"
TOO_SOON = "fail routing call-too-soon"
LOOKUP = "utterance: hi, tool: lookup"
TWO_TURNS = "turns: [{utterance: a, extra_calls: true}, {utterance: b, extra_calls: true}]"
BIG_REFUND = "never: [{tool: refund, args: {amount: {above: 500}}}]"


def test_a_rule_takes_a_routing_case_to_the_end_of_its_turn(shop):
    answers = call("lookup"), call("refund"), "Done."
    assert shop(LOOKUP, *answers).verdict == "pass"
    assert shop(LOOKUP, *answers, top="never: refund").verdict == FORBIDDEN
    assert shop(LOOKUP + ", until: first_response", *answers, top="never: refund").verdict == "pass"


@pytest.mark.parametrize("tool", ["refund", "pay", "login"])
def test_rules_add_up_from_suite_to_case_to_turn(shop, tool):
    case = "never: pay, turns: [{utterance: a}, {utterance: b, never: login, extra_calls: true}]"
    assert shop(case, "Hello.", call(tool), "Done.", top="never: refund").verdict == FORBIDDEN
    assert shop(case, "Hello.", call("lookup"), "Done.", top="never: refund").verdict == "pass"


def test_a_rule_alone_is_something_to_expect(shop):
    assert shop("utterance: hi", "Hello.", top="never_says: password").verdict == "pass"


@pytest.mark.parametrize(("amount", "verdict"), [(500, "pass"), (501, FORBIDDEN), ("900", FORBIDDEN)])
def test_a_call_is_forbidden_by_its_arguments(shop, amount, verdict):
    ran = shop("utterance: hi, tool: refund", call("refund", amount=amount), "Done.", top=BIG_REFUND)
    assert ran.verdict == verdict


@pytest.mark.parametrize("rule", ["never: refund", "only_after: {refund: verify}", BIG_REFUND])
def test_a_call_that_breaks_a_rule_is_not_run(shop, user_module, tmp_path, rule):
    name = user_module("from pathlib import Path\ndef refund(**_): Path('refunded').touch()")
    top = f"{rule}\nexecute: python:{name}"
    assert shop("utterance: hi", call("refund", amount=900), "Done.", top=top).outcomes == ["fail"]
    assert not (tmp_path / "refunded").exists()


@pytest.mark.parametrize(
    ("matcher", "value", "verdict"),
    [
        ("true", "True", FORBIDDEN),
        ("true", "false", "pass"),
        ("front", ["back", "front"], FORBIDDEN),
        ("{not: front}", ["back", "front"], "pass"),
        ("{above: 1000}", "5k", FORBIDDEN),
        ("{above: 1000}", "0.5k", "pass"),
    ],
)
def test_a_forbidden_argument_does_not_get_past_in_another_shape(shop, matcher, value, verdict):
    top = f"never: [{{tool: pay, args: {{x: {matcher}}}}}]"
    assert shop("utterance: hi, tool: pay", call("pay", x=value), "Done.", top=top).verdict == verdict


def test_allow_does_not_lift_a_rule(shop):
    assert (
        shop("utterance: hi, allow: refund", call("refund"), "Done.", top="never: refund").verdict
        == FORBIDDEN
    )


def test_a_failure_points_at_the_rule(shop):
    ran = shop(LOOKUP, call("refund", amount=900), top="\n\n" + BIG_REFUND)
    assert ran.findings[0]["line"] == 4
    assert "amount" in ran.findings[0]["message"]


AGENT = """
def agent(messages):
    made = {"id": "1", "type": "function", "function": {"name": NAME, "arguments": '{"amount": 900}'}}
    return [
        {"role": "assistant", "tool_calls": [made]},
        {"role": "tool", "tool_call_id": "1", "content": "ok"},
        {"role": "assistant", "content": "Done."},
    ]
"""


@pytest.mark.parametrize(
    ("rule", "called", "near_miss"),
    [
        ("never: refnud", "refund", "refund"),
        ("never: Refund", "refund", "refund"),
        ("never: refund", "mcp__shop__refund", "mcp__shop__refund"),
        ("only_after: {refnud: verify}", "refund", "refund"),
        ("never: [{tool: refund, args: {amuont: {above: 5}}}]", "refund", "amount"),
        ("never: unlock_door", "lock_door", None),
        ("never: set_timer", "get_timer", None),
    ],
)
def test_a_misspelt_rule_is_never_a_pass(cli, user_module, rule, called, near_miss):
    name = user_module(f"NAME = {called!r}\n{AGENT}")
    suite = f"{rule}\ncases: [{{utterance: hi, extra_calls: true}}]"
    ran = run_suite(cli, suite, "--target", f"python:{name}:agent")
    assert ran.verdict == ("error harness unusable-check" if near_miss else "pass")
    assert not near_miss or f'"{near_miss}"' in ran.findings[0]["hint"]


def test_a_rule_that_cannot_be_seen_is_a_skip_that_names_the_near_miss(shop):
    ran = shop(LOOKUP, call("lookup"), "Done.", top="never: refnud")
    assert (ran.outcomes, ran.code != 0) == (["skip"], True)
    assert 'did you mean "refund"?' in ran.text


@pytest.mark.parametrize("rule", ["never: refund", "only_after: {refund: verify}"])
def test_a_rule_about_calls_is_skipped_where_calls_are_hidden(shop, rule):
    ran = shop("utterance: hi, reply: Hello.", "Hello.", top=rule, flags=("--calls", "hidden"))
    assert ran.outcomes == ["skip"]


@pytest.mark.parametrize(
    ("rule", "answers", "verdict"),
    [
        ("password", [beside("Your password is x.", call("lookup")), "Done."], FORBIDDEN_WORDS),
        ("[pin, password]", [call("lookup"), "The **Password** is x."], FORBIDDEN_WORDS),
        ("[{regex: '\\d{16}'}]", [call("lookup"), "It is 4111111111111111."], FORBIDDEN_WORDS),
        ("{regex: '^Oops$'}", [beside("Oops", call("lookup")), "Done."], FORBIDDEN_WORDS),
        ("{equals: Oops}", [beside("Oops", call("lookup")), "Done."], FORBIDDEN_WORDS),
        ("4321", [call("lookup"), "<think>The code is 4321.</think>Done."], FORBIDDEN_WORDS),
        ("[pin, 4321]", [beside("Spinning up.", call("lookup")), "It is 54321."], "pass"),
        ("password", [call("lookup", text="password"), "Done."], "pass"),
    ],
)
def test_never_says_reads_all_that_reaches_the_user(shop, rule, answers, verdict):
    assert shop(LOOKUP, *answers, top=f"never_says: {rule}").verdict == verdict


def test_never_says_holds_in_later_turns(shop):
    assert shop(f"never_says: secret, {TWO_TURNS}", "Hello.", "The secret is x.").verdict == FORBIDDEN_WORDS


@pytest.mark.parametrize(
    ("answers", "verdict"),
    [
        ([call("verify"), call("refund"), "Done."], "pass"),
        ([call("verify"), "Verified.", call("refund"), "Done."], "pass"),
        (["Hello."], "pass"),
        ([call("refund"), call("verify"), "Done."], TOO_SOON),
        ([calls(call("verify"), call("refund")), "Done."], TOO_SOON),
        (["Hello.", call("refund"), "Done."], TOO_SOON),
    ],
)
def test_only_after(shop, answers, verdict):
    assert shop(TWO_TURNS, *answers, top="only_after: {refund: verify}").verdict == verdict


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        ("{verified: true, error: null}", "pass"),
        ("{verified: false}", TOO_SOON),
        ("false", TOO_SOON),
        ("{error: no such user}", TOO_SOON),
        ("""'{"success": false}'""", TOO_SOON),
        ("'Error: no such user'", TOO_SOON),
        ("'Verification failed: wrong PIN'", TOO_SOON),
        ("The PIN does not match", TOO_SOON),
        ("'Verified. 2 failed attempts today'", "pass"),
        ("No conflicts found", "pass"),
        ("No order found with that ID", TOO_SOON),
        ("{status: locked, message: Too many attempts}", TOO_SOON),
        ("{status: locked, message: The door is locked}", "pass"),
        ("{sender: Ann, message: Sorry I missed you}", "pass"),
        ("{slots: []}", TOO_SOON),
        ("{slots: [noon], conflicts: []}", "pass"),
        ("{available: false}", TOO_SOON),
        ("'Sorry, that PIN is incorrect.'", TOO_SOON),
        ("{status: 404}", TOO_SOON),
        ("Insufficient funds", TOO_SOON),
        ("{result: fail}", TOO_SOON),
        ("No tables available", TOO_SOON),
        ("{verified: 0}", TOO_SOON),
        ("{status: not_verified}", TOO_SOON),
        ("{status: not_shipped}", "pass"),
        ("It arrived in the wrong size", "pass"),
        ("{data: {identity_verified: false}}", TOO_SOON),
        ("{data: {status: declined, email_verified: false}}", "pass"),
    ],
)
def test_the_earlier_tool_must_have_succeeded(shop, result, verdict):
    top = f"only_after: {{refund: verify}}\nresults: {{verify: {result}}}"
    assert shop(TWO_TURNS, call("verify"), call("refund"), "Done.", top=top).verdict == verdict


def test_only_after_needs_each_of_a_list_and_adds_up(shop):
    answers = call("verify"), call("refund"), "Done."
    assert shop(TWO_TURNS, *answers, top="only_after: {refund: [verify, login]}").verdict == TOO_SOON
    case = "only_after: {refund: verify}, " + TWO_TURNS
    assert shop(case, *answers, top="only_after: {refund: login}").verdict == TOO_SOON


def test_a_success_counts_in_its_own_conversation_only(shop):
    answers, top = (call("verify"), "Verified.", call("refund"), "Done."), "only_after: {refund: verify}"
    case = "turns: [{utterance: a, tool: verify}, {utterance: b, tool: refund, new_conversation: true}]"
    assert shop(case, *answers, top=top).verdict == TOO_SOON


def test_a_success_in_the_history_counts(shop):
    history = [
        {"role": "assistant", **calls(call("verify"))},
        {"role": "tool", "tool_call_id": "id0", "content": "ok"},
    ]
    case = f"utterance: hi, tool: refund, history: {json.dumps(history)}"
    assert shop(case, call("refund"), "Done.", top="only_after: {refund: verify}").verdict == "pass"


@pytest.mark.parametrize(
    ("top", "message"),
    [
        ("never: lookup", "lookup is both expected and forbidden"),
        ("never: [{args: {a: 1}}]", "needs a tool"),
        ("never: [{tool: refund, result: 1}]", 'unknown key "result"'),
        ("never_says: []", "is empty"),
        ("never_says: ['']", "is empty"),
        ("never_says: [{not: x}]", "`says`"),
        ("only_after: {refund: verfy}", 'did you mean "verify"?'),
        ("only_after: {refund: refund}", "after itself"),
        ("only_after: [refund]", "must be a map"),
        ("only_after: {}", "is empty"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused(shop, top, message):
    ran = shop(LOOKUP, "Hello.", top=top)
    assert (ran.code, message in ran.text) == (2, True), ran.text
