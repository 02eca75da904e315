"""Prints a run's totals: speech figures, targets side by side, and the verdict."""

from callsheet.model.errors import ExitCode
from callsheet.model.results import Run
from callsheet.model.rules import SLOW_SECONDS
from callsheet.runs.analysis.exit_code import exit_code
from callsheet.runs.analysis.summary import Figures, Summary
from callsheet.runs.reports.overview import pass_k_by_side, time_rows
from callsheet.runs.reports.phrases import (
    duration,
    lead_in_words,
    pass_k_in_words,
    side_name,
    usage_cells,
    usage_lines,
    with_interval,
)
from callsheet.runs.reports.terminal.page import Page, Piece
from callsheet.runs.reports.verdict_text import why_this_exit
from callsheet.support.text import counted

_TIME_HEADINGS = ("median", "95th percentile")


def show_speech(page: Page, run: Run, summary: Summary) -> None:
    figures, engines = summary.overall, run.provenance.engines
    if figures.call_times or ("transcription" in figures.stages and figures.times):
        limit = (
            f"over {run.policy.budget:g} s fails" if run.policy.budget else f"over {SLOW_SECONDS:g} s is slow"
        )
        page.heading(f"Time from the end of the user's speech to the reply ({limit})")
        rows = [[name, duration(each.p50), duration(each.p95)] for name, each in time_rows(figures).items()]
        page.table([["stage", *_TIME_HEADINGS], *rows])
    if hearing := figures.hearing:
        page.heading(
            f"Word error rate {hearing.word_error_rate:.1f}% ({hearing.errors} of {hearing.words} words)"
        )
        for said, heard, count in hearing.most_misheard:
            page.line(f"  {count}× {said or '(added)'} → {heard or '(dropped)'}")
    if engines:
        page.heading("Engines")
        for role, engine in engines.items():
            page.line(f"  {role}: {engine}")
    if summary.untested_audio:
        page.line(f"  {summary.untested_audio}")


def show_sides(page: Page, run: Run, summary: Summary) -> None:
    if len(summary.sides) < 2:
        return
    has_speech = summary.overall.hearing is not None
    has_cost = summary.overall.has_cost
    has_gaps = any(side.errors or side.not_run for side in summary.sides.values())
    headings = [
        "",
        "passed",
        *["errors", "not run"] * has_gaps,
        "pass rate (95%)",
        *_TIME_HEADINGS,
        "tokens in",
        "out",
        *["cost"] * has_cost,
    ]
    rows: list[list[Piece]] = [[*headings, *["word errors"] * has_speech]]
    for (target, condition), figures in summary.sides.items():
        name = side_name(run, target, condition)
        word_errors = f"{figures.hearing.word_error_rate:.1f}%" if figures.hearing else "-"
        rows.append(
            [
                name,
                f"{figures.tally.passed}/{figures.tally.judged}",
                *[f"{figures.errors:,}", f"{figures.not_run:,}"] * has_gaps,
                *_rate_and_times(figures),
                *usage_cells(figures.usage, with_cost=has_cost),
                *[word_errors] * has_speech,
            ]
        )
    page.heading("Side by side")
    page.table(rows)
    for line in pass_k_by_side(run, summary):
        page.line(f"  {line}")
    if summary.lead:
        page.line(f"  {lead_in_words(summary.lead)}")


def _rate_and_times(figures: Figures) -> list[str]:
    times = figures.times
    spread = [duration(times.p50), duration(times.p95)] if times else ["-", "-"]
    return [with_interval(figures.rate).replace("95% interval ", ""), *spread]


def show_verdict(page: Page, run: Run, summary: Summary) -> None:
    figures, code = summary.overall, exit_code(run)
    tally = figures.tally
    counts = [f"{tally.passed:,} passed"]
    counts += [f"{tally.failed:,} failed"] * bool(tally.failed) + [counted(tally.errors, "error")] * bool(
        tally.errors
    )
    counts += [f"{tally.skipped:,} skipped"] * bool(tally.skipped)
    counts += [counted(summary.warnings, "warning")] * bool(summary.warnings)
    took = f" in {duration(run.provenance.seconds)}" if run.provenance.seconds is not None else ""
    page.gap()
    for note in run.provenance.notes:
        page.line(note)
    if summary.layers:
        page.line(
            "Broken layers: ", ", ".join(f"{layer} {count:,}" for layer, count in summary.layers.items())
        )
    if figures.attempt_rate:
        page.line(f"Attempts that passed: {with_interval(figures.attempt_rate)}")
    if figures.pass_k:
        page.line(pass_k_in_words(figures.pass_k[-1]))
    for line in usage_lines(figures.usage):
        page.line((line, "dim"))
    if depths := _depths_in_words(summary):
        page.line((depths, "dim"))
    if (times := figures.times) and run.kind == "run":
        page.line(
            (f"Time for a turn: median {duration(times.p50)}, 95th percentile {duration(times.p95)}", "dim")
        )
    style = {ExitCode.PASSED: "bold green", ExitCode.FAILED: "bold red"}.get(code, "bold yellow")
    page.line(
        (", ".join(counts) + took, style),
        f"; pass rate {with_interval(figures.rate)}" if tally.passed or tally.failed else "",
    )
    if reason := why_this_exit(run, summary):
        page.line((reason, style))


def _depths_in_words(summary: Summary) -> str | None:
    """Only where some cases stopped early, since the reader assumes that the others ran to their end."""
    early, whole = (summary.depths.get(depth, 0) for depth in ("first_response", "turn_end"))
    if not early:
        return None
    rest = f", and {whole:,} ran on to its final reply" if whole else ""
    return f"{counted(early, 'case')} stopped at the assistant's first call or reply{rest}."
