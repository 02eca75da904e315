"""Checks and writes a run's results file and reports."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from callsheet.model.errors import CallsheetError, Location, UsageError
from callsheet.model.results import Run
from callsheet.runs.analysis.derived_sections import derived_sections
from callsheet.runs.analysis.summary import Summary, summarize
from callsheet.runs.reports import REPORTS
from callsheet.runs.store.journal import JournalLink
from callsheet.runs.store.results_file import write_results
from callsheet.support.files import anchored, write_text

_ROOM_PER_RESULT = 1000  # Bytes: about the least that an entry takes.


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """Where a command's results file and reports go."""

    results: Path | None = None
    reports: Mapping[str, Path] = field(default_factory=dict)  # By their names in `REPORTS`.

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.results, *self.reports.values()) if path]

    def moved(self, place_of: Callable[[Path], Path]) -> "Outputs":
        """The same outputs at other paths."""
        reports = {name: place_of(path) for name, path in self.reports.items()}
        return Outputs(results=self.results and place_of(self.results), reports=reports)

    def check(self, inputs: Iterable[Path] = (), *, planned: int = 1) -> None:
        """Refuse, before any work is done, what could not be written afterwards."""
        for name in self.reports:
            REPORTS.load(name)
        inputs = list(inputs)
        earlier: list[Path] = []
        for named in self.paths:
            path, where = anchored(named), Location(str(named))
            if path.is_fifo():
                continue
            if path.is_char_device():
                _check_device(path, where)
                continue
            for use, others in (("an input of this run", inputs), ("another output", earlier)):
                if is_among(path, others):
                    raise UsageError(f"this is also {use}", where=where, hint="name another file")
            if path.suffix == ".py" and path.is_file():  # Which modules a run imports is not known yet.
                raise UsageError("this is Python source", where=where, hint="name another file")
            earlier.append(path)
            _check_writable(path, where, planned * _ROOM_PER_RESULT)

    def write(self, run: Run, summary: Summary | None = None, journal: JournalLink | None = None) -> None:
        """Write every output. One that fails does not cost the others. Pass `summary` if you have it."""
        summary = summary or summarize(run.results, run.pending)
        writers = [partial(_write_results, self.results, journal)] if self.results else []
        writers += [partial(_write_report, name, path) for name, path in self.reports.items()]
        problems = []
        for write in writers:
            try:
                write(run, summary)
            except CallsheetError as problem:
                problems.append(problem)
        if problems:
            raise problems[0]


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Whether `path` is one of `others`, through a link or, where the disk ignores it, in another case."""
    return _identity(path) in map(_identity, others)


def _identity(path: Path) -> object:
    try:
        found = anchored(path).stat()
    except OSError:
        return os.path.realpath(anchored(path))
    return found.st_dev, found.st_ino


def _write_results(path: Path, journal: JournalLink | None, run: Run, summary: Summary) -> None:
    write_results(path, run, derived_sections(run, summary), journal)


def _write_report(name: str, path: Path, run: Run, summary: Summary) -> None:
    write_text(path, REPORTS.load(name).render(run, summary))


def _check_writable(path: Path, where: Location, room: int) -> None:
    folder = path.resolve().parent
    if path.is_dir():
        raise UsageError("this is a folder", where=where, hint="name a file")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as trial:
            trial.write(b"\n")
    except OSError as error:
        raise UsageError(f"cannot write here: {error.strerror}", where=where) from error
    if shutil.disk_usage(folder).free < room:
        raise UsageError("the disk is too full for the results", where=where, hint="free some space")


def _check_device(path: Path, where: Location) -> None:
    try:
        with path.open("wb", buffering=0) as device:
            device.write(b"")
    except OSError as error:
        raise UsageError(f"cannot write here: {error.strerror}", where=where) from error
