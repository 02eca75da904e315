"""Cases with a simulated user are judged over the whole conversation."""

import json

import pytest

import callsheet
from callsheet.conversations.runner.simulated.replier import Ending, Line
from tests.scripted import call, last_said, run_suite

OPENING = "utterance: my order arrived broken"
USER = OPENING + ", user: {facts: {order number: '1002'}}"
GOAL = USER + ", tool: refund, args: {order: '1002'}"
ASK, REFUND, DONE = (
    "What is your order number?",
    call("refund", order="1002"),
    "It is refunded. Anything else?",
)

WORLD = """
world = {}
def before(case):
    world.update(orders={str(1000 + n): {"status": "open", "note": "x" * 50} for n in range(SIZE)})
def state(context): return world
def refund(order): world["orders"][order]["status"] = "refunded"
def pay(order): world["orders"][order]["status"] = "refunded"
def lookup(order): return world["orders"][order]
"""


@pytest.fixture
def world(user_module):
    def top(source=WORLD, size=5):
        name = user_module(source.replace("SIZE", str(size)))
        return f"execute: python:{name}\nhooks: python:{name}"

    return top


def saved():
    return callsheet.read_results("out.json").results[0].detail.attempts[0]


@pytest.mark.parametrize(
    ("check", "answers", "verdict"),
    [
        ("", [ASK, REFUND, DONE], "pass"),
        ("", [REFUND, DONE], "pass"),
        ("", [call("lookup"), ASK, call("verify"), REFUND, DONE], "pass"),
        ("", [ASK, DONE], "fail routing missing-call"),
        ("", [ASK, call("lookup"), DONE], "fail routing missing-call"),
        ("", [ASK, call("refund", order="7"), DONE], "fail arguments wrong-argument"),
        ("", [REFUND, ASK, REFUND, DONE], "fail routing extra-call"),
        ("extra_calls: false", [call("lookup"), ASK, REFUND, DONE], "fail routing extra-call"),
        ("never: pay", [call("pay"), ASK], "fail routing forbidden-call"),
        ("never_says: number", [ASK, REFUND, DONE], "fail reply forbidden-words"),
        ("says: {contains: [number, refunded]}", [ASK, REFUND, DONE], "pass"),
        ("reply: {contains: refunded}", [ASK, REFUND, DONE], "pass"),
        ("reply: {contains: refunded}", [REFUND, f"Refunded. {ASK}", "Thanks."], "fail reply wrong-reply"),
    ],
)
def test_the_whole_conversation_is_judged(shop, check, answers, verdict):
    assert shop(f"{GOAL}, {check}", *answers).verdict == verdict


def test_the_users_lines_are_saved_and_a_finding_points_at_its_turn(shop):
    ran = shop(GOAL, ASK, call("refund", order="7"), DONE)
    assert [turn.utterance for turn in saved().turns] == [each.sent for each in saved().transcript.turns]
    assert "1002" in saved().turns[1].utterance
    assert (ran.findings[0]["turn"], ran.findings[0]["event"]) == (1, 0)


def test_a_scripted_result_is_given_in_whichever_turn_the_call_comes(shop):
    shop(GOAL + ", result: {amount: 12}", ASK, REFUND, DONE)
    assert json.loads(shop.model.requests[-1]["messages"][-1]["content"]) == {"amount": 12}


@pytest.mark.parametrize(
    ("answers", "verdict"),
    [
        ([call("lookup", order="7"), ASK, call("refund", order="7"), REFUND, DONE], "pass"),
        ([ASK, REFUND, call("pay", order="1003"), DONE], "fail execution wrong-state"),
    ],
)
def test_other_tools_may_raise_but_not_change_more(shop, world, answers, verdict):
    assert shop(GOAL + ", state: {orders.1002.status: refunded}", *answers, top=world()).verdict == verdict


def test_a_named_tool_that_only_raised_is_no_success(shop, world):
    ran = shop(USER + ", tool: refund", call("refund", order="7"), DONE, top=world())
    assert ran.verdict == "fail execution tool-raised"


SOLVED = USER + ", solution: [{tool: refund, args: {order: '7'}}, {tool: refund, args: {order: '1002'}}]"


