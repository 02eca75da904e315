import asyncio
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


def slow_answer():
    async def answer(_):
        await asyncio.sleep(0.05)
        return "Hi."

    return answer


def test_the_saved_budget_holds_until_another_is_given(cli, model):
    suite = "- {utterance: hello, tool: null}"
    run_suite(cli, suite, "--target", model(slow_answer()).target, "--budget", 0.01, output="saved.json")
    again = replayed(cli, suite)
    assert (again.verdict, "--budget 0.01" in again.text) == ("fail latency over-budget", True)
    assert replayed(cli, suite, "--budget", 600).code == 0


def test_a_run_that_failed_strict_fails_it_again(cli, model):
    suite, target = "- {utterance: hello, tool: null}", model("<think>Hm.</think>Hi.").target
    for flags, code in (((), 0), (("--strict",), 1)):
        assert run_suite(cli, suite, "--target", target, *flags, output="saved.json").code == code
        assert replayed(cli, suite).code == code


KEY = "sk-4f9c2b7e1d"
KEYED = """\
- utterance: log in
  tools: [{type: function, function: {name: login, parameters: {type: object}}}]
  tool: login
  args: {user: ann}
  result: {ok: true}
  reply: {contains: done}
"""
STALE = "error harness stale-replay"


@pytest.mark.parametrize(
    ("said", "old", "new", "verdict"),
    [
        (KEY, "result:", f"never_says: {KEY}\n  result:", STALE),
        (KEY, "contains: done", f"not: {{contains: {KEY}}}", STALE),
        (KEY, "contains: done", "not: {regex: 'sk-\\w+'}", STALE),
        (KEY, "contains: done", "regex: '^\\D*$'", STALE),
        (KEY, "contains: done", f"contains: {KEY}", STALE),
        (KEY, "reply:", "says: {not: sk}\n  reply:", STALE),
        (KEY, "- utterance", "never_says: [{regex: sk-}]\ncases:\n- utterance", STALE),
        ("it", "user: ann", f"token: {{not: {KEY}}}", STALE),
        ("it", "user: ann", f"token: {KEY}", STALE),
        ("it", "result:", "never: [{tool: login, args: {token: {regex: sk-}}}]\n  result:", STALE),
        (KEY, "user: ann", "user: ann", "pass"),
        (KEY, "contains: done", "contains: [done, with]", "pass"),
        (KEY, "user: ann", "user: {not: bob}", "pass"),
        (KEY, "user: ann", "user: bob", "fail arguments wrong-argument"),
        ("it", "contains: done", f"not: {{contains: {KEY}}}", "pass"),
        ("it", "contains: done", "contains: failed", "fail reply wrong-reply"),
    ],
)
def test_a_new_check_cannot_be_decided_on_a_masked_value(cli, model, monkeypatch, said, old, new, verdict):
    with monkeypatch.context() as environment:
        environment.setenv("OPENAI_API_KEY", KEY)
        target = model(call("login", user="ann", token=KEY), f"Done with {said}.").target
        assert run_suite(cli, KEYED, "--target", target, output="saved.json").code == 0
    assert replayed(cli, KEYED.replace(old, new)).verdict == verdict


def test_a_check_that_read_the_secret_itself_keeps_its_verdict(cli, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    suite = "- {utterance: hi, reply: {not: sorry}}\n- {utterance: ho, reply: {contains: bye}}"
    run_suite(cli, suite, "--target", model(f"It is {KEY}.").target, output="saved.json")
    assert replayed(cli, suite).outcomes == ["pass", "fail"]


@pytest.mark.parametrize(
    ("said", "check", "verdict"),
    [
        ("It is ***done***.", "not: sorry", "pass"),
        ("It is ***done***.", "contains: failed", "fail reply wrong-reply"),
        (f"It is ***done*** with {KEY}.", f"not: {{contains: {KEY}}}", STALE),
    ],
)
def test_the_stars_of_markdown_are_no_mask(cli, model, monkeypatch, said, check, verdict):
    suite = "- {utterance: hi, reply: {contains: done}}"
    with monkeypatch.context() as environment:
        environment.setenv("OPENAI_API_KEY", KEY)
        assert run_suite(cli, suite, "--target", model(said).target, output="first.json").code == 0
    assert run_suite(cli, suite, "--replay", "first.json", output="saved.json").code == 0
    assert replayed(cli, suite.replace("contains: done", check)).verdict == verdict
