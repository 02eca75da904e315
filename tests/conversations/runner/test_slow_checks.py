"""A check that takes long holds up no other case, and hides no other finding."""

import asyncio
import json
import sys

import pytest

from callsheet.conversations.checks import pairing
from callsheet.conversations.matchers import patterns
from callsheet.conversations.runner import checking, state
from tests.scripted import call, calls, last_said, run_suite, tools_yaml

SLOW, TEXT = "{regex: '^(a|aa)+$'}", "a" * 200 + "!"
PAY = call("pay", to=TEXT, amount=5)
SCHEMA = {"type": "object", "properties": {"to": {"type": "string", "pattern": "^(a|aa)+$"}}}


@pytest.fixture(autouse=True)
def _short_limits(monkeypatch):
    monkeypatch.setattr(patterns, "TIME_LIMIT", 0.05)
    monkeypatch.setattr(state, "WAIT_SECONDS", 0.1)


@pytest.fixture
def world(module):
    module(
        "world", f"paid = []\ndef pay(**args): paid.append(1)\ndef state(_): return {{'a': '{TEXT}', 'b': 1}}"
    )


@pytest.mark.usefixtures("world")
@pytest.mark.parametrize(
    ("case", "answer"),
    [
        (f"reply: {SLOW}", TEXT),
        (f"tool: pay, args: {{to: {SLOW}}}, result: ok", PAY),
        (f"never: [{{tool: pay, args: {{to: {SLOW}}}}}]", PAY),
        (f"state: {{a: {SLOW}}}", TEXT),
        (f"tool: pay, tools: [{json.dumps({'name': 'pay', 'parameters': SCHEMA})}]", PAY),
    ],
    ids=["reply", "script", "rule", "state", "schema"],
)
def test_other_cases_are_not_timed_with_it(cli, model, monkeypatch, case, answer):
    monkeypatch.setattr(patterns, "TIME_LIMIT", 1.5)
    quick_ones = []

    async def respond(body):
        if last_said(body) == "slow":
            return answer if len(body["messages"]) == 1 else "Done."
        quick_ones.append(1)
        await asyncio.sleep(0.15)
        return "hi"

    others = ", ".join(f"{{utterance: n{n}, reply: hi, within: 1}}" for n in range(6))
    suite = f"{tools_yaml('pay')}hooks: python:world\ncases: [{{utterance: slow, {case}}}, {others}]"
    ran = run_suite(cli, suite, "--target", model(respond).target, "-j", 4, "--timeout", 1.2)
    assert (ran.verdict, ran.outcomes[1:], len(quick_ones)) == ("error harness slow-pattern", ["pass"] * 6, 6)


def test_an_ordinary_check_needs_no_thread(cli, model, monkeypatch):
    monkeypatch.setattr(checking, "QUICK_SECONDS", 30)
    monkeypatch.delattr(checking, "off_loop")
    suite = "[{utterance: a, tool: pay, args: {to: {regex: a}}, result: ok, reply: {regex: Done}}]"
    assert run_suite(cli, suite, "--target", model(PAY, "Done.").target).verdict == "pass"


@pytest.mark.parametrize(("reply", "verdict"), [("a", "pass"), ("b", "fail reply wrong-reply")])
def test_a_pattern_that_is_only_slowish_gets_its_verdict(cli, model, monkeypatch, reply, verdict):
    monkeypatch.setattr(checking, "QUICK_SECONDS", 0)
    monkeypatch.setattr(patterns, "TIME_LIMIT", 30)
    suite = f"[{{utterance: a, reply: {SLOW}}}]"
    assert run_suite(cli, suite, "--target", model("a" * 22 + reply).target).verdict == verdict


@pytest.mark.usefixtures("world")
@pytest.mark.parametrize(
    ("case", "verdict"),
    [
        (f"tool: refund, reply: {SLOW}", "fail routing wrong-tool"),
        (f"tool: pay, args: {{to: {SLOW}, amount: 6}}", "fail arguments wrong-argument"),
        (f"tool: pay, args: {{to: {SLOW}, amount: 6}}, result: ok", "fail arguments wrong-argument"),
        (f"tool: pay, args: {{to: {SLOW}}}, reply: Done.", "fail reply wrong-reply"),
        (f"tool: pay, reply: {SLOW[:-1]}, contains: paid}}", "fail reply wrong-reply"),
        (f"tool: refund, never: [{{tool: pay, args: {{to: {SLOW}}}}}]", "fail routing wrong-tool"),
        (f"tool: pay, state: {{a: {SLOW}, b: 2}}", "fail execution wrong-state"),
        (f"tool: pay, args: {{to: {SLOW}, amount: 5}}", "error harness slow-pattern"),
        (f"tool: pay, args: {{to: {SLOW}}}, reply: {{not: {SLOW}}}", "error harness slow-pattern"),
        (f"tool: pay, either: [{{reply: {SLOW}}}, {{reply: Done.}}]", "error harness slow-pattern"),
        (
            f"asks: true, extra_calls: true, never: [{{tool: pay, args: {{to: {SLOW}}}}}]",
            "error harness slow-pattern",
        ),
    ],
)
def test_only_a_definite_failure_is_one(cli, model, case, verdict):
    suite = f"{tools_yaml('pay', 'refund')}hooks: python:world\ncases: [{{utterance: a, {case}}}]"
    live = run_suite(cli, suite, "--target", model(PAY, TEXT).target)
    again = run_suite(cli, suite, "--replay", "out.json", output="again.json")
    assert (live.verdict, again.verdict) == (verdict, verdict)


@pytest.mark.usefixtures("world")
def test_a_call_that_may_be_forbidden_is_not_run(cli, model):
    case = f"utterance: a, never: [{{tool: pay, args: {{to: {SLOW}}}}}]"
    suite = f"{tools_yaml('pay')}execute: python:world\ncases: [{{{case}}}]"
    assert run_suite(cli, suite, "--target", model(PAY, "Done.").target).outcomes == ["error"]
    assert sys.modules["world"].paid == []


def test_many_values_that_are_each_too_slow(cli, model):
    many = calls(*(call("pay", to=f"{TEXT}{n}") for n in range(600)))
    suite = f"[{{utterance: a, tool: pay, args: {{to: {SLOW}}}}}]"
    assert run_suite(cli, suite, "--target", model(many, "Done.").target).outcomes in (["fail"], ["error"])


def test_the_work_for_surplus_calls_grows_linearly(cli, model, monkeypatch):
    compared, compare = [], pairing.argument_problems
    monkeypatch.setattr(pairing, "argument_problems", lambda *a, **k: compared.append(1) or compare(*a, **k))
    many = calls(*(call("pay", amount=n) for n in range(600)))
    suite = "[{utterance: a, tool: pay, args: {amount: 5}, result: ok}]"
    live = run_suite(cli, suite, "--target", model(many, "Done.").target)
    again = run_suite(cli, suite, "--replay", "out.json", output="again.json")
    assert live.verdict == again.verdict == "fail routing extra-call"
    assert len(compared) <= 600 * 10
