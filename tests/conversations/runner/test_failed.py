"""`--failed` picks what is still failing, whatever ran in between."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conversations.voice.sounds import ScriptedSpeech
from tests.scripted import run_suite

SUITE = "- {utterance: [one, two, three], reply: hello}"
# Each assistant fails the utterances in NAME.txt, and its process is killed at the one in kill.txt.
BOTS = """
import os, signal
from pathlib import Path

def listed(name):
    return Path(name).read_text().split() if Path(name).exists() else []

def answer(name, messages):
    said = messages[-1]["content"]
    if said in listed("kill.txt"):
        os.kill(os.getpid(), signal.SIGKILL)
    return "go away" if said in listed(name) else "hello"

def a(messages):
    return answer("a.txt", messages)

def b(messages):
    return answer("b.txt", messages)
"""
A, B = ("--target", "python:bots:a"), ("--target", "python:bots:b")


@pytest.fixture(autouse=True)
def _project(cli, module):
    module("bots", BOTS)
    Path("suite.yaml").write_text(SUITE)


def picked(cli, *flags):
    finished = cli("run", "suite.yaml", "-l", "--failed", *flags)
    assert finished.code in (0, 5), finished.text
    return [int(number) for number in re.findall(r"^ +(\d+)  ", finished.out, re.MULTILINE)]


def killed_at(utterance, *flags):
    Path("kill.txt").write_text(utterance)
    command = [sys.executable, "-m", "callsheet", "run", "suite.yaml", "-j", "1", *flags]
    assert subprocess.run(command, capture_output=True).returncode == -9
    Path("kill.txt").unlink()


def test_a_pass_on_another_target_does_not_clear_a_failure(cli):
    Path("a.txt").write_text("two")
    run_suite(cli, SUITE, *A)
    assert run_suite(cli, SUITE, *B, "--failed").outcomes == ["pass"]
    assert (picked(cli, *A), picked(cli), picked(cli, *A, *B)) == ([1], [1], [1])
    on_b = run_suite(cli, SUITE, *B, "--failed")
    assert (on_b.code, "python:bots:a" in on_b.text) == (5, True)
    assert run_suite(cli, SUITE, *A, "--failed").outcomes == ["fail"]
    Path("a.txt").unlink()
    assert run_suite(cli, SUITE, *A, "--failed").outcomes == ["pass"]
    assert (picked(cli, *A), picked(cli)) == ([], [])


def test_nor_does_a_pass_as_text_clear_a_failure_in_speech(cli, serve):
    speech = ScriptedSpeech(serve)
    speech.heard = "mumble"
    Path("a.txt").write_text("mumble")
    spoken = (*A, "--full", "--tts", speech.engine, "--stt", speech.engine)
    assert run_suite(cli, SUITE, *spoken, "-t", "1").outcomes == ["fail"]
    assert run_suite(cli, SUITE, *A).code == 0
    assert picked(cli, *spoken) == [1]


def test_the_outcomes_of_a_killed_run_count(cli):
    Path("a.txt").write_text("one three")
    run_suite(cli, SUITE, *A)
    Path("a.txt").write_text("two three")
    killed_at("three", *A)
    assert picked(cli, *A) == [1, 2]
    assert cli("run", "suite.yaml", *B, "-o", "test_results.json", "-t", "0").code == 0  # Takes its journal.
    assert picked(cli, *A) == [1, 2]
    Path("a.txt").unlink()
    run_suite(cli, SUITE, *A, "-t", "1")
    assert picked(cli, *A) == [2]


def test_a_killed_run_of_the_failures_resumes(cli):
    Path("a.txt").write_text("one three")
    run_suite(cli, SUITE, *A)
    Path("a.txt").unlink()
    killed_at("three", *A, "--failed", "-o", "out.json")
    assert run_suite(cli, SUITE, *A, "--failed", "--resume").outcomes == ["pass", "pass"]


def test_a_pass_that_a_resumed_run_kept_clears_no_later_failure(cli):
    run_suite(cli, SUITE, *A)
    Path("a.txt").write_text("two")
    cli("run", "suite.yaml", *A, "-t", "1")
    run_suite(cli, SUITE, *A, "--resume")
    assert picked(cli, *A) == [1]


@pytest.mark.parametrize(("failing", "code"), [("two", 5), ("two three", 1)])
def test_a_reworded_failure_is_named_until_the_whole_suite_runs(cli, failing, code):
    Path("a.txt").write_text(failing)
    run_suite(cli, SUITE, *A)
    reworded = SUITE.replace("two", "deux")
    for flags in ((), ("-l",)):
        ran = run_suite(cli, reworded, *A, "--failed", *flags)
        assert ('"two" in suite.yaml' in ran.text, ran.code) == (True, 0 if flags and code == 1 else code)
    run_suite(cli, reworded, *A)
    assert '"two"' not in run_suite(cli, reworded, *A, "--failed").text


def test_a_failure_of_a_renamed_suite_is_named_and_one_of_another_suite_is_not(cli):
    Path("a.txt").write_text("two")
    run_suite(cli, SUITE, *A, name="old.yaml")
    run_suite(cli, SUITE, *A)
    assert "old.yaml" not in run_suite(cli, SUITE, *A, "--failed").text
    Path("old.yaml").unlink()
    ran = run_suite(cli, SUITE, *A, "--failed")
    assert '"two" in old.yaml' in ran.results["provenance"]["notices"][0]


def test_the_failures_of_the_demo_are_not_taken_for_lost_ones(cli, model):
    assert cli("demo", "-t", "0", "--target", model("go away").target).code == 1
    Path("a.txt").write_text("two")
    run_suite(cli, SUITE, *A, "-t", "1")
    assert "cannot be found" not in run_suite(cli, SUITE, *A, "--failed").text


def test_damaged_outcomes_are_named_and_stop_no_plain_run(cli):
    run_suite(cli, SUITE, *A)
    Path(".callsheet/last_outcomes.json").write_bytes(b'{"format_version":1,"suites":{"\xff')
    ran = run_suite(cli, SUITE, *A, "--failed")
    assert (ran.code, "damaged" in ran.text) == (2, True)
    assert run_suite(cli, SUITE, *A).code == 0
