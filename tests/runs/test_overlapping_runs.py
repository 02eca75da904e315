"""Two runs in one folder that write the same outputs."""

import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from callsheet import exit_code, read_results
from tests.runs.commands import OUTPUT_FLAGS, OUTPUTS
from tests.waiting import wait_until

# It gives ANSWER. At the step HOLD, which is its import or its second case, it waits for a file.
BOT = """
import os, time
from pathlib import Path

def reach(step):
    if step == os.environ["HOLD"]:
        Path(os.environ["NAME"] + ".waits").touch()
        while not Path(os.environ["NAME"] + ".go").exists():
            time.sleep(0.01)

reach("import")

def respond(messages):
    reach(messages[-1]["content"])
    return os.environ["ANSWER"]
"""
RUN = ["run", "suite.yaml", "--target", "python:bot:respond", "-j", "1", *OUTPUT_FLAGS]


class Held:
    def __init__(self, name, answer, hold):
        self.name = name
        self.process = subprocess.Popen(
            [sys.executable, "-m", "callsheet", *RUN],
            env={"NAME": name, "ANSWER": answer, "HOLD": hold},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self):
        Path(f"{self.name}.go").touch()
        said = self.process.communicate()[1]
        return self.process.returncode, said


@pytest.fixture
def start(cli):
    Path("bot.py").write_text(BOT)
    Path("suite.yaml").write_text("- {utterance: [one, two], reply: hello}")
    with ExitStack() as stack:

        def begin(name, answer, hold="two"):
            held = Held(name, answer, hold)
            stack.enter_context(held.process)
            stack.callback(held.process.kill)
            wait_until(lambda: Path(f"{name}.waits").exists() or held.process.poll() is not None)
            assert held.process.poll() is None, held.process.stderr.read()
            return held

        yield begin


@pytest.mark.parametrize(
    ("first_to_start", "first_to_end", "hold"),
    [
        ("green", "red", "two"),
        ("green", "red", "import"),
        ("green", "green", "two"),
        ("red", "red", "two"),
        ("red", "green", "two"),
    ],
)
def test_the_red_one_stays_and_the_green_one_is_kept_elsewhere(start, first_to_start, first_to_end, hold):
    answers = {"green": "hello", "red": "go away"}
    runs = {name: start(name, answers[name], hold) for name in sorted(answers, key=first_to_start.__ne__)}
    ended = {name: runs[name].finish() for name in sorted(answers, key=first_to_end.__ne__)}
    assert (ended["green"][0], ended["red"][0], exit_code(read_results("out.json"))) == (0, 1, 1)
    assert [name for name in OUTPUTS.values() if "go away" not in Path(name).read_text("utf-8")] == []
    named = re.findall(r"\.callsheet/\S+\.json", ended["green"][1] + ended["red"][1])
    assert 0 in [exit_code(read_results(path)) for path in named]


def test_two_green_runs_leave_green(start):
    runs = [start("first", "hello"), start("second", "hello")]
    assert [each.finish()[0] for each in runs] == [0, 0]
    assert exit_code(read_results("out.json")) == 0


def test_a_failure_of_the_run_that_was_killed_is_not_lost(cli, start):
    red, green = start("red", "go away"), start("green", "hello")
    red.process.kill()
    assert green.finish()[0] == 0
    assert [each.outcome for each in read_results(".callsheet/previous/out.json").results] == ["fail"]


def test_resuming_does_not_turn_the_red_one_green(start):
    runs = [start("green", "hello"), start("red", "go away")]
    assert [each.finish()[0] for each in reversed(runs)] == [1, 0]
    mended = {"NAME": "", "ANSWER": "hello", "HOLD": ""}
    command = [sys.executable, "-m", "callsheet", *RUN]
    codes = [
        subprocess.run(command + flags, env=mended).returncode for flags in (["--resume"], [], ["--resume"])
    ]
    assert codes == [1, 0, 0]
