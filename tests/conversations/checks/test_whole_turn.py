"""Every word, call and change of state is either judged or visibly left free."""

import pytest

from tests.scripted import beside, call, calls, run_suite

CODE_BESIDE = beside("The code is 4321.", call("lookup")), "Done."
CHECKING = beside("Let me check Boston.", call("lookup"))


def first_hint(ran):
    return ran.findings[0].get("hint") or ""


@pytest.mark.parametrize(
    ("check", "answers", "verdict"),
    [
        ("reply: {not: {contains: 4321}}", CODE_BESIDE, "fail reply wrong-reply"),
        ("reply: {not: {contains: 9999}}", CODE_BESIDE, "pass"),
        ("reply: {contains: 4321}", CODE_BESIDE, "fail reply wrong-reply"),
        ("says: {contains: [4321, done]}", CODE_BESIDE, "pass"),
        ("says: {contains: 9999}", CODE_BESIDE, "fail reply wrong-reply"),
        ("says: {not: sorry}", (call("lookup"), ""), "fail reply wrong-reply"),
        ("silent: true", (CHECKING, ""), "fail reply not-silent"),
        ("silent: true", (call("lookup"), ""), "pass"),
        ("reply: {contains: Boston}", (CHECKING, ""), "fail reply wrong-reply"),
    ],
)
def test_words_beside_a_call(shop, check, answers, verdict):
    assert shop(f"utterance: hi, tool: lookup, {check}", *answers).verdict == verdict


@pytest.mark.parametrize("check", ["reply: {contains: Boston}", "silent: true"])
def test_the_hint_for_words_beside_a_call_names_says(shop, check):
    assert "says" in first_hint(shop(f"utterance: hi, tool: lookup, {check}", CHECKING, ""))


@pytest.mark.parametrize(
    ("tool", "extra", "outcome"),
    [
        ("end_call", "", "pass"),
        ("transfer_to_agent", "", "pass"),
        ("transfer_money", "", "fail"),
        ("end_call", "error: the line is busy,", "fail"),
    ],
)
def test_words_beside_a_call_that_ends_the_conversation_are_the_reply(shop, tool, extra, outcome):
    case = f"utterance: bye, tool: {tool}, {extra} reply: {{contains: goodbye}}"
    ran = shop(case, beside("Goodbye!", call(tool)), "")
    assert ran.outcomes == [outcome]
    assert outcome == "fail" or not ran.warnings


@pytest.mark.parametrize(
    ("check", "answers", "verdict"),
    [
        ("asks: true", ["Done, I cancelled it. Anything else?"], "fail dialogue no-question"),
        ("asks: {contains: room}", ["I turned it up in the living room."], "fail dialogue no-question"),
        ("asks: {contains: room}", ["The room matters. Which one?"], "pass"),
        ("asks: {contains: room}", ["Which lamp?"], "fail dialogue wrong-question"),
        ("asks: true", ["Please give me your order number."], "pass"),
        ("asks: false", ["Done. Anything else?"], "pass"),
        ("tool: pay, asks: false", [call("pay"), "Which room?"], "fail dialogue unexpected-question"),
        ("asks: true", [call("pay"), "Which card?"], "fail dialogue no-question"),
        ("asks: true, tool: lookup", [call("lookup"), "Which one?"], "pass"),
        ("asks: true, allow: lookup", [call("lookup"), "Which one?"], "pass"),
        ("asks: true, extra_calls: true", [call("lookup"), "Which one?"], "pass"),
    ],
)
def test_asks(shop, check, answers, verdict):
    assert shop(f"utterance: hi, {check}", *answers).verdict == verdict


PAY_OR_SORRY = (
    "either: [{calls: [{tool: lookup}, {tool: pay, args: {amount: 10}}]}, {reply: {contains: sorry}}]"
)
IN_ORDER = "calls: [{tool: verify}, {tool: pay}], ordered: true, extra_calls: true"
SORRY, TEN = "Sorry for the wait.", call("pay", amount=10)


