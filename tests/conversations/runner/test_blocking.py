"""Async code that blocks is held to the time limit, and no other case pays for it."""

import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

import callsheet
from callsheet.conversations.runner import state
from callsheet.support import user_loop
from tests.scripted import call, last_said, run_suite

# "block" waits until "wait" is in flight, and then holds the loop for a second, while "wait" is ready.
NEIGHBOURS = """
import asyncio, time

asked, is_waiting, was_blocked = [], asyncio.Event(), asyncio.Event()

async def work(what):
    asked.append(what)
    if what == "block":
        await is_waiting.wait()
        time.sleep(SECONDS)
        was_blocked.set()
    else:
        is_waiting.set()
        await was_blocked.wait()
        await asyncio.sleep(SECONDS if what == "slow" else 0)
    return "wrong" if what == "wrong" else "done"

async def respond(messages): return await work(messages[-1]["content"])
"""


@pytest.fixture
def beside_a_block(cli, module):
    def run(case, *flags, seconds=2, top=""):
        module("app", f"SECONDS = {seconds}\n{NEIGHBOURS}")
        suite = f"{top}\ncases: [{{{case}}}, {{utterance: block, reply: done, within: 1}}]"
        return run_suite(cli, suite, *(flags if top else ("--target", "python:app:respond", *flags)))

    return run


@pytest.fixture
def control(monkeypatch, fast_forward):
    """`control.hang()` blocks past the time limit, until the test ends."""
    released = threading.Event()
    control = SimpleNamespace(hang=lambda: (fast_forward(600), released.wait()), skip=fast_forward)
    monkeypatch.setitem(sys.modules, "control", control)
    yield control
    released.set()


@pytest.fixture
def _soon_wedged(monkeypatch):
    monkeypatch.setattr(user_loop, "WEDGE_MARGIN_SECONDS", 0.2 - 600)


def seconds():
    return [each.seconds for each in callsheet.read_results("out.json").results]


def asked(what):
    return sys.modules["app"].asked.count(what)


def test_a_case_that_was_held_up_is_timed_again_alone(beside_a_block):
    ran = beside_a_block("utterance: wait, reply: done, within: 1")
    assert (ran.outcomes, asked("wait"), asked("block")) == (["pass", "fail"], 2, 1)
    assert ran.entries[1]["layer"] == "latency"


def test_a_slow_case_is_not_excused_by_a_block(beside_a_block):
    assert beside_a_block("utterance: slow, reply: done, within: 1").verdict == "fail latency over-budget"


def test_a_wrong_answer_is_not_asked_for_again(beside_a_block):
    ran = beside_a_block("utterance: wrong, reply: done, within: 1")
    assert (ran.verdict, asked("wrong")) == ("fail reply wrong-reply", 1)


def test_a_time_that_decides_nothing_is_kept_less_the_block(beside_a_block, cli):
    ran = beside_a_block("utterance: wait, reply: done")
    assert (ran.verdict, asked("wait")) == ("pass", 1)
    assert seconds()[0] < 1
    assert "held up" in ran.text
    cli("run", "suite.yaml", "--replay", "out.json", "--budget", 1, "-t", 0, "-o", "again.json")
    assert "time-unknown" in Path("again.json").read_text()


def test_a_block_does_not_time_its_neighbour_out(beside_a_block):
    ran = beside_a_block("utterance: wait, reply: done", "--timeout", 2, seconds=4)
    assert (ran.outcomes, ran.entries[1]["layer"]) == (["pass", "error"], "transport")


def test_a_real_tool_is_never_run_twice_for_its_time(beside_a_block, model):
    def answer(body):
        return "done" if body["messages"][-1]["role"] == "tool" else call("work", what=last_said(body))

    case = "utterance: wait, tool: work, within: 1"
    ran = beside_a_block(case, "--target", model(answer).target, top="execute: python:app")
    assert (ran.verdict, asked("wait")) == ("error harness time-unknown", 1)
    assert "-j 1" in ran.text


def test_waiting_for_a_turn_on_the_loop_is_not_counted(cli, module):
    module(
        "app", "import time\nasked = []\nasync def respond(): asked.append(1); time.sleep(0.3); return 'hi'"
    )
    suite = str([{"utterance": f"n{n}", "reply": "hi", "within": 1.5} for n in range(8)])
    ran = run_suite(cli, suite, "--target", "python:app:respond", "-j", 8, "--timeout", 1.5)
    assert (ran.code, asked(1)) == (0, 8)
    assert min(seconds()) >= 0.29


