"""A run in the terminal: what broke and where, then the analysis, then the verdict."""

from callsheet.model.results import Run
from callsheet.runs.analysis.summary import summarize
from callsheet.runs.reports.terminal import figures, problems, routing
from callsheet.runs.reports.terminal.page import Page


def show_run(run: Run) -> None:
    page, summary = Page(), summarize(run.results)
    problems.show_failures(page, run)
    problems.show_errors(page, run)
    problems.show_warnings(page, run, summary)
    problems.show_skips(page, run)
    if run.kind == "run" and summary.overall.tally.failed:
        routing.show_routing(page, run)
    figures.show_speech(page, run, summary)
    figures.show_sides(page, run, summary)
    figures.show_verdict(page, run, summary)
    page.print()
