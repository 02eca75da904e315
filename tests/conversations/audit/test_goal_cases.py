"""The audit names the goal cases that an idle assistant would pass."""

import json
from pathlib import Path

import pytest

from tests.scripted import call, run_suite, tools_yaml

WORLD = """
world = {}
def before(case): world.update(orders={str(n): "open" for n in range(SIZE)})
def state(context): return world
def refund(order): world["orders"][order] = "refunded"
def lookup(): return {"found": True}
"""
REFUND, LOOKUP = call("refund", order="1"), call("lookup")


@pytest.fixture
def audited(cli, model, module):
    def run(checks, made, size=3):
        module("idle_world", WORLD.replace("SIZE", str(size)))
        top = tools_yaml("refund", "lookup") + "execute: python:idle_world\nhooks: python:idle_world\n"
        case = f"id: mine, utterance: help me, user: {{facts: {{order number: '1'}}}}, {checks}"
        assistant = model("What is your order number?", made, "It is done.")
        assert run_suite(cli, f"{top}cases: [{{{case}}}]", "--target", assistant.target).verdict == "pass"
        finished = cli("audit", "out.json", "-o", "audit.json", "--min-caught", 100)
        return finished, json.loads(Path("audit.json").read_text())

    return run


@pytest.mark.parametrize(
    "checks", ["solution: [{tool: lookup}]", "state: unchanged", "never: refund", "state: {orders.1: open}"]
)
def test_a_case_that_an_idle_assistant_passes_is_named(audited, checks):
    finished, found = audited(checks, LOOKUP)
    assert (finished.code, found["idle_passes"]) == (1, [{"file": "suite.yaml", "line": 4, "id": "mine"}])
    assert "Goal cases that an idle assistant would pass\n  suite.yaml:4  mine" in finished.out


@pytest.mark.parametrize(
    ("checks", "size"),
    [
        ("tool: refund", 3),
        ("solution: [{tool: refund, args: {order: '1'}}]", 3),
        ("solution: [{tool: refund, args: {order: '1'}}]", 9000),
        ("state: {orders.1: refunded}", 9000),
        ("says: {contains: done}", 3),
    ],
)
def test_any_other_is_one_catch_and_no_more(audited, checks, size):
    finished, found = audited(checks, REFUND, size)
    assert (finished.code, found["mutations"]) == (0, {"idle": {"caught": 1, "total": 1}})
    assert "1 goal case" in finished.out


def test_a_state_that_was_not_read_beforehand_is_no_catch(audited):
    _, found = audited("state: {orders.1: open}, extra_changes: true", LOOKUP)
    assert (found["total"], found["set_apart"]) == (0, {"state": 1})
