"""Prints failures, errors, warnings, skips and, with -v, passes. A shared error is printed once."""

import difflib
import re
from collections.abc import Sequence

from callsheet.model.findings import Finding
from callsheet.model.results import ConversationDetail, Result, Run
from callsheet.runs.analysis.summary import Summary
from callsheet.runs.analysis.tally import grouped
from callsheet.runs.reports.dialogue import Line
from callsheet.runs.reports.kinds import view_of
from callsheet.runs.reports.phrases import place_of, title_of
from callsheet.runs.reports.terminal.page import Page, Piece
from callsheet.support.text import counted, excerpt

MOST_FAILURES = 100
_MOST_FINDINGS = 4
_MOST_LINES = 40
_MOST_CHARACTERS = 400
_LABELS = {"pass": ("PASS", "bold green"), "fail": ("FAIL", "bold red"), "error": ("ERROR", "bold yellow")}


def problem_as_text(result: Result) -> str:
    """A failure or an error, worded as the terminal shows it."""
    page = Page()
    _show_result(page, Run(kind="run"), result)
    return page.plain()


def show_passes(page: Page, run: Run) -> None:
    for result in run.results:
        if result.outcome == "pass":
            _show_result(page, run, result)


def show_failures(page: Page, run: Run) -> None:
    failures = [result for result in run.results if result.outcome == "fail"]
    for result in failures if page.verbose else failures[:MOST_FAILURES]:
        _show_result(page, run, result)
    if len(failures) > MOST_FAILURES and not page.verbose:
        page.heading(
            f"… and {counted(len(failures) - MOST_FAILURES, 'more failure')}; -o and --html hold them all"
        )


def show_errors(page: Page, run: Run) -> None:
    errors = (result for result in run.results if result.outcome == "error")
    groups = list(
        grouped(errors, lambda each: (each.key.target, each.blamed and each.blamed.message)).values()
    )
    for first, *others in groups[:MOST_FAILURES]:
        _show_result(page, run, first)
        if others:
            page.line(f"  the same for {counted(len(others), 'more case')}: {_names(others)}")
    if len(groups) > MOST_FAILURES:
        page.heading(
            f"… and {len(groups) - MOST_FAILURES:,} more kinds of error; -o and --html hold them all"
        )


def show_warnings(page: Page, run: Run, summary: Summary) -> None:
    alike: dict[str, list[tuple[Result, Finding]]] = {}
    for result in run.results:
        for finding in result.warnings:
            if finding.rule not in ("slow", "flaky"):
                alike.setdefault(finding.message, []).append((result, finding))
    lines = []
    for (result, finding), *others in alike.values():
        more = f" (and {counted(len(others), 'more case')})" if others else ""
        lines.append(f"{place_of(result, finding)}  {result.key.id}: {finding.message}{more}")
    page.listing("Warnings", lines)
    page.listing("Slow", [f"{each.seconds:.1f} s  {title_of(run, each)}" for each in summary.slow])
    page.listing("Flaky", [f"{title_of(run, each)}: {_passes(each)}" for each in summary.flaky])


def show_skips(page: Page, run: Run) -> None:
    skips = grouped((each for each in run.results if each.outcome == "skip"), lambda each: each.skip_reason)
    page.listing("Skipped", [f"{_names(results)}: {reason}" for reason, results in skips.items()])


def _show_result(page: Page, run: Run, result: Result) -> None:
    view, blamed = view_of(result), result.blamed
    page.gap()
    layer = f"  [{blamed.layer}]" if blamed else ""
    page.line(
        _LABELS[result.outcome],
        "  ",
        (title_of(run, result), "bold"),
        (layer, "magenta"),
        (f"  {place_of(result, blamed)}", "dim"),
    )
    _show_dialogue(page, list(view.dialogue()))
    for drawn in view.timeline():
        page.line((f"    {drawn}", "red" if drawn.startswith("fault") else ""))
    if result.outcome == "pass":
        return
    errors = {each.message: each for each in result.findings if each.severity == "error"}
    others = [each for message, each in errors.items() if not blamed or message != blamed.message]
    for finding in [*filter(None, [blamed]), *others][:_MOST_FINDINGS]:
        page.line(("  " + ("" if finding is blamed else f"also [{finding.layer}] "), "dim"), finding.message)
        if finding is blamed:
            _show_difference(page, finding)
            if finding.hint:
                page.line((f"  hint: {finding.hint}", "cyan"))
    if command := view.rerun_command(run):
        page.line((f"  rerun: {command}", "dim"))


def _show_dialogue(page: Page, lines: Sequence[Line]) -> None:
    """Of a long one, the lines that lead up to its first fault, or else to its end."""
    fault = next((number for number, line in enumerate(lines) if line.is_at_fault), len(lines))
    start = max(min(fault + _MOST_LINES // 4, len(lines)) - _MOST_LINES, 0)
    start, end = (0, len(lines)) if page.verbose else (start, start + _MOST_LINES)
    if start:
        page.line((f"    … {counted(start, 'earlier line')}; -v prints them", "dim"))
    for line in lines[start:end]:
        mark, style = ("✗", "red") if line.is_at_fault else (" ", "")
        text = line.text if page.verbose else excerpt(line.text, _MOST_CHARACTERS)
        page.line(("  " + mark, style), (f" {line.speaker:<7}", "dim"), (text, style))
    if end < len(lines):
        page.line((f"    … {counted(len(lines) - end, 'more line')}; -v prints them", "dim"))


def _show_difference(page: Page, finding: Finding) -> None:
    if not (finding.expected and finding.actual):
        return
    expected, actual = (re.findall(r"\w+|\W", excerpt(text)) for text in (finding.expected, finding.actual))
    left: list[Piece] = [("    - ", "green")]
    right: list[Piece] = [("    + ", "red")]
    for change, *bounds in difflib.SequenceMatcher(None, expected, actual, autojunk=False).get_opcodes():
        emphasis = "" if change == "equal" else " bold underline"
        left.append(("".join(expected[bounds[0] : bounds[1]]), f"green{emphasis}"))
        right.append(("".join(actual[bounds[2] : bounds[3]]), f"red{emphasis}"))
    page.line(*left)
    page.line(*right)


def _passes(result: Result) -> str:
    outcomes = [attempt.outcome for attempt in result.detail_as(ConversationDetail).attempts]
    return f"{outcomes.count('pass')} of {len(outcomes)} attempts passed"


def _names(results: Sequence[Result]) -> str:
    names = list(dict.fromkeys(result.key.id for result in results))
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
