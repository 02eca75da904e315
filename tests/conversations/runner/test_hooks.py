import sys

import pytest

from callsheet.conversations.runner import state
from tests.scripted import call, run_suite


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(state, "WAIT_SECONDS", 0.1)
    monkeypatch.setattr(state, "SETTLE_SECONDS", 0.05)


@pytest.fixture
def run(cli, model, module):
    def run_world(code, expectation, *answers, cases=1, flags=()):
        module("world", f"import contextlib, sqlite3\nlog = []\n{code}")
        listed = ", ".join(f"{{id: c{n}, utterance: go, {expectation}}}" for n in range(cases))
        suite = f"{{execute: 'python:world', hooks: 'python:world', cases: [{listed}]}}"
        return run_suite(cli, suite, "--target", model(*answers, "Done.").target, *flags)

    return run_world


def log():
    return sys.modules["world"].log


FIXTURE = """
{} before(case):
    log.append("set up " + case.id)
    yield
    log.append("torn down " + case.id)
def lamp(): log.append("lamp")
"""
STYLES = ["def", "async def", "@contextlib.contextmanager\ndef", "@contextlib.asynccontextmanager\nasync def"]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(("reply", "outcome"), [("Done.", "pass"), ("Other.", "fail")])
def test_before_may_be_written_like_a_fixture(run, style, reply, outcome):
    ran = run(FIXTURE.format(style), f"tool: lamp, reply: {reply}", call("lamp"))
    assert (ran.outcomes, log()) == ([outcome], ["set up c0", "lamp", "torn down c0"])


def test_cases_side_by_side_each_finish_their_own_fixture(run):
    assert run(FIXTURE.format("def"), "reply: Done.", cases=4, flags=("-j", 4)).code == 0
    assert sorted(log()) == [f"{step} c{n}" for step in ("set up", "torn down") for n in range(4)]


def test_a_fixture_stays_in_its_thread(run):
    code = "def before(case):\n db = sqlite3.connect(':memory:')\n yield\n db.close()\n log.append('closed')"
    assert (run(code, "reply: Done.").verdict, log()) == ("pass", ["closed"])


def test_a_fixture_is_finished_after_an_after_hook_that_fails(run):
    ran = run(FIXTURE.format("def") + "def after(case): log.append('after'); 1 / 0", "reply: Done.")
    assert (ran.outcomes, log()) == (["error"], ["set up c0", "after", "torn down c0"])


@pytest.mark.parametrize("style", ["def", "async def"])
@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("before(case): 1 / 0; yield", "`before` hook raised ZeroDivisionError"),
        ("before(case): yield; 1 / 0", "`before` hook raised ZeroDivisionError"),
        ("before(case): yield; yield", "more than once"),
        ("before(case): yield; raise SystemExit(0)", "sys.exit"),
        ("after(case): yield; 1 / 0", "`after` hook raised ZeroDivisionError"),
        ("state(context): yield {}; yield {}", "must return a dict"),
    ],
)
def test_a_hook_that_yields_and_goes_wrong_is_an_error(run, style, code, words):
    ran = run(f"def state(context): return {{}}\n{style} {code}", "state: unchanged")
    assert (ran.outcomes, ran.findings[0]["rule"]) == (["error"], "hook-failed")
    assert words in ran.findings[0]["message"]


@pytest.mark.parametrize("style", ["def", "async def"])
def test_state_may_be_yielded(run, style):
    code = f"{style} state(context): yield {{'log': log}}\n{style} lamp(): log.append('lit'); yield"
    assert run(code, "tool: lamp, state: {log: [lit]}", call("lamp")).verdict == "pass"


@pytest.mark.parametrize(
    ("tool", "expectation", "verdict"),
    [
        ("def lamp(): yield 1; yield 2", "returns: [1, 2]", "pass"),
        ("async def lamp(): yield 1; yield 2", "returns: [1, 2]", "pass"),
        ("def lamp(): yield 'working'; return 'lit'", "returns: lit", "pass"),
        ("def lamp(): return {'lit': (n for n in [1])}", "returns: {equals: {lit: [1]}}", "pass"),
        ("def lamp(): return map(str.upper, 'ab')", "returns: [A, B]", "pass"),
        ("def lamp(): yield; 1 / 0", "reply: Done.", "fail execution tool-raised"),
        ("async def lamp(): yield; 1 / 0", "reply: Done.", "fail execution tool-raised"),
        ("def lamp():\n while True: yield", "reply: Done.", "fail execution tool-raised"),
        ("async def lamp():\n while True: yield", "reply: Done.", "fail execution tool-raised"),
    ],
)
def test_a_tool_that_yields_runs_to_its_end(run, tool, expectation, verdict):
    assert (
        run(f"def after(case): pass\n{tool}", f"tool: lamp, {expectation}", call("lamp")).verdict == verdict
    )


DOOR = """
class Door:
    def __init__(self): self.locked = True
    {}
door = Door()
def unlock(): door.locked = False
def state(context): return {{"door": door}}
"""


@pytest.mark.parametrize("method", ["", "def __str__(self): return 'front'"])
@pytest.mark.parametrize(
    ("expectation", "answers", "verdict"),
    [
        ("state: unchanged", [], "pass"),
        ("state: unchanged", [call("unlock")], "fail execution wrong-state"),
        ("state: {door.locked: false}", [call("unlock")], "pass"),
        ("state: {door.locked: false}", [], "fail execution wrong-state"),
    ],
)
def test_state_reads_the_fields_of_plain_objects(run, method, expectation, answers, verdict):
    assert run(DOOR.format(method), expectation, *answers).verdict == verdict


def test_a_world_that_cannot_be_read_is_never_unchanged(run):
    code = "db = sqlite3.connect(':memory:', check_same_thread=False)\ndef state(context): return {'db': db}"
    ran = run(code, "state: unchanged")
    sys.modules["world"].db.close()
    assert ran.outcomes == ["error"]
    assert 'a Connection at "db"' in ran.text