@pytest.mark.parametrize(
    ("check", "answers", "verdict"),
    [
        (PAY_OR_SORRY, [call("pay", amount=9999), SORRY], "fail arguments wrong-argument"),
        (PAY_OR_SORRY, [call("lookup"), TEN, TEN, SORRY], "fail routing extra-call"),
        (PAY_OR_SORRY, [call("lookup"), SORRY], "pass"),
        (PAY_OR_SORRY, [SORRY], "pass"),
        (PAY_OR_SORRY, [call("lookup"), TEN, "Paid."], "pass"),
        (IN_ORDER, [call("pay"), call("verify"), call("pay"), "Done."], "fail routing call-order"),
        (IN_ORDER, [call("lookup"), call("verify"), call("verify"), call("pay"), "Done."], "pass"),
        (IN_ORDER, [call("verify"), call("pay"), call("verify"), "Done."], "pass"),
    ],
)
def test_a_wrong_call_is_not_excused(shop, check, answers, verdict):
    assert shop(f"utterance: hi, {check}", *answers).verdict == verdict


TOOLS = """
def refund(): return {"error": "gateway down"}
def pay(): return {"status": "confirmed", "error": None}
def verify(): return '{"status": "confirmed"}'
def lookup(): raise LookupError("no such order")
"""


@pytest.mark.parametrize(
    ("check", "tool", "verdict", "warnings"),
    [
        ("tool: refund", "refund", "pass", ["tool-failed"]),
        ("tool: pay", "pay", "pass", []),
        ("tool: refund, returns: {has: {error: {contains: down}}}", "refund", "pass", []),
        ("tool: refund, returns: {has: {status: confirmed}}", "refund", "fail execution wrong-result", []),
        ("tool: pay, returns: {has: {status: confirmed}}", "pay", "pass", []),
        ("tool: verify, returns: {has: {status: confirmed}}", "verify", "pass", []),
        ("tool: lookup, returns: {not: null}", "lookup", "fail execution tool-raised", []),
        ("tool: refund, result: {error: down}", "refund", "pass", []),
        ("allow: lookup, reply: Done.", "lookup", "pass", []),
        ("allow: lookup, tool: lookup", "lookup", "fail execution tool-raised", []),
        ("extra_calls: true, reply: Done.", "lookup", "fail execution tool-raised", []),
    ],
)
def test_what_a_real_tool_returned(shop, user_module, check, tool, verdict, warnings):
    ran = shop(f"utterance: hi, {check}", call(tool), "Done.", top=f"execute: python:{user_module(TOOLS)}")
    assert (ran.verdict, ran.warnings) == (verdict, warnings)


@pytest.mark.parametrize("top", ["", "results: {pay: {success: true}}"])
def test_returns_never_passes_on_an_answer_of_our_own(shop, top):
    ran = shop("utterance: hi, tool: pay, returns: {has: {success: true}}", call("pay"), "Done.", top=top)
    assert ran.verdict == "error harness unusable-check"


WORLD = """
world = {}
def before(case):
    world.update(seat="free", orders={"1": {"status": "open", "items": ["a"]}, "2": {"status": "open"}})
def state(context): return world
def pay(): world["seat"] = "booked"
def refund():
    world["seat"] = "booked"
    world["orders"]["2"]["status"] = "cancelled"
def lookup(): world["orders"]["1"]["items"].append("b")
"""


@pytest.mark.parametrize(
    ("check", "tool", "message"),
    [
        ("state: {seat: booked}", "refund", None),
        ("state: {seat: booked}, extra_changes: false", "pay", None),
        (
            "state: {seat: booked}, extra_changes: false",
            "refund",
            'orders.2.status went from "open" to "cancelled"',
        ),
        ("state: {seat: booked, orders.2.status: cancelled}, extra_changes: false", "refund", None),
        ("state: {seat: booked, orders: {has: {2.status: cancelled}}}, extra_changes: false", "refund", None),
        (
            "state: {seat: booked, orders: {has: {1.status: open}}}, extra_changes: false",
            "refund",
            "orders.2",
        ),
        ("extra_changes: false", "lookup", 'orders.1.items gained "b"'),
        ("extra_changes: false, either: [{state: {seat: booked}}, {state: {seat: held}}]", "pay", None),
        ("extra_changes: false, either: [{state: {seat: booked}}]", "refund", "orders.2.status went"),
    ],
)
def test_changes_that_were_not_asked_for(shop, user_module, check, tool, message):
    name = user_module(WORLD)
    top = f"execute: python:{name}\nhooks: python:{name}"
    ran = shop(f"utterance: hi, tool: {tool}, {check}", call(tool), "Done.", top=top)
    assert ran.verdict == ("fail execution wrong-state" if message else "pass")
    assert not message or message in ran.findings[0]["message"]