def test_a_shared_worker_blocks_on_the_clock_of_the_case_that_woke_it(cli, module):
    module(
        "app",
        """
        import asyncio, time
        jobs, workers = asyncio.Queue(), []
        async def serve():
            while True:
                job = await jobs.get()
                time.sleep(0.3)
                job.set_result("hi")
        async def respond():
            workers or workers.append(asyncio.create_task(serve()))
            jobs.put_nowait(job := asyncio.Future())
            return await job
        """,
    )
    suite = "{within: 0.2, cases: [{utterance: a, reply: hi}, {utterance: b, reply: hi}]}"
    assert run_suite(cli, suite, "--target", "python:app:respond", "-j", 1).outcomes == ["fail", "fail"]


@pytest.mark.usefixtures("control", "_soon_wedged")
@pytest.mark.parametrize(
    ("top", "code", "verdict"),
    [
        ("", "async def respond(): await hang_once(); return 'hi'", "error transport timeout"),
        ("hooks: python:app", "async def before(case): await hang_once()", "error harness hook-failed"),
        ("execute: python:app", "async def lamp(): await hang_once()", "error execution tool-server"),
    ],
    ids=["target", "hook", "tool"],
)
@pytest.mark.parametrize(
    "hang",
    [
        "control.hang()",
        "await asyncio.to_thread(control.hang)",
        "control.skip(600); await stubborn()",
    ],
)
def test_a_hang_is_an_error_and_the_next_case_runs(cli, module, top, code, verdict, hang):
    module(
        "app",
        f"""
        import asyncio, contextlib, control
        hung = []
        async def stubborn():
            while True:
                with contextlib.suppress(asyncio.CancelledError):
                    await asyncio.Event().wait()
        async def hang_once():
            if not hung:
                hung.append(1)
                {hang}
        def respond(messages):
            lamp = {{"tool_calls": [{{"id": "1", "function": {{"name": "lamp"}}}}]}}
            return lamp if len(messages) == 1 else "hi"
        {code}
        """,
    )
    suite = f"{top}\ncases: [{{utterance: a, reply: hi}}, {{utterance: b, reply: hi}}]"
    ran = run_suite(cli, suite, "--target", "python:app:respond", "--timeout", 600, "-j", 1)
    assert (ran.verdict, ran.outcomes[1]) == (verdict, "pass")


@pytest.mark.usefixtures("control", "_soon_wedged")
def test_what_was_lost_with_a_wedged_loop_is_not_the_tools_fault(cli, module, model):
    module(
        "app",
        """
        import asyncio, control
        replies = []
        async def lamp():
            if not replies:
                replies.append(asyncio.Future())
                control.hang()
            await replies[0]
        """,
    )
    suite = "{execute: 'python:app', cases: [{utterance: a, tool: lamp}, {utterance: b, tool: lamp}]}"
    ran = run_suite(cli, suite, "--target", model(call("lamp")).target, "--timeout", 600, "-j", 1)
    assert [entry["layer"] for entry in ran.entries] == ["execution", "harness"]


@pytest.mark.usefixtures("control")
@pytest.mark.parametrize(("slow", "layer"), [("lamp", "execution"), ("respond", "transport")])
def test_a_time_out_is_blamed_on_what_took_the_time(cli, module, slow, layer):
    """The other one is running when the time is up."""
    module(
        "app",
        f"""
        import asyncio, control
        steps = []
        async def step(name):
            if steps == [{slow!r}]:
                control.skip(200)
                await asyncio.Event().wait()
            if name == {slow!r}:
                steps.append(name)
                control.skip(500)
        async def lamp(): await step("lamp")
        async def respond():
            await step("respond")
            return {{"tool_calls": [{{"id": "1", "function": {{"name": "lamp"}}}}]}}
        """,
    )
    suite = "{execute: 'python:app', cases: [{utterance: a, tool: lamp}]}"
    ran = run_suite(cli, suite, "--target", "python:app:respond", "--timeout", 600)
    assert (ran.outcomes, ran.entries[0]["layer"]) == (["error"], layer)


def test_a_state_is_waited_for_while_the_loop_is_blocked(cli, module, monkeypatch):
    monkeypatch.setattr(state, "WAIT_SECONDS", 1.0)
    module(
        "app",
        """
        import asyncio, time
        world, answered = {"lamp": "off"}, asyncio.Event()
        def state(context): return world
        async def respond(messages):
            if messages[-1]["content"] == "block":
                await answered.wait()
                time.sleep(2)
            else:
                asyncio.get_running_loop().call_later(0.1, world.update, {"lamp": "on"})
                answered.set()
            return "hi"
        """,
    )
    cases = "[{utterance: light, state: {lamp: 'on'}}, {utterance: block, reply: hi}]"
    ran = run_suite(cli, f"hooks: python:app\ncases: {cases}", "--target", "python:app:respond", "-j", 2)
    assert ran.outcomes == ["pass", "pass"]
