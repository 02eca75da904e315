"""The page on voice agents. A scripted agent stands in for the Pipecat example, which has its own check."""

import re

import pytest

from benchmarks.servers.scripted_agent import Reply, Script, application
from tests.conversations.calls.conftest import on_our_clock  # noqa: F401
from tests.docs.pages import ROOT, blocks, commands, save_files

PAGE = ROOT / "docs/how-to/voice-agent.md"
MIAMI = Reply(
    "It is sunny in Miami today.",
    heard="What is the weather in Miami?",
    call=("get_weather", {"city": "Miami"}, {}),
)
BOSTON = Reply(
    "It is cloudy in Boston today. Tomorrow will bring heavy rain and a strong wind from the east.",
    call=("get_weather", {"city": "Boston"}, {}),
)
TIMER = Reply("Your timer is set for five minutes.", call=("set_timer", {"duration_seconds": 300}, {}))


@pytest.fixture
def call(cli, module, on_our_clock):  # noqa: F811
    """Runs the page's nth call against an agent that gives `replies`."""
    save_files(PAGE, module)

    def run(number, *replies, **script):
        agent = Script(list(replies), greeting=Reply("Welcome to the kitchen.", delay=0.3), **script)
        address = f"{on_our_clock(application(agent))}/pipecat"
        command = [each for each in commands(PAGE) if each[0] == "run"][number]
        return cli(*(word.replace("ws://127.0.0.1:8765/ws", address) for word in command))

    return run


def test_the_first_call_passes(call):
    finished = call(0, MIAMI)
    assert finished.code == 0, finished.text
    assert finished.out.splitlines()[:5] == blocks(PAGE, "text")[0].splitlines()[:5]


def test_an_agent_that_stops_passes_the_interruption(call):
    finished = call(1, BOSTON, TIMER)
    assert finished.code == 0, finished.text


def test_an_agent_that_talks_on_fails_as_printed(call):
    finished = call(2, BOSTON, TIMER, stop_after=None)
    heading, *_, hint = blocks(PAGE, "text")[1].splitlines()
    assert finished.code == 1, finished.text
    assert finished.out.startswith(heading)
    assert hint in finished.out


def test_the_files_that_it_names_are_in_the_checkout():
    named = re.findall(r"/path/to/callsheet/(\S+)", PAGE.read_text("utf-8"))
    assert named
    assert [name for name in named if not (ROOT / name).is_file()] == []
