"""Tokens, their cost, `token_budget` and pass^k, from a run to each of its reports."""

from pathlib import Path

import pytest
from aiohttp import web

from tests.scripted import call, completion, run_suite, tools_yaml

# The scripted model reports 10 tokens in and 2 out for each response.
TWO_TURNS = "turns: [{utterance: hi, reply: Done.}, {utterance: again, reply: Done.}]"
GOAL = "utterance: refund me, user: {facts: {order number: '1002'}}, reply: Done."
ASKS = "What is your order number?"


def without_usage(text):
    return lambda body: web.json_response({"choices": completion(text)["choices"]})


def run_and_replay(cli, target, case, top=""):
    suite = f"{top}\ncases: [{{id: one, {case}}}]"
    live = run_suite(cli, suite, "--target", target)
    again = run_suite(cli, suite, "--replay", "out.json", output="again.json")
    assert (again.verdict, again.code) == (live.verdict, live.code), again.text
    return live


def priced(**targets):
    tables = [
        f'[targets.{name}]\nkind = "openai"\nurl = "{server.url}"\nprice = {{ {price} }}\n'
        for name, (server, price) in targets.items()
    ]
    Path("callsheet.toml").write_text("".join(tables))


@pytest.mark.parametrize(("case", "first"), [(TWO_TURNS, "Done."), (GOAL, ASKS)], ids=["scripted", "goal"])
@pytest.mark.parametrize(("budget", "verdict"), [(24, "pass"), (23, "fail latency over-token-budget")])
def test_a_budget_is_for_the_whole_conversation(cli, model, case, first, budget, verdict):
    ran = run_and_replay(cli, model(first, "Done.").target, case, f"token_budget: {budget}")
    assert ran.verdict == verdict, ran.text


@pytest.mark.parametrize(("case", "first"), [(TWO_TURNS, "Done."), (GOAL, ASKS)], ids=["scripted", "goal"])
@pytest.mark.parametrize(("last", "who"), [(without_usage("Done."), "this target"), ("Done.", "1 response")])
def test_a_budget_without_counts_is_a_skip_that_nobody_asked_for(cli, model, case, first, last, who):
    ran = run_and_replay(cli, model(without_usage(first), last).target, f"token_budget: 99, {case}")
    assert (ran.outcomes, ran.code != 0) == (["skip"], True), ran.text
    assert f"{who} reported no tokens" in ran.entries[0]["skip_reason"]


def test_missing_counts_hide_neither_a_later_failure_nor_a_budget_that_is_spent(cli, model):
    wrong = model(without_usage("Done."), without_usage("No."))
    assert run_and_replay(cli, wrong.target, TWO_TURNS, "token_budget: 9").verdict == "fail reply wrong-reply"
    spent = run_and_replay(cli, model(without_usage("Done."), "Done.").target, TWO_TURNS, "token_budget: 9")
    assert "used at least 12 tokens, over the budget of 9" in spent.text
    assert "Shorten the prompt" in spent.text
    assert "Tokens: at least 10 in, 2 out (not reported for 1 response)" in spent.text


def test_a_budget_can_be_added_in_a_replay(cli, model):
    run_and_replay(cli, model("Done.").target, TWO_TURNS)
    ran = run_suite(cli, f"cases: [{{id: one, token_budget: 20, {TWO_TURNS}}}]", "--replay", "again.json")
    assert ran.verdict == "fail latency over-token-budget"


@pytest.mark.parametrize("case", ["utterance: hi, tool: lamp", "utterance: hi, user: {}, tool: null"])
def test_an_audit_finds_the_same_with_a_budget(cli, model, case):
    audits = []
    for top in ("#", "token_budget: 99"):
        target = model(*[call("lamp")] * ("lamp" in case), "Done.").target
        assert run_and_replay(cli, target, case, f"{tools_yaml('lamp')}until: turn_end\n{top}").code == 0
        audits.append(cli("audit", "out.json").text)
    assert audits[0] == audits[1]
    assert "suite.yaml" in audits[0]


