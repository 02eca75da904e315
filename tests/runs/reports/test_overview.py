import pytest
from msgspec.structs import replace

from callsheet.model.results import Key
from callsheet.runs.analysis.summary import summarize
from callsheet.runs.reports.overview import headline_of, worst_first
from tests.runs.reports.runs import (
    other_kind,
    outage,
    render_html,
    render_markdown,
    run_of,
    skipped,
    talk,
    warned,
)

GOOD, BAD = talk("good"), talk("bad", called="fan")


@pytest.mark.parametrize(
    ("run", "tone", "title"),
    [
        (run_of(GOOD), "pass", "Passed"),
        (run_of(GOOD, BAD, policy={"min_pass_rate": 50}), "pass", "Passed, with 1 failure allowed"),
        (run_of(origin={"shard": (2, 2)}), "pass", "Passed (shard 2 of 2)"),
        (run_of(GOOD, BAD), "fail", "Failed"),
        (run_of(warned("slow"), policy={"strict": True}), "fail", "Failed"),
        (run_of(GOOD, pending=(Key("suite.yaml", "next"),)), "error", "Incomplete"),
        (run_of(GOOD, finished=False), "error", "Incomplete"),
        (run_of(GOOD, interrupted=True), "error", "Interrupted"),
        (run_of(GOOD, outage("down")), "error", "Inconclusive"),
        (run_of(GOOD, skipped("hidden", requested=False)), "error", "Inconclusive"),
        (run_of(skipped("later")), "error", "Nothing ran"),
        (run_of(), "error", "Nothing ran"),
    ],
)
def test_both_reports_are_green_only_when_the_run_exits_0(run, tone, title):
    assert headline_of(run, summarize(run.results))[:2] == (tone, title)
    page, comment = render_html(run), render_markdown(run)
    assert f'data-tone="{tone}" ' in page
    assert f"{title}</h1>" in page
    assert f"Assistant tests: {title}\n" in comment
    assert ("✅" in comment) == (tone == "pass")


def test_what_needs_attention_comes_first():
    critical = replace(talk("critical", called="fan"), critical=True)
    wanted = [critical, BAD, outage("down"), skipped("a", requested=False), warned("b"), GOOD, skipped("c")]
    assert worst_first(reversed(wanted)) == wanted


def test_a_partial_pass_is_named_in_the_verdict():
    run = run_of(other_kind("e2e", "look at the phone").results[0], kind="e2e")
    assert headline_of(run, summarize(run.results)).reason.startswith("1 scenario passed only in part")
