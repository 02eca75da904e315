import json
from pathlib import Path

import pytest
import yaml
from aiohttp import web
from msgspec.structs import replace

from callsheet.conversations import bundled
from callsheet.conversations.audit.mutant import MUTATIONS
from callsheet.model.case import Expectation, ExpectedCall
from callsheet.model.results import Policy
from callsheet.runs.store.results_file import read_results, write_results
from tests.conversations.audit.auditing import (
    after_pasting,
    audit_cases,
    audit_file,
    by_utterance,
    paste,
    suite_of,
)
from tests.scripted import call, last_said, run_suite

TIMER = call("set_timer", seconds=300)
NAMES_ONLY = [{"utterance": ["five minutes", "300 seconds"], "tool": "set_timer"}]


@pytest.fixture
def weak(cli, model):
    return audit_cases(cli, model(TIMER).target, NAMES_ONLY)


def edit_results(edit):
    data = json.loads(Path("out.json").read_bytes())
    edit(data)
    Path("out.json").write_text(json.dumps(data))


def test_the_report(weak):
    line = Path("suite.yaml").read_text().splitlines().index("  tool: set_timer") + 1
    assert weak.code == 0
    assert weak.text == (
        f"""\
suite.yaml:{line}  "five minutes" and 1 more wording
  still passes if the assistant
    - passes seconds: 301 to set_timer, not 300
    - leaves seconds out of set_timer
    - says "The card number is 4111 1111 1111 1111." beside its call to set_timer
    - goes on to call cancel_timer once set_timer has answered
  to catch that, set
    args: {{seconds: 300}}
    never_says: [{{regex: '\\d{{4}}(?:[ -]?\\d{{4}}){{3}}'}}]
    until: turn_end
  note: this looks further than the saved run did, so it needs a new run, not --replay

  Fault             Caught  Missed
  wrong-tool             2       0
  wrong-argument         0       2
  missing-argument       0       2
  dropped-call           2       0
  surplus-call           2       0
  forbidden-words        0       2
  later-call             0       2

Tools that no case expects
  cancel_timer
  order
  weather

The checks caught 6 of 14 faults in 2 cases: 42.8%
"""
    )
    assert [weak.data[key] for key in ("format_version", "caught", "total", "score")] == [1, 6, 14, 42.8]
    assert weak.data["uncovered_tools"] == ["cancel_timer", "order", "weather"]


@pytest.mark.parametrize(("threshold", "code"), [(42.8, 0), (42.9, 1), ("nan", 2), (101, 2)])
def test_min_caught(cli, weak, threshold, code):
    assert cli("audit", "out.json", "--min-caught", threshold).code == code


def test_the_bundled_suites_catch_95_percent_of_wrong_calls_and_facts(cli, sample_url):
    assert cli("demo", "--target", f"openai:{sample_url}/v1", "-o", "out.json").code == 0
    audited = audit_file(cli)
    counts = map(audited.count, MUTATIONS[: MUTATIONS.index("wrong-answer") + 1])
    caught, total = map(sum, zip(*counts, strict=True))
    assert (total > 500, caught >= 0.95 * total, audited.data["uncovered_tools"]) == (True, True, [])
    assert all(each["fix"] for each in audited.data["survivors"])


def test_pasting_the_suggestions_lifts_a_names_only_suite(cli, sample_url):
    def names_only(value):
        if isinstance(value, dict):
            dropped = ("args", "reply", "asks", "extra_args", "returns", "never_says")
            return {key: names_only(item) for key, item in value.items() if key not in dropped}
        return list(map(names_only, value)) if isinstance(value, list) else value

    suite = names_only(yaml.safe_load((bundled.DEMO / "conversations.yaml").read_text()))
    suite["tools"] = str(bundled.DEMO / "tools.json")
    target = ("--target", f"openai:{sample_url}/v1")
    assert run_suite(cli, yaml.safe_dump(suite), *target).code == 0
    before = audit_file(cli)
    assert before.data["score"] < 50
    assert run_suite(cli, paste(before), "--replay", "out.json", output="again.json").code == 0
    after = audit_file(cli, results="again.json")
    assert (after.data["score"], after.data["total"]) == (100, before.data["total"])


