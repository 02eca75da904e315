"""What a run leaves behind: the results file, the journal and JUnit."""

import asyncio
import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from aiohttp import web
from junitparser import JUnitXml

from callsheet.runs.store.results_file import read_results
from tests.scripted import call, last_said, run_suite, tools_yaml

THREE = tools_yaml("lamp") + "cases: [{utterance: [one, two, three], tool: null}]"
MIXED = """
- {utterance: [timer a, timer b], tool: set_timer}
- {utterance: [sum 1, sum 2, sum 3], tool: calculate, args: {num1: 7}}
- {utterance: weather, tool: get_weather}
- {utterance: chat, tool: get_weather}
- {utterance: broken, tool: null}
- {utterance: later, tool: null, skip: not yet}
"""


def mixed_answer(body):
    word = last_said(body).split()[0]
    answers = {
        "sum": call("calculate", num1=8),
        "chat": "Hi \x1b[31m\x00<b>.",
        "broken": web.Response(status=500),
    }
    return answers.get(word, call("get_weather"))


@pytest.fixture
def mixed(cli, model):
    return run_suite(cli, MIXED, "--target", model(mixed_answer).target, "--junit", "out.xml")


def test_the_file_holds_jarvis_keys(mixed):
    summary, analysis = mixed.results["summary"], mixed.results["analysis"]
    counts = [
        summary[key] for key in ("total_tests", "passed", "failed", "errors", "skipped", "success_rate")
    ]
    assert counts == [9, 1, 6, 1, 1, 12.5]
    assert summary["min_response_time"] <= summary["p50_response_time"] <= summary["max_response_time"]
    assert analysis["command_confusion_matrix"] == {"set_timer → get_weather": 2}
    assert analysis["command_success_rates"]["get_weather"] == {
        "success_rate": 50,
        "passed": 1,
        "failed": 1,
        "total": 2,
    }
    assert analysis["parameter_extraction_issues"]["calculate"][0]["actual_params"] == {"num1": 8}
    entry = mixed.entries[2]
    assert (entry["test_number"], entry["voice_command"], entry["passed"]) == (2, "sum 1", False)
    assert entry["expected"] == {"command": "calculate", "parameters": {"num1": 7}}
    assert (entry["findings"][0]["file"], entry["findings"][0]["line"]) == ("suite.yaml", 3)


def test_recommendations_name_their_evidence(mixed):
    advice = [
        f"{each['priority']} {each['issue']} {each['suggestion']}"
        for each in mixed.results["analysis"]["recommendations"]
    ]
    assert any(
        'set_timer was taken for get_weather, 2 times: "timer a", "timer b"' in each for each in advice
    )
    assert any(
        each.startswith("MEDIUM calculate") and "`num1` is most often wrong" in each for each in advice
    )
    assert not any("broken" in each for each in advice), "an outage says nothing about a tool"


def test_the_terminal_shows_each_failure_plainly(mixed):
    failure = """\
FAIL  sum-1  [arguments]  suite.yaml:3
    user   sum 1
  ✗ call   calculate {"num1": 8}
  calculate.num1: expected 7, got 8
    - 7
    + 8
  rerun: callsheet run suite.yaml --target openai:"""
    assert failure in mixed.text
    assert (
        mixed.text.index("FAIL")
        < mixed.text.index("Confusion matrix")
        < mixed.text.index("1 passed, 6 failed, 1 error")
    )
    assert "\x1b" not in mixed.text