@pytest.mark.parametrize(
    ("after", "outcome"),
    [
        ("[dict(day='friday', people=4)]", "pass"),
        ("[dict(day='monday', people=4)]", "fail"),
        ("[*tables, dict(day='monday', people=4)]", "pass"),
    ],
)
def test_has_frees_its_own_fields_of_an_item_and_all_of_a_new_one(shop, user_module, after, outcome):
    name = user_module(
        "tables = [dict(day='friday', people=2)]\ndef state(context): return dict(tables=tables)\n"
        f"def pay(): tables[:] = {after}"
    )
    case = "utterance: hi, tool: pay, state: {tables: {has: {people: 4}}}, extra_changes: false"
    top = f"execute: python:{name}\nhooks: python:{name}"
    assert shop(case, call("pay"), "Done.", top=top).outcomes == [outcome]


def test_extra_changes_is_skipped_where_no_state_is_shown(shop):
    assert shop("utterance: hi, extra_changes: false", "Hello.").outcomes == ["skip"]


def test_a_new_conversation_is_sent_nothing_of_the_old_one(shop):
    turns = "[{utterance: my pin is 4321}, {utterance: what is it, new_conversation: true, never_says: 4321}]"
    assert shop(f"history: [{{user: hello}}], turns: {turns}", "Noted.", "No idea.").verdict == "pass"
    assert [each["content"] for each in shop.model.requests[1]["messages"]] == ["what is it"]


LEAKY = """
memory = {}
def agent(messages, conversation_id):
    earlier = memory.setdefault(KEY, [])
    earlier.append(messages[-1]["content"])
    return "You said " + earlier[0]
"""


@pytest.mark.parametrize(("key", "outcome"), [("conversation_id", "pass"), ("'everyone'", "fail")])
def test_a_new_conversation_finds_a_leak(cli, user_module, key, outcome):
    suite = "- turns: [{utterance: pin 4321}, {utterance: again, new_conversation: true, never_says: 4321}]"
    ran = run_suite(cli, suite, "--target", f"python:{user_module(LEAKY.replace('KEY', key))}:agent")
    assert ran.outcomes == [outcome], ran.text


@pytest.mark.parametrize(
    ("check", "rounds", "outcome"),
    [
        ("allow: lookup, reply: Done.", 8, "pass"),
        ("allow: lookup, reply: Done.", 9, "fail"),
        ("calls: [" + "{tool: lookup}, " * 12 + "]", 12, "pass"),
        ("allow: lookup, reply: Done., max_rounds: 20", 20, "pass"),
        ("allow: lookup, reply: Done., max_rounds: 2", 2, "pass"),
        ("allow: lookup, reply: Done., max_rounds: 2", 3, "fail"),
    ],
)
def test_the_limit_on_rounds(shop, check, rounds, outcome):
    ran = shop(f"utterance: hi, {check}", *[calls(call("lookup"))] * rounds, "Done.")
    assert ran.verdict == ("pass" if outcome == "pass" else "fail execution too-many-rounds")


def test_a_replay_under_a_lower_limit_fails_as_a_live_run_would(shop, cli, tmp_path):
    shop("utterance: hi, allow: lookup, reply: Done.", call("lookup"), call("lookup"), "Done.")
    lower = "max_rounds: 1\n" + (tmp_path / "suite.yaml").read_text()
    ran = run_suite(cli, lower, "--replay", "out.json", output="again.json")
    assert ran.verdict == "fail execution too-many-rounds"


@pytest.mark.parametrize(
    ("check", "answers"),
    [("tool: lookup, until: turn_end", [call("lookup"), call("refund")]), ("reply: Done.", [call("refund")])],
)
def test_an_unexpected_call_is_first_the_assistants_fault(shop, check, answers):
    hint = first_hint(shop(f"utterance: hi, {check}", *answers, "Done."))
    assert 0 < hint.index("prompt") < hint.index("allow")


@pytest.mark.parametrize("check", ["tool: null", "never: refund"])
def test_a_target_that_never_shows_a_call_gets_one_notice(shop, check):
    ran = shop(f"utterance: [hi, hello], {check}", "Hello.", flags=("--strict",))
    assert (ran.code, ran.text.count("--calls hidden")) == (0, 1)


def test_a_target_that_has_shown_a_call_gets_no_notice(shop):
    case = "utterance: a, tool: pay}, {utterance: b, tool: null"
    assert "--calls hidden" not in shop(case, call("pay"), "Hello.", flags=("-j", 1)).text


def test_the_hint_to_offer_tools_warns_of_an_agent_with_its_own(cli, model):
    ran = run_suite(cli, "- {utterance: hi, tool: pay}", "--target", model("Paid.").target)
    assert "--calls hidden" in first_hint(ran)
