"""Prints the differences that `callsheet compare` found between two runs."""

from callsheet.model.findings import Finding
from callsheet.model.results import Result, Run
from callsheet.runs.analysis.compare import Comparison, ComparisonVerdict, SideTest
from callsheet.runs.analysis.forgiveness import errors_in
from callsheet.runs.analysis.statistics import lead_among, pass_k, pass_rate
from callsheet.runs.reports.phrases import (
    TOKEN_LABELS,
    duration,
    lead_in_words,
    title_of,
    usage_in_words,
    with_interval,
)
from callsheet.runs.reports.terminal.page import Page
from callsheet.runs.reports.verdict_text import errors_in_words
from callsheet.support.text import counted, excerpt

_MOST_LINES = 50
_VERDICTS = {
    ComparisonVerdict.DROPPED: "Cases that failed before now pass fewer of their attempts.",
    ComparisonVerdict.CRITICAL_FAILURE: "A critical case fails.",
    ComparisonVerdict.LOST_PASSES: "Not every case that passed could be checked again.",
    ComparisonVerdict.IN_DOUBT: "Not every case could be checked.",
    ComparisonVerdict.UNPROVEN: "Cases fail that the old run could not judge, so they may have regressed.",
    ComparisonVerdict.NOTHING_IN_COMMON: "The runs have no case in common.",
    ComparisonVerdict.NOTHING_RAN: "Nothing was tested in the new run that the old one holds.",
}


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
        "Fixed": [title_of(new, each.new) for each in comparison.fixed],
        "Added": with_outcome(new, comparison.added),
        "Removed": with_outcome(old, comparison.removed),
    }
    for heading, lines in lists.items():
        page.listing(f"{heading} ({len(lines):,})", lines, most=_MOST_LINES)
    page.gap()
    _show_figures(page, old, new, comparison)
    for side in comparison.tests:
        page.line(_test_in_words(side, is_one_of_many=len(comparison.tests) > 1))
    if lead := lead_among(new.results):
        page.line(lead_in_words(lead))
    for name in comparison.incomplete:
        page.line((f"The {name} run is incomplete.", "bold yellow"))
    if errors := errors_in_words(new):
        page.line((errors, "bold yellow"))
    style = "bold green" if verdict is ComparisonVerdict.PASSED else "bold red"
    page.line((_verdict_in_words(comparison, verdict), style))
    page.print()


def _show_figures(page: Page, old: Run, new: Run, comparison: Comparison) -> None:
    page.line(f"Pass rate: {with_interval(pass_rate(old.results))} → {with_interval(pass_rate(new.results))}")
    old_k, new_k = ({each.k: each.rate for each in pass_k(run.results)} for run in (old, new))
    if k := max(old_k.keys() & new_k.keys(), default=None):
        page.line(f"pass^{k}: {with_interval(old_k[k])} → {with_interval(new_k[k])}")
    times = {"latency": (comparison.old_times, comparison.new_times), **comparison.call_times}
    for name, (before, after) in times.items():
        if before and after:
            typical = f"p50 {duration(before.p50)} → {duration(after.p50)}"
            slow = f"p95 {duration(before.p95)} → {duration(after.p95)}"
            page.line(f"{name.replace('_', ' ').capitalize()}: {typical}, {slow}")
    for role, usage in comparison.usage.items():
        page.line(f"{TOKEN_LABELS[role]}: {' → '.join(map(usage_in_words, usage))}")


def _with_reason(run: Run, result: Result, finding: Finding | None) -> str:
    reason = f"[{finding.layer}] {excerpt(finding.message)}" if finding else result.skip_reason or ""
    return f"{title_of(run, result)}{' (critical)' * result.critical}  {reason}"


def _test_in_words(side: SideTest, *, is_one_of_many: bool) -> str:
    name = f"{', '.join(filter(None, (side.target, side.condition)))}: " if is_one_of_many else ""
    test = side.test
    noise = (
        "beyond noise" if side.is_beyond_noise else "too few to tell" if test.has_too_few else "within noise"
    )
    halved = ", but the pass rate has halved or worse" * (side.has_dropped and not side.is_beyond_noise)
    changes = f"{counted(test.worse, 'case')} worse, {test.better:,} better"
    if not (test.worse or test.better):
        return f"{name}{changes}"
    return f"{name}{changes}: {noise} (exact paired test, p = {test.p_value:.2g}){halved}"


def _verdict_in_words(comparison: Comparison, verdict: ComparisonVerdict) -> str:
    if verdict is ComparisonVerdict.REGRESSED:
        return f"{counted(len(comparison.regressed), 'case')} that passed now failed."
    if verdict is not ComparisonVerdict.PASSED:
        return _VERDICTS[verdict]
    if not comparison.regressed:
        return "No case that passed now fails."
    if any(each.test.worse and each.test.has_too_few for each in comparison.tests):
        return "The new failures are too few to tell from noise."
    return "The new failures are within noise."