def test_colour_is_ours_alone(cli, model, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    coloured = run_suite(cli, MIXED, "--target", model(mixed_answer).target).text
    assert "\x1b[1;31mFAIL" in coloured
    assert "Hi \\x1b[31m\\x00<b>." in coloured
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in run_suite(cli, MIXED, "--target", model(mixed_answer).target).text


def test_junit_keeps_a_wrong_answer_apart_from_an_outage(mixed):
    report = JUnitXml.fromfile("out.xml")
    assert (report.tests, report.failures, report.errors, report.skipped) == (9, 6, 1, 1)


@pytest.mark.parametrize(
    ("extra", "least", "code"),
    [("", "66", 0), ("", "67", 1), (", critical: true", "0", 1)],
)
def test_min_pass_rate(cli, model, extra, least, code):
    suite = f"- {{utterance: [a, b], tool: null}}\n- {{utterance: c, tool: lamp{extra}}}"
    ran = run_suite(cli, suite, "--target", model("Hi.").target, "--min-pass-rate", least)
    assert (ran.code, "--min-pass-rate" in ran.text) == (code, True)


def test_min_pass_rate_forgives_no_error(cli, model):
    server = model("Hi.", "Hi.", web.Response(status=500))
    assert run_suite(cli, THREE, "--target", server.target, "--min-pass-rate", "0").code == 3


@pytest.mark.parametrize(
    ("stop", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)]
)
def test_a_run_cut_short_keeps_its_results_reads_as_incomplete_and_resumes(cli, model, stop, code):
    hanging = threading.Event()

    async def hang(_):
        hanging.set()
        await asyncio.sleep(600)

    server = model(*["Hi."] * 5, hang, "Hi.")
    flags = ["--target", server.target, "-j", "1", "--junit", "out.xml"]
    assert run_suite(cli, THREE, *flags).code == 0
    command = [sys.executable, "-m", "callsheet", "run", "suite.yaml", "-o", "out.json", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert hanging.wait(120)
        process.send_signal(stop)
        said = process.communicate()[0].decode()
    assert process.returncode == code
    left = read_results(Path("out.json"))
    assert not left.complete
    assert read_results(Path(".callsheet/previous/out.json")).complete
    if stop == signal.SIGKILL:
        assert not Path("out.xml").exists()
    else:
        assert (len(left.results), len(left.pending), JUnitXml.fromfile("out.xml").errors) == (2, 1, 1)
        assert "incomplete" in said
    resumed = run_suite(cli, THREE, *flags, "--resume")
    assert (resumed.code, resumed.outcomes, len(server.requests)) == (0, ["pass"] * 3, 7)
    assert read_results(Path("out.json")).results[0].detail.case.briefing.tool("lamp")


def test_resume_runs_what_errored_and_survives_a_torn_journal(cli, model):
    server = model(web.Response(status=500), call("lamp"), "Hi.")
    assert run_suite(cli, THREE, "--target", server.target, "-j", "1").outcomes == ["error", "fail", "pass"]
    (journal,) = Path(".callsheet/journals").iterdir()
    journal.write_bytes(journal.read_bytes().rpartition(b'"outcome":')[0])
    assert run_suite(cli, THREE, "--target", server.target, "--resume").outcomes == ["pass", "fail", "pass"]
    assert sorted(map(last_said, server.requests[3:])) == ["one", "three"]


@pytest.mark.parametrize(
    ("suite", "flags"),
    [
        (THREE.replace("two", "deux"), []),
        (THREE.replace("null", "lamp"), []),
        (THREE, ["--stream"]),
        (THREE, ["-t", "1"]),
    ],
)
def test_resume_refuses_a_changed_plan_and_loses_nothing(cli, model, suite, flags):
    server = model("Hi.")
    before = run_suite(cli, THREE, "--target", server.target).results
    ran = run_suite(cli, suite, "--target", server.target, "--resume", *flags)
    assert (ran.code, ran.results, "plan has changed" in ran.text) == (2, None, True)
    assert json.loads(Path(".callsheet/previous/out.json").read_text()) == before
    assert (run_suite(cli, THREE, "--target", server.target, "--resume").code, len(server.requests)) == (0, 3)


def test_resume_needs_an_earlier_run(cli, model):
    assert run_suite(cli, THREE, "--target", model("Hi.").target, "--resume").code == 2


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["-o", "suite.yaml"], "an input"),
        (["-o", "old.json", "--junit", "./old.json"], "another output"),
        (["-o", "."], "a folder"),
        (["-o", "/dev/full"], "No space left"),
        (["-o", "old.json", "--junit", "suite.yaml/out.xml"], "cannot write"),
    ],
)
def test_an_output_that_cannot_be_written_is_found_first_and_costs_nothing(cli, model, flags, said):
    server = model("Hi.")
    Path("suite.yaml").write_text(THREE)
    Path("old.json").write_text("old")
    finished = cli("run", "suite.yaml", "--target", server.target, *flags)
    assert (finished.code, said in finished.err, server.requests) == (2, True, [])
    assert (Path("suite.yaml").read_text(), Path("old.json").read_text()) == (THREE, "old")


def test_a_disk_that_fills_up_is_not_green_and_keeps_the_previous_results(cli, model):
    server = model("Hi. " * 1000)
    before = run_suite(cli, THREE, "--target", server.target).results
    script = "from resource import *; setrlimit(RLIMIT_FSIZE, (9000, 9000)); import callsheet.__main__"
    command = [
        sys.executable,
        "-B",
        "-c",
        script,
        "run",
        "suite.yaml",
        "-o",
        "out.json",
        "--target",
        server.target,
    ]
    finished = subprocess.run(command, capture_output=True, text=True, env={})
    assert (finished.returncode, "cannot write" in finished.stderr, "Traceback" in finished.stderr) == (
        3,
        True,
        False,
    )
    assert json.loads(Path(".callsheet/previous/out.json").read_text()) == before
    assert not read_results(Path("out.json")).complete
