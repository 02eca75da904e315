"""The terminal report: what broke and where, then the analysis, then the verdict."""

from callsheet.model.results import Run
from callsheet.runs.analysis.summary import Summary
from callsheet.runs.listeners import TerminalListener
from callsheet.runs.reports.terminal import problems, routing, totals
from callsheet.runs.reports.terminal.page import Page


class TerminalReport(TerminalListener):
    """Prints notices as they come, and the whole report when the run is saved."""

    def __init__(self, *, verbose: bool = False) -> None:
        super().__init__()
        self._verbose = verbose

    def finished(self, run: Run, summary: Summary) -> None:
        show_run(run, summary, verbose=self._verbose)


def show_run(run: Run, summary: Summary, *, verbose: bool = False) -> None:
    page = Page(verbose=verbose)
    if verbose:
        problems.show_passes(page, run)
    problems.show_failures(page, run)
    problems.show_errors(page, run)
    problems.show_warnings(page, run, summary)
    problems.show_skips(page, run)
    if run.kind == "run" and summary.overall.tally.failed:
        routing.show_routing(page, run)
    totals.show_speech(page, run, summary)
    totals.show_sides(page, run, summary)
    totals.show_verdict(page, run, summary)
    page.print()
