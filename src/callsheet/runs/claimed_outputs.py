"""Keeps a command's output paths truthful, from the moment that it has read its arguments.

No earlier run's report is left there, and the report of a run that goes on at the same time is not lost.
"""

import os
import secrets
import shutil
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path

from callsheet.model.case import digest
from callsheet.model.errors import ExitCode, Location, UsageError
from callsheet.model.results import Run
from callsheet.runs.analysis.exit_code import exit_code
from callsheet.runs.analysis.summary import Summary
from callsheet.runs.outputs import Outputs, is_among
from callsheet.runs.store.journal import JournalLink
from callsheet.runs.store.locks import locked
from callsheet.runs.store.own_files import own_file
from callsheet.runs.store.previous import previous_path, side_path
from callsheet.runs.store.state_folder import find_state_folder
from callsheet.support.config import CONFIG_NAME
from callsheet.support.files import anchored


def claim_outputs(outputs: Outputs, inputs: Iterable[Path | None] = ()) -> "ClaimedOutputs":
    """Move earlier runs' outputs away. A command does this first, before anything else can go wrong.

    Most inputs are not known yet, so this moves only files that Callsheet wrote. `inputs` are those that
    the arguments name. An incomplete results file stays until the new run begins, since it is not green.
    """
    claimed = ClaimedOutputs(outputs, [path for path in inputs if path])
    claimed.clear()
    return claimed


class ClaimedOutputs:
    """Writes one run's outputs. Get it from `claim_outputs`.

    A file of Callsheet's that turns up at one of the paths afterwards is from a run that overlaps this one.
    A green run never takes its place, and any other run first moves it aside.
    """

    def __init__(self, outputs: Outputs, inputs: Sequence[Path]) -> None:
        self.run_id = secrets.token_hex(6)
        self._as_named, self._outputs = outputs, outputs.moved(anchored)
        self._folder, self._state_folder = anchored(Path()), find_state_folder()
        project = self._state_folder.parent
        self._inputs = [project / CONFIG_NAME, project / ".env", *map(anchored, inputs)]

    @property
    def results(self) -> Path | None:
        return self._outputs.results

    @property
    def paths(self) -> list[Path]:
        return self._outputs.paths

    def clear(self) -> None:
        """Each file is first renamed in its own folder, which is instant and needs no free space."""
        hidden, problems = {}, []
        for path in self.paths:
            if (old := own_file(path)) and not old.is_incomplete and not is_among(path, self._inputs):
                real = path.resolve()
                try:
                    hidden[path] = real.replace(real.with_name(f".{real.name}.previous"))
                except FileNotFoundError:
                    continue  # A run that started at the same moment has moved it.
                except OSError as error:
                    message = f"cannot move this earlier run's file away: {error.strerror}"
                    problems.append(UsageError(message, where=Location(str(path))))
        for path, file in hidden.items():
            _move(file, self._previous(path))
        if problems:
            raise problems[0]

    def check(self, inputs: Iterable[Path] = (), *, planned: int = 1) -> None:
        """Refuse an output that cannot be written, or that is one of `inputs`."""
        self._inputs += inputs
        self._as_named.check(self._inputs, planned=planned)

    def make_way(self) -> None:
        """Move away what `clear` had to leave. Call it, or `begin`, after `check`."""
        with self._locks():
            self._move_leftovers(self.paths)

    def begin(self, so_far: Run, journal: JournalLink) -> None:
        """Make way, and write a results file that says "incomplete" and names `journal`."""
        with self._locks():
            # A resumed run's new file holds all that the old one did, and takes its place in one step.
            is_resumed = so_far.results and self.results and own_file(self.results)
            self._move_leftovers(self._outputs.reports.values() if is_resumed else self.paths)
            if self.results and _holds_a_file(self.results):
                is_taken = (old := own_file(self.results)) and not old.is_incomplete
                place = self._own_side(self.results) if is_taken else self.results
                Outputs(results=place).write(so_far, journal=journal)

    def checkpoint(self, so_far: Run, journal: JournalLink) -> bool:
        """Bring the incomplete results file up to date, if that takes no waiting."""
        if not ((path := self.results) and path.is_file()):
            return False
        with self._lock(path, wait=False) as is_free:
            if is_free:
                place = self._own_side(path) if self._is_anothers(path) else path
                Outputs(results=place).write(so_far, journal=journal)
            return is_free

    def finish(self, run: Run, summary: Summary) -> list[str]:
        """Write every output. Returns what the user must be told about a run that overlapped."""
        with self._locks():
            taken = [path for path in self.paths if self._is_anothers(path)]
            if taken and exit_code(run) == ExitCode.PASSED:
                whose, aside = "this run's", {path: self._own_side(path) for path in taken}
                self._outputs.moved(lambda path: aside.get(path, path)).write(run, summary)
            else:
                whose, aside = "its file", {path: self._move_aside(path) for path in taken}
                self._outputs.write(run, summary)
            if self.results and self._own_side(self.results) not in aside.values():
                with suppress(OSError):
                    self._own_side(self.results).unlink()
        return [
            f"warning: another run wrote {self._shown(path)} meanwhile; {whose} is {self._shown(place)}"
            for path, place in aside.items()
        ]

    def _move_leftovers(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if path.is_file() and ((old := own_file(path)) is None or old.is_incomplete):
                _move(path.resolve(), self._previous(path))

    def _is_anothers(self, path: Path) -> bool:
        return (found := own_file(path)) is not None and found.run_id != self.run_id

    def _own_side(self, path: Path) -> Path:
        return side_path(path, self._state_folder, self.run_id)

    def _move_aside(self, path: Path) -> Path:
        """The file of a run that is still going is put where that run will write from now on."""
        found = own_file(path)
        place = side_path(path, self._state_folder, (found and found.run_id) or secrets.token_hex(6))
        _move(path.resolve(), place)
        return place

    def _previous(self, path: Path) -> Path:
        place = previous_path(path, self._state_folder)
        return side_path(path, self._state_folder, "last") if is_among(place, self._inputs) else place

    def _shown(self, path: Path) -> str:
        return os.path.relpath(path, self._folder)

    def _lock(self, path: Path, *, wait: bool = True) -> AbstractContextManager[bool]:
        return locked(self._state_folder, digest(str(path.resolve())), wait=wait)

    def _locks(self) -> ExitStack:
        """Always in one order, so that no two runs wait for each other."""
        with ExitStack() as stack:
            for path in sorted({path.resolve() for path in self.paths if _holds_a_file(path)}):
                stack.enter_context(self._lock(path))
            return stack.pop_all()


def _holds_a_file(path: Path) -> bool:
    """Or will, as against a pipe or a device."""
    return path.is_file() or not path.exists()


def _move(file: Path, place: Path) -> None:
    try:
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, place)
    except OSError as error:
        message = f"cannot keep the previous file in {place.parent}: {error.strerror}"
        raise UsageError(message, where=Location(str(file))) from error