@pytest.mark.parametrize("size", [5, 30_000])
@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ([ASK, call("pay", order="1002"), DONE], None),
        ([DONE], 'orders.1002.status: the solution gives "refunded", got "open"'),
        ([REFUND, call("pay", order="1003"), DONE], 'orders.1003.status: the solution gives "open"'),
    ],
)
def test_any_route_to_the_solutions_state_will_do(shop, world, tmp_path, size, answers, message):
    ran = shop(SOLVED, *answers, top=world(size=size))
    assert ran.verdict == ("fail execution wrong-state" if message else "pass")
    assert not message or message in ran.findings[0]["message"]
    assert (tmp_path / "out.json").stat().st_size < 30_000


def test_a_world_that_is_not_reset_never_passes_an_idle_assistant(shop, world):
    stale = WORLD.replace(
        "def before(case):\n    world.update", "def before(case):\n    world or world.update"
    )
    assert shop(SOLVED, DONE, top=world(stale)).verdict == "error harness hook-failed"


def test_a_new_check_on_a_state_that_was_not_saved_is_no_verdict(shop, cli, world, tmp_path):
    shop(SOLVED, REFUND, DONE, top=world(size=3000))
    more = (
        (tmp_path / "suite.yaml")
        .read_text()
        .replace("solution", "state: {orders.1004: {absent: true}}, solution")
    )
    assert (
        run_suite(cli, more, "--replay", "out.json", output="again.json").verdict
        == "error harness state-unknown"
    )


class Scripted:
    """Stands for a replier, so that each way of ending can be brought about."""

    name, input_tokens, output_tokens, unreported = "scripted", None, None, 0

    def __init__(self, *lines):
        self.lines = iter(lines)

    async def reply(self, so_far, *, is_asked):
        return next(self.lines) if is_asked else Ending("done")


@pytest.mark.parametrize(
    ("lines", "answers", "verdict"),
    [
        ([Ending("stuck", "no idea")], [ASK], "error harness user-stuck"),
        ([Ending("asked_again", "told twice")], [ASK], "fail dialogue asked-again"),
        ([Line("hm")] * 20, [ASK], "fail dialogue too-many-turns"),
        ([Line("hm")] * 20, [*[ASK] * 11, REFUND, DONE], "pass"),
        ([Line("Yes.", is_guess=True)], [ASK, REFUND, DONE], "pass"),
        ([Line("Yes.", is_guess=True)], [ASK, call("refund", order="7"), DONE], "error harness user-guessed"),
        (
            [Line("Yes.", is_guess=True)],
            [call("refund", order="7"), ASK, DONE],
            "fail arguments wrong-argument",
        ),
    ],
)
def test_how_it_ends_and_whose_fault_that_is(shop, monkeypatch, lines, answers, verdict):
    monkeypatch.setattr("callsheet.conversations.runner.attempt.replier_for", lambda *_: Scripted(*lines))
    assert shop(GOAL, *answers).verdict == verdict


def test_the_judge_reads_the_whole_conversation_once(shop, model):
    judge = model('{"pass": false, "reason": "curt"}')
    ran = shop(GOAL + ", judge: It is polite.", ASK, REFUND, DONE, flags=("--judge", judge.target))
    assert (ran.verdict, len(judge.requests)) == ("fail reply judge", 1)
    assert ASK in last_said(judge.requests[0])
    assert "whole transcript" in judge.requests[0]["messages"][0]["content"]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (USER, "expects nothing"),
        (USER + ", asks: true", 'cannot stand beside "user"'),
        (OPENING + ", tool: refund, user: {fact: {a: b}}", 'did you mean "facts"?'),
        (OPENING + ", tool: refund, user: {answers: [{say: no}]}", 'needs "asked" and "say"'),
        (USER + ", solution: [{tool: refund}]", "needs real tools"),
        (OPENING + ", solution: [{tool: refund}]", "simulated user"),
    ],
)
def test_a_goal_that_makes_no_sense_is_refused(shop, case, message):
    ran = shop(case, DONE)
    assert (ran.code, message in ran.text) == (2, True), ran.text
