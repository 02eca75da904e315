"""Whatever the user's Python does, each case gets a result."""

import sys

import pytest

from tests.scripted import call, run_suite

ODD = """
import asyncio, pytest

CALL = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "lamp"}}]}

async def cancelled(**anything): raise asyncio.CancelledError
def cancelled_in_thread(**anything): raise asyncio.CancelledError
def fails_as_pytest(**anything): pytest.fail("no")
def raises_half_a_character(**anything): raise OSError("caf\\udce9")
def returns_half_a_character(**anything): return "a \\ud83d"
def observed(): return [CALL, {"role": "tool", "tool_call_id": "1", "content": "lit"}, {"content": "Done."}]
def state(context): return {"file": "caf\\udce9"}
"""
BROKEN = [
    "cancelled",
    "cancelled_in_thread",
    "fails_as_pytest",
    "raises_half_a_character",
    "returns_half_a_character",
]


@pytest.fixture(autouse=True)
def _odd(module):
    module("odd", ODD)


@pytest.mark.parametrize("name", BROKEN)
def test_as_a_target(cli, name):
    suite = "[{utterance: a, reply: hi}, {utterance: b, reply: hi}]"
    ran = run_suite(cli, suite, "--target", f"python:odd:{name}", "-j", 1)
    assert (ran.code, ran.outcomes) == (3, ["error", "error"])


@pytest.mark.parametrize("name", BROKEN)
def test_as_a_tool(cli, model, name):
    suite = f"{{execute: 'python:odd', cases: [{{utterance: a, tool: {name}}}]}}"
    assert run_suite(cli, suite, "--target", model(call(name), "Ok").target).verdict == (
        "fail execution tool-raised"
    )


def test_a_state_that_json_cannot_hold(cli, model):
    suite = "{hooks: 'python:odd', cases: [{utterance: a, state: unchanged}]}"
    assert run_suite(cli, suite, "--target", model("Ok").target).verdict == "error harness hook-failed"


@pytest.mark.parametrize(
    "expectation", ["results: {lamp: dim}, reply: Done.", "result: dim, reply: {contains: dim}"]
)
def test_a_scripted_result_that_was_never_given_decides_nothing(cli, expectation):
    ran = run_suite(cli, f"[{{utterance: a, tool: lamp, {expectation}}}]", "--target", "python:odd:observed")
    assert ran.verdict == "skip"


def test_two_modules_of_one_name_are_not_taken_for_each_other(cli, model, tmp_path):
    for folder, door in (("front", "locked"), ("back", "open")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "doors.py").write_text(f"def state(context): return {{'door': '{door}'}}")
        (tmp_path / folder / "suite.yaml").write_text(
            "{hooks: 'python:doors', cases: [{utterance: lock up, state: {door: locked}}]}"
        )
    finished = cli("run", "front", "back", "--target", model("Ok").target)
    sys.modules.pop("doors", None)
    assert finished.code == 2
    assert "another module of that name" in finished.text


@pytest.mark.parametrize(
    ("returned", "rule"),
    [
        ([{"role": "tool", "tool_call_id": "1", "content": "lit"}, {"content": "Hi"}], "calls-hidden"),
        ([{"type": "function_call", "name": "lamp", "content": None}, {"content": "Hi"}], "bad-response"),
        ([{"role": "ai", "tool_calls": [{"function": {"name": "lamp"}}]}, {"content": "Hi"}], "bad-response"),
        ([{"type": "human", "content": "Hi"}], "bad-response"),
        ({"content": "Hi", "tool_calls": [{"name": "lamp", "args": {}}]}, "bad-response"),
        ({"content": [{"text": "Hi"}, {"type": "tool_use", "name": "lamp"}]}, "bad-response"),
    ],
)
def test_calls_in_a_foreign_shape_are_not_taken_for_none(cli, module, returned, rule):
    module("foreign", f"def respond(tools): return {returned!r}")
    ran = run_suite(cli, "[{utterance: a, tool: null}]", "--target", "python:foreign:respond")
    assert (ran.outcomes, ran.findings[0]["rule"]) == (["error"], rule)


def test_a_callable_without_a_signature_is_refused(cli):
    assert run_suite(cli, "[{utterance: a, tool: null}]", "--target", "python:builtins:dict").code == 2
