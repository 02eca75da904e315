"""A progress bar on a terminal, and nothing at all elsewhere."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from callsheet.model.results import Result
from callsheet.support.terminal import console


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[Result], None]]:
    if not sys.stderr.isatty():
        yield lambda result: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", style="red"),
    )
    red = 0
    with Progress(*columns, console=console(stderr=True), transient=True, refresh_per_second=5) as bar:
        task = bar.add_task("", total=total)

        def advance(result: Result) -> None:
            nonlocal red
            red += result.outcome in ("fail", "error")
            bar.update(task, advance=1, description=f"{red:,} not passing" if red else "")

        yield advance
