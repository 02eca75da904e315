"""Prints the differences that `callsheet compare` found between two runs."""

from callsheet.model.findings import Finding
from callsheet.model.results import Result, Run
from callsheet.runs.analysis.compare import Comparison, ComparisonVerdict
from callsheet.runs.analysis.forgiveness import errors_in
from callsheet.runs.analysis.statistics import lead_among, pass_k, pass_rate
from callsheet.runs.reports.comparison_text import paired_tests_in_words, times_and_tokens, verdict_in_words
from callsheet.runs.reports.phrases import lead_in_words, title_of, with_interval
from callsheet.runs.reports.terminal.page import Page
from callsheet.runs.reports.verdict_text import errors_in_words
from callsheet.support.text import excerpt

_MOST_LINES = 50


def show_comparison(old: Run, new: Run, comparison: Comparison, verdict: ComparisonVerdict) -> None:
    page = Page()

    def why(result: Result) -> str:
        return _with_reason(new, result, result.blamed)

    def why_in_doubt(result: Result) -> str:
        return _with_reason(new, result, next(iter(errors_in(result)), result.blamed))

    def with_outcome(run: Run, results: list[Result]) -> list[str]:
        return [f"{title_of(run, each)}  {each.outcome}" for each in results]

    listed = {each.new.key for each in (*comparison.regressed, *comparison.unjudged)}
    lists = {
        "Regressed": [
            why(each.new) + "  (on every attempt)" * each.is_collapse for each in comparison.regressed
        ],
        "Critical failures": [why(each) for each in comparison.critical if each.key not in listed],
        "Passed before, not judged now": [why(each.new) for each in comparison.unjudged],
        "Not judged now": [why_in_doubt(each) for each in comparison.in_doubt if each.key not in listed],
        "Fails now, not judged before": [why(each.new) for each in comparison.unproven],
        "Not run now": [title_of(old, each) for each in comparison.not_run],
        "Fixed": [title_of(new, each.new) for each in comparison.fixed],
        "Passes now, not judged before": [title_of(new, each.new) for each in comparison.newly_judged],
        "Added": with_outcome(new, comparison.added),
        "Removed": with_outcome(old, comparison.removed),
    }
    for heading, lines in lists.items():
        page.listing(f"{heading} ({len(lines):,})", lines, most=_MOST_LINES)
    page.gap()
    _show_figures(page, old, new, comparison)
    for line in paired_tests_in_words(comparison):
        page.line(line)
    if lead := lead_among(new.results, new.pending):
        page.line(lead_in_words(lead))
    for name in comparison.incomplete:
        page.line((f"The {name} run is incomplete.", "bold yellow"))
    if errors := errors_in_words(new):
        page.line((errors, "bold yellow"))
    style = "bold green" if verdict is ComparisonVerdict.PASSED else "bold red"
    page.line((verdict_in_words(comparison, verdict), style))
    page.print()


def _show_figures(page: Page, old: Run, new: Run, comparison: Comparison) -> None:
    page.line(f"Pass rate: {with_interval(pass_rate(old.results))} → {with_interval(pass_rate(new.results))}")
    old_k, new_k = ({each.k: each.rate for each in pass_k(run.results)} for run in (old, new))
    if k := max(old_k.keys() & new_k.keys(), default=None):
        page.line(f"pass^{k}: {with_interval(old_k[k])} → {with_interval(new_k[k])}")
    for name, change in times_and_tokens(comparison):
        page.line(f"{name}: {change}")


def _with_reason(run: Run, result: Result, finding: Finding | None) -> str:
    reason = f"[{finding.layer}] {excerpt(finding.message)}" if finding else result.skip_reason or ""
    return f"{title_of(run, result)}{' (critical)' * result.critical}  {reason}"
