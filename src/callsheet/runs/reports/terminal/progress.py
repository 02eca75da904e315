"""Shows a progress bar during a run, if standard error is a terminal."""

from typing import TYPE_CHECKING

from callsheet.model.results import Result
from callsheet.runs.listeners import RunListener
from callsheet.support.terminal import console, stream

if TYPE_CHECKING:
    from rich.progress import Progress


class ProgressBar(RunListener):
    """Shows how many results are in, and how many of them did not pass."""

    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._red = 0

    def started(self, remaining: int) -> None:
        if not stream(stderr=True).isatty():
            return
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

        columns = (
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", style="red"),
        )
        self._bar = Progress(*columns, console=console(stderr=True), transient=True, refresh_per_second=5)
        self._task = self._bar.add_task("", total=remaining)
        self._bar.start()

    def result_added(self, result: Result) -> None:
        if self._bar:
            self._red += result.outcome in ("fail", "error")
            self._bar.update(
                self._task, advance=1, description=f"{self._red:,} not passing" if self._red else ""
            )

    def stopped(self) -> None:
        if self._bar:
            self._bar.stop()
