"""Appends each result to a file as it finishes, so that a killed run can be read and resumed."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec import Struct

from callsheet.model.case import Briefing, digest
from callsheet.model.errors import CallsheetError, Location, UsageError
from callsheet.model.results import Key, Provenance, Result
from callsheet.runs.store.briefings import briefing_of, with_briefing_id_only, with_whole_briefing
from callsheet.runs.store.entries import without_secrets
from callsheet.runs.store.locks import locked
from callsheet.runs.store.version import FORMAT_VERSION, check_format
from callsheet.support.files import anchored, replacing
from callsheet.support.secrets import scrubbed

FOLDER_NAME = "journals"

_encode = msgspec.json.Encoder().encode


class JournalLink(Struct, frozen=True):
    """Names the journal of one run. The id tells it from that of a later run at the same path."""

    run_id: str
    path: str


class _Header(Struct):
    plan: str = ""
    format_version: int | None = None
    run_id: str = ""


class _Line(Struct, omit_defaults=True):
    result: Result | None = None
    briefing: Briefing | None = None  # Given with the first result that uses it.
    under: Key | None = None  # The planned key that the result answers, if that is not its own.
    kept: bool = False  # Taken over by `--resume`.
    provenance: Provenance | None = None  # The last one counts.


class Recorded(Struct):
    """What a journal holds."""

    plan: str
    run_id: str
    provenance: Provenance
    kept: list[Result] = []
    added: list[Result] = []
    answered: set[Key] = set()

    @property
    def results(self) -> list[Result]:
        return [*self.kept, *self.added]


class Journal:
    """The results of one run on disk, as they arrive.

    A journal is named after the run's results file. Runs that write one results file at the same time
    number theirs.
    """

    def __init__(self, state_folder: Path, results_file: Path | None) -> None:
        self._state_folder = state_folder
        self._name = digest(str(anchored(results_file).resolve())) if results_file else "unsaved"
        self.path = self._numbered(1)
        self._file: BinaryIO | None = None
        self._briefings: set[str] = set()

    def earlier(self) -> list[Recorded]:
        """The last run with this results file, and any that ran beside it."""
        return [read_journal(path) for path in self._existing()]

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Set `path` to one that no run in progress uses, and hold it."""
        for path in map(self._numbered, count(1)):
            with locked(self._state_folder, path.name, wait=False) as is_free:
                if is_free:
                    self.path = path
                    yield
                    return

    @contextmanager
    def writing(
        self, run_id: str, plan: str, provenance: Provenance, kept: Iterable[Result]
    ) -> Iterator[None]:
        """Replace the journals of earlier runs. `plan` is the hash that a run needs to resume this one."""
        try:
            with replacing(self.path) as self._file:
                self._file.write(_encode(_Header(plan, FORMAT_VERSION, run_id)) + b"\n")
                self.describe(provenance)
                for result in kept:
                    self.append(result, kept=True)
            self._remove_others()
            with self.path.open("ab", buffering=0) as self._file:
                yield
        finally:
            self._file = None

    def append(self, result: Result, under: Key | None = None, *, kept: bool = False) -> None:
        """Does nothing unless the journal is being written."""
        if self._file is None:
            return
        briefing, first_use = briefing_of(result), None
        if briefing and briefing.id not in self._briefings:
            first_use = scrubbed(briefing)
            self._briefings.add(briefing.id)
        self._write(self._file, _Line(without_secrets(with_briefing_id_only(result)), first_use, under, kept))

    def describe(self, provenance: Provenance) -> None:
        if self._file is not None:
            self._write(self._file, _Line(provenance=scrubbed(provenance)))

    def _write(self, file: BinaryIO, line: _Line) -> None:
        try:
            file.write(_encode(line) + b"\n")
        except OSError as error:
            where = Location(str(self.path))
            raise CallsheetError(f"cannot write it: {error.strerror}", where=where) from error

    def _numbered(self, number: int) -> Path:
        return self._state_folder / FOLDER_NAME / f"{self._name}{f'.{number}' if number > 1 else ''}.jsonl"

    def _existing(self) -> list[Path]:
        return sorted(self.path.parent.glob(f"{self._name}*.jsonl"))

    def _remove_others(self) -> None:
        for path in self._existing():
            if path != self.path:
                with locked(self._state_folder, path.name, wait=False) as is_free:
                    if is_free:
                        path.unlink(missing_ok=True)


def is_being_written(journal: Path, state_folder: Path) -> bool:
    with locked(state_folder, journal.name, wait=False) as is_free:
        return not is_free


def read_journal_of(run_id: str, paths: Iterable[Path]) -> Recorded | None:
    """The first of `paths` that holds this run."""
    for path in paths:
        # Unlike Path.is_file, this answers for any name that a results file may hold.
        if os.path.isfile(path):  # noqa: PTH113
            with suppress(UsageError):
                if (recorded := read_journal(path)).run_id == run_id:
                    return recorded
    return None


def read_journal(path: Path) -> Recorded:
    try:
        with path.open("rb") as file:
            header = _Header()
            with suppress(msgspec.DecodeError, UnicodeError):
                header = msgspec.json.decode(file.readline(1000), type=_Header)
            check_format(header.format_version, Location(str(path)))
            # The first release's journals hold no provenance.
            written = datetime.fromtimestamp(os.fstat(file.fileno()).st_mtime, UTC)
            recorded = Recorded(header.plan, header.run_id, Provenance(started=written))
            _read_lines(file, recorded)
    except OSError as error:
        raise UsageError(f"cannot read it: {error.strerror}", where=Location(str(path))) from error
    return recorded


def _read_lines(lines: Iterable[bytes], recorded: Recorded) -> None:
    briefings: dict[str, Briefing] = {}
    for text in lines:
        try:
            line = msgspec.json.decode(text, type=_Line)
            if line.briefing:
                briefings[line.briefing.id] = line.briefing
            result = line.result and with_whole_briefing(line.result, briefings)
        except (msgspec.DecodeError, UnicodeError, RecursionError, KeyError):
            return  # Cut short by a kill; its case simply runs again.
        recorded.provenance = line.provenance or recorded.provenance
        if result:
            (recorded.kept if line.kept else recorded.added).append(result)
            recorded.answered.add(line.under or result.key)