def test_every_report_keeps_the_user_and_the_judge_apart(cli, model):
    priced(
        bot=(model(ASKS, "Done."), "input = 2.5, output = 10"),
        person=(model('{"say": "It is 1002."}'), "input = 1000, output = 0"),
        grader=(model('{"pass": true}'), "input = 0, output = 1e6"),
    )
    suite = f"token_budget: 24\ncases: [{{judge: polite, {GOAL}}}]"
    ran = run_suite(cli, suite, "--target", "bot", "--user", "person", "--judge", "grader")
    assert ran.verdict == "pass", ran.text
    assert ran.results["summary"]["usage"] == {
        "assistant": {"input_tokens": 20, "output_tokens": 4, "cost": 0.00009},
        "user": {"input_tokens": 10, "output_tokens": 2, "cost": 0.01},
        "judge": {"input_tokens": 10, "output_tokens": 2, "cost": 2},
    }
    Path("callsheet.toml").unlink()
    run_suite(cli, suite, "--replay", "out.json", output="again.json")
    shown = cli("report", "again.json", "--html", "r.html", "--markdown", "r.md", "--junit", "r.xml").text
    compared = cli("compare", "out.json", "again.json").text
    for text in (ran.text, shown, compared, Path("r.md").read_text(), Path("r.html").read_text()):
        for words in ("20 in, 4 out; cost 0.0000900", "2 out; cost 0.0100", "2 out; cost 2.00"):
            assert words in text
    assert "Judge's tokens: 10 in, 2 out; cost 2.00 → 10 in, 2 out; cost 2.00" in compared
    assert '<property name="judge_cost" value="2.0"' in Path("r.xml").read_text()


def test_a_cost_that_leaves_out_a_target_says_so(cli, model):
    priced(bot=(model("Done."), "input = 1e5, output = 0"))
    flags = ("--target", "bot", "--target", model("Done.").target, "--html", "r.html", "--markdown", "r.md")
    ran = run_suite(cli, "cases: [{utterance: hi, reply: Done.}]", *flags)
    assert "cost at least 1.00 (no price for 12 tokens)" in ran.text
    assert [each["usage"]["assistant"].get("cost") for each in ran.results["summary"]["sides"]] == [1, None]
    assert "<td>1.00</td>" in Path("r.html").read_text()
    assert "| 10 | 2 | 1.00 |" in Path("r.md").read_text()


@pytest.mark.parametrize(
    "price", ["input = 1", "input = -1, output = 1", "input = 1, output = 1, cached = 1"]
)
def test_a_wrong_price_is_refused_with_its_place(cli, model, price):
    priced(bot=(model("Done."), price))
    ran = run_suite(cli, "cases: [{utterance: hi, reply: Done.}]", "--target", "bot")
    assert (ran.code, "callsheet.toml:4" in ran.text) == (2, True), ran.text


def test_pass_k_counts_an_error_as_no_success(cli, model):
    server = model("Done.", "Done.", lambda body: web.Response(status=400), "Done.")
    suite = "repeat: 4\ncases: [{utterance: a, reply: Done.}, {utterance: b, reply: Done.}]"
    reports = ("--html", "r.html", "--markdown", "r.md", "--junit", "r.xml")
    ran = run_suite(cli, suite, "--target", server.target, "-j", "1", *reports)
    figures = {each["k"]: each["value"] for each in ran.results["summary"]["pass_k"]}
    assert figures == {1: 87.5, 2: 75, 4: 50}
    for text in (ran.text, Path("r.md").read_text(), Path("r.html").read_text()):
        assert "passes 4 times in a row: 50.0% (95% interval 9–91), over 2 cases" in text
    assert '<property name="pass^4" value="50.0"' in Path("r.xml").read_text()
    assert "pass^4: 50.0% (95% interval 9–91) → 50.0%" in cli("compare", "out.json", "out.json").text
