"""Appends each result to a file as it finishes, so that a killed run can be resumed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec import Struct

from callsheet.model.case import Briefing, digest
from callsheet.model.errors import CallsheetError, Location, UsageError
from callsheet.model.results import Result
from callsheet.runs.store.briefings import briefing_of, with_briefing_id_only, with_whole_briefing
from callsheet.runs.store.entries import without_secrets
from callsheet.runs.store.results_file import FORMAT_VERSION, check_format
from callsheet.support.files import replacing
from callsheet.support.secrets import scrubbed

_encode = msgspec.json.Encoder().encode


class _Header(Struct):
    plan: str = ""
    format_version: int | None = None


class _Line(Struct, omit_defaults=True):
    result: Result
    briefing: Briefing | None = None  # Given with the first result that uses it.


class Journal:
    """The results of one run on disk. `plan_hash` tells whether a later run may take them over."""

    def __init__(self, state_folder: Path, results_file: Path | None, plan_hash: str) -> None:
        # There is one for each results file, so that runs side by side do not meet.
        name = digest(str(results_file.resolve())) if results_file else "unsaved"
        self.path = state_folder / "journals" / f"{name}.jsonl"
        self._plan_hash = plan_hash
        self._file: BinaryIO | None = None
        self._briefings: set[str] = set()

    def read(self) -> list[Result]:
        if not self.path.is_file():
            raise UsageError(
                "there is no run to resume", hint="give the same -o as before, or leave out --resume"
            )
        with self.path.open("rb") as file:
            header = _Header()
            with suppress(msgspec.DecodeError):
                header = msgspec.json.decode(file.readline(), type=_Header)
            check_format(header.format_version, Location(str(self.path)))
            if header.plan != self._plan_hash:
                message = "cannot resume: the plan has changed (its cases, filters, targets or flags)"
                raise UsageError(message, hint="leave out --resume to start again")
            return list(_results_in(file))

    @contextmanager
    def writing(self, kept: Iterable[Result]) -> Iterator[None]:
        with replacing(self.path) as self._file:
            self._file.write(_encode(_Header(self._plan_hash, FORMAT_VERSION)) + b"\n")
            for result in kept:
                self.append(result)
        with self.path.open("ab", buffering=0) as self._file:
            yield

    def append(self, result: Result) -> None:
        """Does nothing unless the journal is being written."""
        if self._file is None:
            return
        briefing, first_use = briefing_of(result), None
        if briefing and briefing.id not in self._briefings:
            first_use = scrubbed(briefing)
            self._briefings.add(briefing.id)
        try:
            self._file.write(
                _encode(_Line(without_secrets(with_briefing_id_only(result)), first_use)) + b"\n"
            )
        except OSError as error:
            raise CallsheetError(
                f"cannot write it: {error.strerror}", where=Location(str(self.path))
            ) from error


def _results_in(lines: Iterable[bytes]) -> Iterator[Result]:
    briefings: dict[str, Briefing] = {}
    for text in lines:
        try:
            line = msgspec.json.decode(text, type=_Line)
        except (msgspec.DecodeError, UnicodeError):
            return  # Cut short by a kill; its case simply runs again.
        if line.briefing:
            briefings[line.briefing.id] = line.briefing
        yield with_whole_briefing(line.result, briefings)