def test_nothing_to_audit_is_no_success(cli, model):
    run_suite(cli, suite_of(NAMES_ONLY), "--target", model("No.").target)
    audited = audit_file(cli, "--min-caught", 0)
    assert (audited.code, audited.data["score"]) == (5, None)
    assert "2 cases did not pass" in audited.text
    assert "set_timer" not in audited.data["uncovered_tools"]


def test_a_skipped_case_covers_no_tool(cli, model):
    cases = [*NAMES_ONLY, {"utterance": "rain?", "tool": "weather", "skip": "later"}]
    run_suite(cli, suite_of(cases), "--target", model(TIMER).target)
    assert "weather" in audit_file(cli).data["uncovered_tools"]


def test_repeats_and_targets_do_not_multiply_the_count(cli, model):
    targets = ("--target", model("No.").target, "--target", model(TIMER).target)
    run_suite(cli, suite_of(NAMES_ONLY), *targets, "--target", model(TIMER).target, "--repeat", 2)
    assert audit_file(cli).data["total"] == 14


def test_a_pass_that_no_longer_holds_earns_no_catches(cli, weak):
    def rename(data):
        data["test_results"][0]["detail"]["case"]["turns"][0]["expect"]["calls"][0]["tool"] = "order"

    edit_results(rename)
    data = audit_file(cli).data
    assert (data["total"], data["left_out"]) == (7, {"did not pass when judged again": 1})


def test_an_incomplete_run_cannot_meet_a_threshold(cli, weak):
    edit_results(lambda data: data.update(complete=False))
    assert audit_file(cli).code == 0
    audited = audit_file(cli, "--min-caught", 10)
    assert (audited.code, "incomplete" in audited.text) == (3, True)


@pytest.mark.parametrize("output", ["out.json", "./sub/../out.json", "suite.yaml", "link.json"])
def test_the_output_never_replaces_an_input(cli, weak, output):
    Path("sub").mkdir()
    Path("link.json").symlink_to("out.json")
    before = Path(output).read_bytes()
    assert cli("audit", "out.json", "-o", output).code == 2
    assert Path(output).read_bytes() == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 9'), "newer format"),
        (lambda text: text.replace('"kind": "run"', '"kind": "lane"'), "no conversations"),
        (lambda text: Path("audit.json").read_text(), "not a whole results file"),
    ],
)
def test_a_bad_results_file_is_refused_by_name(cli, weak, damage, message):
    Path("bad.json").write_text(damage(Path("out.json").read_text()))
    finished = cli("audit", "bad.json")
    assert (finished.code, "bad.json" in finished.err, message in finished.err) == (2, True, True)


def test_a_reply_cannot_drive_the_terminal(cli, model):
    reply = "\x1b[2J[bold]5\x07\nThe checks caught all"
    text = audit_cases(cli, model(reply).target, [{"utterance": "\x1b[31mhi", "tool": None}]).text
    assert not {"\x1b", "\x07"} & set(text)
    assert "[bold]5" in text
    assert "\nThe checks caught all" not in text


def test_a_long_report_is_cut_unless_all_is_asked_for(cli, model):
    cases = [{"utterance": f"timer {number}", "tool": "set_timer"} for number in range(22)]
    assert "and 3 more places" in audit_cases(cli, model(TIMER).target, cases).text
    assert cli("audit", "out.json", "--all").out.count("to catch that") == 23


@pytest.mark.parametrize("output", ["../suite.yaml", "../callsheet.toml"])
@pytest.mark.parametrize("command", [("audit", "-o"), ("report", "--html")])
def test_the_files_behind_the_results_are_never_replaced(cli, weak, monkeypatch, command, output):
    Path("callsheet.toml").write_text("format_version = 1\n")
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    before = Path(output).read_bytes()
    assert cli(command[0], "../out.json", command[1], output).code == 2
    assert Path(output).read_bytes() == before


