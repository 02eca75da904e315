import json
from pathlib import Path

import pytest

from tests.scripted import call, calls, run_suite

SUITE = """\
system: Be brief.
cases:
  - id: lamps
    turns:
      - utterance: both lamps
        calls:
          - {tool: lamp, args: {room: den}, result: first}
          - {tool: lamp, args: {room: hall}, result: second}
        reply: {contains: lit}
      - {utterance: thanks, tool: null}
"""
BOTH = calls(call("lamp", room="den"), call("lamp", room="hall"))


def replayed(cli, suite, *flags, name="suite.yaml"):
    return run_suite(cli, suite, "--replay", "saved.json", *flags, name=name)


@pytest.fixture
def server(cli, model):
    server = model(BOTH, "Both are lit.", "Welcome.")
    assert run_suite(cli, SUITE, "--target", server.target, output="saved.json").code == 0
    return server


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("lamps\n    turns", "lamps\n    description: moves every line\n    turns", "pass"),
        ("contains: lit", "contains: dark", "fail reply wrong-reply"),
        ("both lamps", "all lamps", "error harness stale-replay"),
        ("Be brief.", "Be kind.", "error harness stale-replay"),
        ("result: first", "result: other", "error harness stale-replay"),
        ("id: lamps", "id: new", "error harness stale-replay"),
        ("id: lamps", "id: lamps\n    repeat: 2", "error harness stale-replay"),
        ("id: lamps", "id: lamps\n    skip: later", "skip"),
        ("tool: null", "never: [refund]", "skip"),
        ("tool: null", "state: unchanged", "error harness state-unknown"),
        ("tool: null", "judge: is polite", "error harness judge-failed"),
    ],
)
def test_saved_transcripts_are_judged_again_with_no_request(cli, server, old, new, verdict):
    assert replayed(cli, SUITE.replace(old, new)).verdict == verdict
    assert len(server.requests) == 3


def test_matchers_that_would_swap_the_results_make_it_stale(cli, server):
    swapped = SUITE.replace("den", "x").replace("hall", "den").replace("room: x", "room: hall")
    assert replayed(cli, swapped).verdict == "error harness stale-replay"


def test_a_renamed_suite_finds_its_transcripts(cli, server):
    assert replayed(cli, SUITE, name="renamed.yaml").verdict == "pass"


def test_turns_that_never_ran_cannot_pass(cli, model):
    run_suite(cli, SUITE, "--target", model(BOTH, "Done.").target, output="saved.json")
    assert (
        replayed(cli, SUITE.replace("contains: lit", "contains: done")).verdict
        == "error harness stale-replay"
    )


def test_dates_go_by_the_saved_clock_and_verdicts_are_kept(cli, model):
    suite = "- {utterance: go, tool: plan, args: {day: {date: tomorrow}}, judge: is kind}"
    target, judge = model(call("plan", day="2020-03-02"), "Ok.").target, model('{"pass": true}').target
    saved = run_suite(cli, suite, "--target", target, "--judge", judge, output="saved.json").results
    saved["test_results"][0]["detail"]["attempts"][0]["transcript"]["clock"] = {
        "now": "2020-03-01T12:00:00Z",
        "timezone": "UTC",
    }
    Path("saved.json").write_text(json.dumps(saved))
    assert replayed(cli, suite).verdict == "pass"


def test_it_never_writes_over_what_it_reads(cli, server):
    before = Path("saved.json").read_text()
    assert cli("run", "suite.yaml", "--replay", "saved.json", "-o", "saved.json").code == 2
    assert cli("run", "suite.yaml", "--replay", "saved.json").code == 0
    assert (Path("saved.json").read_text(), Path("test_results.json").exists()) == (before, False)


@pytest.mark.parametrize("flags", [["--resume"], ["--repeat", "3"]])
def test_flags_that_would_send_are_refused(cli, server, flags):
    assert replayed(cli, SUITE, *flags).code == 2
