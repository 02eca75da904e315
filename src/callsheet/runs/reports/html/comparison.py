"""The page of `callsheet compare --html`: the new run's report, with the old result beside each case."""

from callsheet.model.errors import ExitCode
from callsheet.model.results import Run
from callsheet.runs.analysis.compare import Comparison, ComparisonVerdict, exit_code_of
from callsheet.runs.analysis.summary import figures_of, side_of, summarize
from callsheet.runs.reports import comparison_text
from callsheet.runs.reports.html.page import render_page
from callsheet.runs.reports.html.rows import NEW, OLD, rows_of_comparison
from callsheet.runs.reports.overview import Headline
from callsheet.runs.reports.verdict_text import errors_in_words


def render_comparison(old: Run, new: Run, comparison: Comparison, verdict: ComparisonVerdict) -> str:
    summary = summarize(new.results, new.pending)
    return render_page(
        "comparison.html",
        new,
        summary,
        rows_of_comparison(old, new, comparison),
        main_side=NEW,
        headline=_headline(comparison, verdict),
        sides=[
            (OLD, side_of(old.results, figures_of(old.results), len(old.pending))),
            (NEW, side_of(new.results, summary.overall, len(new.pending))),
        ],
        runs={OLD: old, NEW: new},
        comparison=comparison,
        doubts=[comparison_text.gaps_in_words(old, new, comparison), errors_in_words(new)],
        words=comparison_text,
    )


def _headline(comparison: Comparison, verdict: ComparisonVerdict) -> Headline:
    """It follows the exit code, as a run's does."""
    reason = comparison_text.verdict_in_words(comparison, verdict)
    match exit_code_of(verdict):
        case ExitCode.PASSED:
            return Headline("pass", "No regression" + " beyond noise" * bool(comparison.regressed), reason)
        case ExitCode.FAILED:
            is_critical = verdict is ComparisonVerdict.CRITICAL_FAILURE
            return Headline("fail", "Failed" if is_critical else "Regressed", reason)
        case ExitCode.NOTHING_RAN:
            return Headline("error", "Nothing to compare", reason)
    return Headline("error", "Inconclusive", reason)
