"""A command that is killed loses no finished result, and leaves no green file from before."""

import json
import os
import random
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from callsheet import read_results
from tests.runs.commands import COMMANDS, OUTPUT_FLAGS, OUTPUTS

MOMENTS = 10
NEVER, AFTER_THE_FIRST_RESULT = "never", "result"
LONG_AGO = 1_000_000_000
# It is killed in its 500th case. A run of this size is too large for its results file to keep up.
DYING_BOT = """
import os

def respond(messages):
    said = messages[-1]["content"]
    if said == "hi 499" and not os.path.exists("mended"):
        os.kill(os.getpid(), 9)
    return "go away" if said == "hi 7" else "hello"
"""


@pytest.mark.parametrize("command", COMMANDS)
def test_at_ten_random_moments(cli, passing, command):
    killer = [sys.executable, "-P", Path(__file__).with_name("killer.py"), *passing(command), *OUTPUT_FLAGS]
    with subprocess.Popen(killer, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def run(moment):
            print(moment, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        whole = run(NEVER)
        assert (whole["code"], whole["steps"] > 100) == (0, True)
        green = {Path(name): Path(name).read_bytes() for name in OUTPUTS.values()}
        draw = random.Random(command)
        # One moment in each tenth of the run, in a random order.
        shares = [(tenth + draw.random()) / MOMENTS for tenth in draw.sample(range(MOMENTS), MOMENTS)]
        for step in (int(share * whole["steps"]) for share in shares):
            for path, content in green.items():
                path.write_bytes(content)
                os.utime(path, (LONG_AGO, LONG_AGO))
            killed = run(step)
            assert killed["code"] == -9
            assert [path for path in green if path.exists() and path.stat().st_mtime == LONG_AGO] == [], step
            if not Path("out.json").exists():
                assert killed["finished"] == [], step
                continue
            left = read_results("out.json")
            assert Counter(killed["finished"]) <= Counter(each.key.id for each in left.results), step
            assert (cli("report", "out.json").code == 0) == left.complete, step
            assert not left.complete or len(killed["finished"]) == len(whole["finished"]), step
        killed = run(AFTER_THE_FIRST_RESULT)
        left = read_results("out.json")
        assert ([each.key.id for each in left.results], left.complete) == (killed["finished"], False)
        assert killed["finished"]


@pytest.fixture
def killed(passing):
    """The arguments of a run of 1,000 cases that was killed half way."""
    Path("bot.py").write_text(DYING_BOT)
    Path("suite.yaml").write_text(f"- {{utterance: {[f'hi {n}' for n in range(1000)]}, reply: hello}}")
    arguments = [*passing("run"), "-j", "1", "-o", "results/out.json"]
    assert subprocess.run([sys.executable, "-m", "callsheet", *arguments]).returncode == -9
    return arguments


def test_report_shows_all_that_a_killed_run_finished(cli, killed):
    run = read_results("results/out.json")
    assert ([each.number for each in run.results], len(run.pending)) == (list(range(499)), 501)
    reported = cli("report", "results/out.json", "-o", "whole.json")
    assert (reported.code, "498 passed, 1 failed" in reported.out) == (1, True)
    shutil.rmtree(".callsheet")
    assert read_results("whole.json").results == run.results


def test_the_journal_is_found_from_elsewhere_and_after_a_move(killed, tmp_path, monkeypatch):
    shutil.copy("results/out.json", "copy.json")
    monkeypatch.chdir(tmp_path.parent)
    assert [len(read_results(tmp_path / name).results) for name in ("results/out.json", "copy.json")] == [
        499
    ] * 2


def test_a_mistyped_resume_leaves_the_killed_run_in_place(cli, killed):
    assert cli(*killed, "--resume", "-t", "1").code == 2
    assert len(read_results("results/out.json").results) == 499
    Path("mended").touch()
    assert cli(*killed, "--resume").code == 1
    assert read_results("results/out.json").complete


def test_the_journal_of_a_later_run_is_not_taken_in(cli, killed):
    shutil.copy("results/out.json", "results/killed.json")
    assert cli(*killed, "-t", "999").code == 0
    run = read_results("results/killed.json")
    assert 999 not in [each.number for each in run.results]
    assert "journal is gone" in cli("report", "results/killed.json").out
