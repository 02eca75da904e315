"""Prints the differences that `callsheet compare` found between two runs."""

from callsheet.model.errors import ExitCode
from callsheet.model.results import Result, Run
from callsheet.runs.analysis.compare import Change, Comparison, SideTest
from callsheet.runs.analysis.statistics import lead_among, pass_rate
from callsheet.runs.reports.phrases import duration, lead_in_words, title_of, with_interval
from callsheet.runs.reports.terminal.page import Page
from callsheet.support.text import counted, excerpt

_MOST_LINES = 50


def show_comparison(old: Run, new: Run, comparison: Comparison, code: ExitCode) -> None:
    page = Page()

    def why(change: Change) -> str:
        blamed = change.new.blamed
        reason = f"[{blamed.layer}] {excerpt(blamed.message)}" if blamed else change.new.skip_reason or ""
        return f"{title_of(new, change.new)}  {reason}" + (
            "  (on every attempt)" if change.is_collapse else ""
        )

    def with_outcome(run: Run, results: list[Result]) -> list[str]:
        return [f"{title_of(run, each)}  {each.outcome}" for each in results]

    lists = {
        "Regressed": [why(each) for each in comparison.regressed],
        "Passed before, not judged now": [why(each) for each in comparison.unjudged],
        "Fixed": [title_of(new, each.new) for each in comparison.fixed],
        "Added": with_outcome(new, comparison.added),
        "Removed": with_outcome(old, comparison.removed),
    }
    for heading, lines in lists.items():
        page.listing(f"{heading} ({len(lines):,})", lines, most=_MOST_LINES)
    page.gap()
    page.line(f"Pass rate: {with_interval(pass_rate(old.results))} → {with_interval(pass_rate(new.results))}")
    if (before := comparison.old_times) and (after := comparison.new_times):
        typical = f"p50 {duration(before.p50)} → {duration(after.p50)}"
        page.line(f"Latency: {typical}, p95 {duration(before.p95)} → {duration(after.p95)}")
    for side in comparison.tests:
        page.line(_test_in_words(side, is_one_of_many=len(comparison.tests) > 1))
    if lead := lead_among(new.results):
        page.line(lead_in_words(lead))
    for name in comparison.incomplete:
        page.line((f"The {name} run is incomplete.", "bold yellow"))
    page.line((_verdict(comparison, code), "bold green" if code == ExitCode.PASSED else "bold red"))
    page.print()


def _test_in_words(side: SideTest, *, is_one_of_many: bool) -> str:
    name = f"{', '.join(filter(None, (side.target, side.condition)))}: " if is_one_of_many else ""
    test, noise = side.test, "beyond noise" if side.is_beyond_noise else "within noise"
    changes = f"{counted(test.worse, 'case')} worse, {test.better:,} better"
    return f"{name}{changes}: {noise} (exact paired test, p = {test.p_value:.2g})"


def _verdict(comparison: Comparison, code: ExitCode) -> str:
    if code == ExitCode.FAILED:
        return f"{counted(len(comparison.regressed), 'case')} that passed now failed."
    if code == ExitCode.ERRORED:
        return "Not every case that passed could be checked again."
    if code == ExitCode.NOTHING_RAN:
        return "The runs have no case in common."
    return "The new failures are within noise." if comparison.regressed else "No case that passed now fails."
