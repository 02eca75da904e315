"""Listeners, which are told of a run's progress so that they can show it."""

from collections.abc import Callable

from callsheet.model.results import Result, Run
from callsheet.runs.analysis.summary import Summary
from callsheet.support.terminal import warn


class RunListener:
    """Is told what a `RunRecorder` records. Override the events that you need."""

    def started(self, remaining: int) -> None:
        """The run begins, with this many planned results still to come."""

    def result_added(self, result: Result) -> None:
        """A result is in the journal."""

    def noticed(self, text: str) -> None:
        """There is a message about the run as a whole."""

    def stopped(self) -> None:
        """No more results will come. This is called after a crash too."""

    def finished(self, run: Run, summary: Summary) -> None:
        """The run is saved, whether it was complete or interrupted."""


class TerminalListener(RunListener):
    """Prints notices on standard error, and lets a command print each result and its own summary."""

    def __init__(
        self,
        *,
        show_result: Callable[[Result], None] | None = None,
        show_summary: Callable[[Run], None] | None = None,
    ) -> None:
        self._show_result, self._show_summary = show_result, show_summary

    def result_added(self, result: Result) -> None:
        if self._show_result:
            self._show_result(result)

    def noticed(self, text: str) -> None:
        warn(text)

    def finished(self, run: Run, summary: Summary) -> None:
        if self._show_summary:
            self._show_summary(run)
