import sys
import threading
from types import SimpleNamespace

import pytest

from callsheet.conversations.runner import state
from tests.scripted import call, run_suite

WORLD = """
import threading
from datetime import date
from shutil import rmtree

lamps = {"den": "off"}
log = []

def lamp(room):
    threading.Timer(0.1, lamps.__setitem__, (room, "on")).start()
    return {"since": date(2026, 1, 2), "by": object}

def divide(a, b): return a / b
def refund(): log.append("refunded")
def before(case): lamps.update({"den": "off"} | case.given); log.append(f"before {case.id}")
def after(case): log.append(f"after {case.id}")
def state(context): return {"lamps": lamps}
"""
LAMP = call("lamp", room="den")


@pytest.fixture(autouse=True)
def _world(module, monkeypatch):
    module("world", WORLD)
    monkeypatch.setattr(state, "WAIT_SECONDS", 1.0)


def suite(expectation, head="execute: python:world\nhooks: python:world"):
    return f"{head}\ncases: [{{utterance: go, {expectation}}}]"


@pytest.mark.parametrize(
    ("expectation", "answer", "verdict"),
    [
        ("tool: divide", call("divide", a=1, b=0), "fail execution tool-raised"),
        ("tool: divide, error: by zero", call("divide", a=1, b=0), "pass"),
        ("tool: divide, raises: true", call("divide", a=1, b=0), "pass"),
        ("tool: divide, raises: {contains: zero}", call("divide", a=1, b=0), "pass"),
        (
            "tool: divide, raises: {contains: overflow}",
            call("divide", a=1, b=0),
            "fail execution tool-raised",
        ),
        ("tool: divide, raises: true", call("divide", a=1, b=1), "fail execution did-not-raise"),
        ("reply: Done.", call("rmtree", path="nowhere", ignore_errors=True), "fail execution tool-raised"),
        ("state: {lamps.den: 'on'}", LAMP, "pass"),
        ("state: {lamps.den: 'on'}", "Done.", "fail execution wrong-state"),
        ("state: {lamps.den: 'off'}", LAMP, "fail execution wrong-state"),
        ("state: {lamps.den.x.y: 'on'}", "Done.", "fail execution wrong-state"),
        ("state: {lamps.den: dim}, given: {den: dim}", "Done.", "pass"),
        ("state: unchanged", "Done.", "pass"),
        ("state: unchanged", LAMP, "fail execution wrong-state"),
    ],
)
def test_verdict(cli, model, expectation, answer, verdict):
    assert run_suite(cli, suite(expectation), "--target", model(answer, "Done.").target).verdict == verdict
    assert sys.modules["world"].log == ["before go", "after go"]


def test_a_real_result_goes_back_as_json(cli, model):
    server = model(LAMP, "Done.")
    ran = run_suite(cli, suite("tool: lamp"), "--target", server.target)
    assert '"since":"2026-01-02"' in server.requests[1]["messages"][-1]["content"]
    assert list(ran.results["summary"]["stages"]) == ["routing", "execution", "response"]


def test_a_forbidden_call_is_never_run(cli, model):
    head = "execute: python:world\ntools: [{type: function, function: {name: refund}}]"
    ran = run_suite(cli, suite("never: [refund]", head), "--target", model(call("refund"), "Done.").target)
    assert (ran.verdict, sys.modules["world"].log) == ("fail routing forbidden-call", [])


def test_a_tool_that_hangs_is_named(cli, model, module, monkeypatch, fast_forward):
    control = SimpleNamespace(fast_forward=fast_forward, released=threading.Event())
    monkeypatch.setitem(sys.modules, "control", control)
    module("stuck", "import control\ndef hang(): control.fast_forward(600); control.released.wait()")
    hanging = suite("tool: hang", "execute: python:stuck")
    ran = run_suite(cli, hanging, "--target", model(call("hang")).target, "--timeout", "600")
    control.released.set()
    assert ran.verdict == "error execution tool-server"


@pytest.mark.parametrize("expectation", ["state: unchanged", "given: {den: dim}, tool: null"])
def test_without_hooks_state_is_skipped(cli, model, expectation):
    assert run_suite(cli, suite(expectation, ""), "--target", model("Done.").target).outcomes == ["skip"]


@pytest.mark.parametrize(
    "hooks",
    ["def before(case): 1 / 0", "def after(case): 1 / 0", "def state(context): return 5"],
)
def test_a_broken_hook_is_an_error(cli, model, module, hooks):
    module("broken", f"def state(context): return {{'a': 1}}\n{hooks}")
    ran = run_suite(cli, suite("state: unchanged", "hooks: python:broken"), "--target", model("Done.").target)
    assert ran.verdict == "error harness hook-failed"


@pytest.mark.parametrize(
    ("head", "said"), [("hooks: python:empty", "no hooks"), ("execute: python:gone", "cannot import")]
)
def test_a_module_that_cannot_serve_is_refused(cli, model, module, head, said):
    module("empty", "")
    ran = run_suite(cli, suite("tool: null", head), "--target", model("Done.").target)
    assert (ran.code, said in ran.text, "suite.yaml" in ran.text) == (2, True, True)


def test_a_misspelt_state_gets_a_hint(cli, model):
    ran = run_suite(cli, suite("state: {lamp: x}"), "--target", model("Done.").target)
    assert 'did you mean "lamps"' in ran.text


def test_a_failed_clean_up_is_shown_beside_a_failure(cli, model, module):
    module("broken", "def after(case): 1 / 0")
    ran = run_suite(cli, suite("tool: lamp", "hooks: python:broken"), "--target", model("No.").target)
    assert (ran.verdict, "also [harness]" in ran.text) == ("fail routing missing-call", True)
    assert "ZeroDivisionError" in ran.text
