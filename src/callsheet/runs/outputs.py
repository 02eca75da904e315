"""Checks and writes a run's results file and reports.

Old ones are moved away first, so a crashed run never leaves a passing report behind.
"""

import shutil
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from callsheet.model.case import digest
from callsheet.model.errors import CallsheetError, Location, UsageError
from callsheet.model.results import Run
from callsheet.runs.analysis.derived_sections import derived_sections
from callsheet.runs.analysis.summary import Summary, summarize
from callsheet.runs.reports import REPORTS
from callsheet.runs.store.results_file import write_results
from callsheet.support.files import write_text

_ROOM_PER_RESULT = 1000  # Bytes: about the least that an entry takes.


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """Where a command's results file and reports go."""

    results: Path | None = None
    reports: Mapping[str, Path] = field(default_factory=dict)  # By their names in `REPORTS`.

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.results, *self.reports.values()) if path]

    def check(self, inputs: Iterable[Path] = (), *, planned: int = 1) -> None:
        """Refuse, before any work is done, what could not be written afterwards."""
        for name in self.reports:
            REPORTS.load(name)
        taken = {path.resolve(): "an input of this run" for path in inputs}
        for path in self.paths:
            if path.is_fifo():
                continue
            if path.is_char_device():
                _check_device(path)
                continue
            if use := taken.get(path.resolve()):
                raise UsageError(f"this is also {use}", where=Location(str(path)), hint="name another file")
            taken[path.resolve()] = "another output"
            _check_writable(path, planned * _ROOM_PER_RESULT)

    def begin(self, planned: Run, state_folder: Path, inputs: Iterable[Path] = ()) -> None:
        """Move the old outputs under `state_folder`, and leave a results file that says "incomplete"."""
        self.check(inputs, planned=len(planned.pending) + 1)
        for path in self.paths:
            if path.is_file():
                _retire(path, state_folder / "previous")
        if self.results and not self.results.exists():
            _write_results(self.results, replace(planned, finished=False), summarize(planned.results))

    def write(self, run: Run, summary: Summary | None = None) -> None:
        """Write every output. One that fails does not cost the others. Pass `summary` if you have it."""
        summary = summary or summarize(run.results)
        writers = [partial(_write_results, self.results)] if self.results else []
        writers += [partial(_write_report, name, path) for name, path in self.reports.items()]
        problems = []
        for write in writers:
            try:
                write(run, summary)
            except CallsheetError as problem:
                problems.append(problem)
        if problems:
            raise problems[0]


def _write_results(path: Path, run: Run, summary: Summary) -> None:
    write_results(path, run, derived_sections(run, summary))


def _write_report(name: str, path: Path, run: Run, summary: Summary) -> None:
    write_text(path, REPORTS.load(name).render(run, summary))


def _check_writable(path: Path, room: int) -> None:
    where, folder = Location(str(path)), path.resolve().parent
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


def _check_device(path: Path) -> None:
    try:
        with path.open("wb", buffering=0) as device:
            device.write(b"")
    except OSError as error:
        raise UsageError(f"cannot write here: {error.strerror}", where=Location(str(path))) from error


def _retire(path: Path, folder: Path) -> None:
    """Outputs of one name in different folders are kept apart."""
    real = path.resolve()
    is_in_project = real.parent == folder.parent.parent
    name = path.name if is_in_project else f"{path.stem}-{digest(str(real))[:8]}{path.suffix}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        shutil.move(real, folder / name)
    except OSError as error:
        message = f"cannot keep the previous file in {folder}: {error.strerror}"
        raise UsageError(message, where=Location(str(path))) from error
