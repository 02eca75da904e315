"""The headline, notices, table of times and order of cases that the reports share."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from callsheet.model.errors import ExitCode
from callsheet.model.results import Result, Run, RunKind
from callsheet.runs.analysis.exit_code import exit_code
from callsheet.runs.analysis.summary import Figures, Summary
from callsheet.runs.analysis.tally import Spread, grouped
from callsheet.runs.reports.kinds import view_of
from callsheet.runs.reports.kinds.scenario import PARTIAL
from callsheet.runs.reports.phrases import pass_k_in_words, side_name
from callsheet.runs.reports.verdict_text import shard_of, why_this_exit
from callsheet.support.text import counted

FORMAT_VERSION = 1
_MOST_NOTICES = 10
_MOST_IDS = 5
KIND_NAMES: dict[RunKind, str] = {
    "run": "Assistant tests",
    "atom": "Atom tests",
    "e2e": "Gateway scenarios",
    "test": "Service tests",
    "lane": "Lane run",
}


class Headline(NamedTuple):
    tone: Literal["pass", "fail", "error"]
    title: str
    reason: str | None


def headline_of(run: Run, summary: Summary) -> Headline:
    """It follows the exit code, so that a run that did not finish never looks green."""
    headline, shard = _headline(run, summary), shard_of(run)
    return headline._replace(title=f"{headline.title} ({shard})") if shard else headline


def _headline(run: Run, summary: Summary) -> Headline:
    code, reason, tally = exit_code(run), why_this_exit(run, summary), summary.overall.tally
    if code == ExitCode.PASSED:
        forgiven = f", with {counted(tally.failed, 'failure')} allowed" if tally.failed else ""
        if partial := sum(PARTIAL in view_of(each).labels() for each in run.results):
            reason = f"{counted(partial, 'scenario')} passed only in part, with a step to check by hand."
        return Headline("pass", f"Passed{forgiven}", reason)
    if code == ExitCode.FAILED:
        return Headline("fail", "Failed", reason)
    if not run.complete:
        return Headline("error", "Interrupted" if run.interrupted else "Incomplete", reason)
    if code == ExitCode.NOTHING_RAN:
        return Headline("error", "Nothing ran", reason)
    return Headline(
        "error", "Inconclusive", reason or f"{counted(tally.errors, 'case')} gave nothing to judge."
    )


def notices_to_show(run: Run) -> list[str]:
    notices = run.provenance.notices
    more = len(notices) - _MOST_NOTICES
    return [*notices[:_MOST_NOTICES], *([f"… and {more:,} more in the results file."] if more > 0 else [])]


def time_rows(figures: Figures) -> dict[str, Spread]:
    """Each stage, and then the totals. Where every timed turn was on a call, that is "voice to voice"."""
    rows, on_calls = dict(figures.stages), figures.call_times.get("voice_to_voice")
    if figures.times and not (on_calls and on_calls.count == figures.times.count):
        rows["whole_turn"] = figures.times
    return {name.replace("_", " "): spread for name, spread in (rows | figures.call_times).items()}


def pass_k_by_side(run: Run, summary: Summary) -> list[str]:
    return [
        f"{side_name(run, *side)}: {pass_k_in_words(figures.pass_k[-1])}"
        for side, figures in summary.sides.items()
        if figures.pass_k
    ]


def not_run_by_side(run: Run) -> list[str]:
    """A line for each side that has cases with no result, naming the first few."""
    lines = []
    for side, keys in grouped(run.pending, lambda key: (key.target, key.condition)).items():
        name, more = side_name(run, *side), len(keys) - _MOST_IDS
        ids = ", ".join(key.id for key in keys[:_MOST_IDS])
        if more > 0:
            ids += f" and {counted(more, 'more case')}"
        lines.append(f"{name}: {ids}" if name else ids)
    return lines


def worst_first(results: Iterable[Result]) -> list[Result]:
    """By `attention_rank`, and else in suite order."""
    return sorted(results, key=attention_rank)


def attention_rank(result: Result) -> int:
    """From 0: critical failures, other failures, errors, surprise skips, warnings, passes, other skips."""
    if result.outcome == "fail":
        return 0 if result.critical else 1
    if result.outcome == "skip":
        return 6 if result.skip_requested else 3
    return 2 if result.outcome == "error" else 4 if result.findings else 5