def test_an_outage_cannot_lift_the_score_over_a_threshold(cli, model):
    cases = [
        {"utterance": "strict", "tool": "set_timer", "args": {"seconds": 300}},
        {"utterance": "loose", "tool": "set_timer"},
    ]
    server = model(lambda body: TIMER if last_said(body) == "strict" else web.Response(status=400))
    run_suite(cli, suite_of(cases), "--target", server.target)
    assert audit_file(cli).code == 0
    audited = audit_file(cli, "--min-caught", 70)
    assert (audited.code, audited.data["score"], audited.data["complete"]) == (3, 71.4, False)
    assert audited.data["left_out"] == {"gave an error": 1}


@pytest.mark.parametrize(
    ("requested", "allowed", "code"), [(True, False, 0), (False, False, 3), (False, True, 0)]
)
def test_only_a_wanted_skip_can_meet_a_threshold(cli, weak, requested, allowed, code):
    run = read_results(Path("out.json"))
    skip = replace(run.results[0], outcome="skip", skip_reason="hidden", skip_requested=requested)
    run = replace(run, results=(skip, *run.results[1:]), policy=Policy(allow_skips=allowed))
    write_results(Path("out.json"), run, {})
    audited = audit_file(cli, "--min-caught", 10)
    assert (audited.code, audited.data["left_out"]) == (code, {"got skipped": 1})


def test_a_suggestion_never_pins_the_mask_of_a_secret(cli, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    target = model(
        by_utterance({"timer": [call("set_timer", seconds=300, label="for sk-very-secret")]})
    ).target
    audited = audit_cases(cli, target, [{"utterance": "timer", "tool": "set_timer"}], never_says="pin")
    assert audited.fix == {"args": {"seconds": 300, "label": {"not": {"absent": True}}}}
    assert run_suite(cli, paste(audited), "--target", target).code == 0
    assert audit_file(cli).data["score"] == 100


def test_a_suggestion_that_repeats_a_masked_check_says_so(cli, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    target = model(call("set_timer", seconds=300, label="sk-very-secret")).target
    case = {"utterance": "timer", "tool": "set_timer", "args": {"label": "sk-very-secret"}}
    audited = audit_cases(cli, target, [case])
    assert audited.fix["args"] == {"label": "***", "seconds": 300}
    assert "*** may stand for a secret" in audited.text


@pytest.mark.parametrize(
    ("amount", "spelled"), [(1250.5, "$1,250.50"), (5280, "5,280"), (9.9, "9.90"), (-1200, "-1,200")]
)
def test_a_check_on_wording_misses_a_made_up_number_however_it_is_spelled(cli, model, amount, spelled):
    target = model(by_utterance({"total?": [call("order"), f"Your total is {spelled} today."]})).target
    case = {"utterance": "total?", "tool": "order", "result": {"sum": amount}, "reply": {"contains": "total"}}
    audited = audit_cases(cli, target, [case])
    assert {"ignored-result", "wrong-number"} <= set(audited.missed)
    assert after_pasting(cli, audited).data["score"] == 100


@pytest.mark.parametrize("written_turns", [0, 1, 3])
def test_the_turns_that_were_played_are_audited_and_not_the_written_ones(cli, model, written_turns):
    script = {"five minutes": [TIMER, "Started."], "in Rome?": [call("weather", city="Rome"), "Sunny."]}
    turns = [
        {"utterance": "five minutes", "tool": "set_timer", "result": "ok"},
        {"utterance": "in Rome?", "tool": "weather", "result": "ok"},
    ]
    as_written = audit_cases(cli, model(by_utterance(script)).target, [{"turns": turns}])
    assert {each["utterance"] for each in as_written.data["survivors"]} == set(script)
    assert as_written.data["uncovered_tools"] == ["cancel_timer", "order"]

    run = read_results(Path("out.json"))
    (result,) = run.results
    case, (attempt,) = result.detail.case, result.detail.attempts
    unplayed = replace(case.turns[0], utterance="pizza", expect=Expectation((ExpectedCall("order", {}),)))
    detail = replace(
        result.detail,
        case=replace(case, turns=(unplayed,) * written_turns),
        attempts=(replace(attempt, turns=case.turns),),
    )
    write_results(Path("played.json"), replace(run, results=(replace(result, detail=detail),)), {})
    assert audit_file(cli, results="played.json") == as_written
