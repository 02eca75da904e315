"""A goal case's world is read few times, saved small, and its differences are named one by one."""

import sys

import pytest

from tests.scripted import call

DONE = "It is done."
SOLVED = "utterance: refund it, user: {}, solution: [{tool: refund, args: {order: 7}}]"
WORLD = """
import threading
world, reads = {}, []
def before(case):
    world.update(orders=[{"id": n, "status": "open", "note": "x" * 50} for n in range(SIZE)])
def state(context):
    reads.append(1)
    return world
def refund(order): world["orders"]CHANGE
def pay(order):
    refund(order)
    threading.Timer(0.2, world.update, [{"fee": 1}]).start()
"""
UPDATE, APPEND, REMOVE = '[order]["status"] = "refunded"', '.append({"id": "new"})', ".pop(order)"


@pytest.fixture
def world(user_module):
    def top(change, size):
        name = user_module(WORLD.replace("SIZE", str(size)).replace("CHANGE", change))
        return f"execute: python:{name}\nhooks: python:{name}"

    return top


@pytest.mark.parametrize(
    ("change", "size", "message"),
    [
        (UPDATE, 3000, 'orders.7.status: the solution gives "refunded", got "open"'),
        (APPEND, 3000, 'orders.3000: the solution gives {"id":"new"}, got nothing'),
        (REMOVE, 3000, 'orders.7: the solution gives nothing, got {"id":7,'),
        (APPEND, 10, 'compared with the solution, orders lost {"id":"new"}'),
    ],
)
def test_a_list_is_compared_by_its_items(shop, world, tmp_path, change, size, message):
    top = world(change, size)
    (finding,) = shop(SOLVED, DONE, top=top).findings
    assert message in finding["message"]
    assert (tmp_path / "out.json").stat().st_size < 30_000
    assert shop(SOLVED, call("refund", order=7), DONE, top=top).verdict == "pass"
    assert shop(SOLVED, *[call("refund", order=7), call("refund", order=8)], DONE, top=top).code == 1


def test_the_world_is_read_before_and_after_the_solution_and_the_conversation(shop, world):
    case = SOLVED + ", state: {orders.7.status: refunded}"
    assert shop(case, call("refund", order=7), DONE, top=world(UPDATE, 10)).verdict == "pass"
    assert len(sys.modules["users_code"].reads) == 4


def test_a_late_change_is_seen_after_the_solutions_own(shop, world):
    ran = shop(SOLVED, call("pay", order=7), DONE, top=world(UPDATE, 10))
    assert ran.findings[0]["message"] == "fee: the solution gives nothing, got 1"


def test_a_solution_with_a_missing_tool_never_passes_an_idle_assistant(shop, world):
    ran = shop(SOLVED.replace("tool: refund", "tool: verify"), DONE, top=world(UPDATE, 10))
    assert ran.verdict == "error harness hook-failed"
