"""Remembers each case's last outcome, and the targets that it still fails on, for `--failed`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeAlias

import msgspec
from msgspec import Struct

from callsheet.model.errors import Location, UsageError
from callsheet.model.findings import Outcome
from callsheet.model.results import Result
from callsheet.runs.store.journal import FOLDER_NAME, is_being_written, read_journal_of
from callsheet.runs.store.locks import locked
from callsheet.runs.store.version import FORMAT_VERSION, check_format
from callsheet.support.files import replacing

CaseName: TypeAlias = tuple[str, str]  # Its suite and id.

_NAME = "last_outcomes.json"
_WORST_LAST: tuple[Outcome, ...] = ("pass", "error", "fail")
_DAMAGE = (msgspec.DecodeError, UnicodeError)


class Side(NamedTuple):
    """What a case ran on. A pass on one side says nothing about another."""

    target: str
    condition: str
    spoken: bool


class Failure(NamedTuple):
    """A case that failed or errored, and has not passed everywhere since."""

    sides: list[Side]
    is_latest: bool  # It also failed the very last time that it ran.


class _Outcomes(Struct, omit_defaults=True):
    format_version: int
    suites: dict[str, dict[str, Outcome]] = {}  # The worst outcome of each case's last run.
    failing: dict[str, dict[str, list[Side]]] = {}
    unfinished: dict[str, str] = {}  # The journals of runs that have not ended, by run id, oldest first.

    def take(self, results: Iterable[Result], spoken: bool) -> None:
        latest: dict[str, dict[str, Outcome]] = {}
        for result in results:
            key, outcome = result.key, result.outcome
            if outcome == "skip":
                continue
            cases = latest.setdefault(key.suite, {})
            cases[key.id] = max(outcome, cases.get(key.id, "pass"), key=_WORST_LAST.index)
            failing = self.failing.setdefault(key.suite, {})
            if outcome != "pass" or key.id in failing:
                side = Side(key.target, key.condition, spoken)
                others = [each for each in failing.pop(key.id, ()) if each != side]
                if sides := others if outcome == "pass" else [*others, side]:
                    failing[key.id] = sides
        for suite, cases in latest.items():
            self.suites.setdefault(suite, {}).update(cases)

    def take_unfinished(self, state_folder: Path) -> None:
        for run_id, name in self.unfinished.items():
            if recorded := read_journal_of(run_id, [state_folder / FOLDER_NAME / name]):
                self.take(recorded.added, recorded.provenance.spoken)

    def failures(self) -> dict[CaseName, Failure]:
        return {
            (suite, name): Failure(failing.get(name, []), outcome != "pass")
            for suite, cases in self.suites.items()
            for failing in [self.failing.get(suite, {})]
            for name, outcome in cases.items()
            if outcome != "pass" or name in failing
        }


def last_failures(state_folder: Path) -> dict[CaseName, Failure]:
    return _up_to_date(state_folder).failures()


def cases_that_ran(state_folder: Path) -> set[CaseName]:
    return {(suite, name) for suite, cases in _up_to_date(state_folder).suites.items() for name in cases}


def _up_to_date(state_folder: Path) -> _Outcomes:
    path = state_folder / _NAME
    try:
        outcomes = _read(path)
    except _DAMAGE as error:
        hint = "run without --failed"
        raise UsageError(f"it is damaged: {error}", where=Location(str(path)), hint=hint) from error
    outcomes.take_unfinished(state_folder)
    return outcomes


def expect_outcomes(state_folder: Path, run_id: str, journal: Path) -> None:
    """Call it before `journal` is replaced. Should this run be killed, its outcomes are read from there."""
    with _updating(state_folder) as outcomes:
        outcomes.take_unfinished(state_folder)
        outcomes.unfinished = {
            other: name
            for other, name in outcomes.unfinished.items()
            if name != journal.name and is_being_written(journal.with_name(name), state_folder)
        } | {run_id: journal.name}


def remember(state_folder: Path, run_id: str, results: Iterable[Result], *, spoken: bool) -> None:
    with _updating(state_folder) as outcomes:
        outcomes.take(results, spoken)
        outcomes.unfinished.pop(run_id, None)


def forget(state_folder: Path, choose: Callable[[Iterable[CaseName]], Iterable[CaseName]]) -> None:
    """Drop the failures that `choose` picks."""
    with _updating(state_folder) as outcomes:
        for suite, name in choose(outcomes.failures()):
            del outcomes.suites[suite][name]
            outcomes.failing.get(suite, {}).pop(name, None)


@contextmanager
def _updating(state_folder: Path) -> Iterator[_Outcomes]:
    path = state_folder / _NAME
    with locked(state_folder, _NAME):
        try:
            outcomes = _read(path)
        except _DAMAGE:
            outcomes = _Outcomes(FORMAT_VERSION)
        yield outcomes
        with replacing(path) as file:
            file.write(msgspec.json.encode(outcomes))


def _read(path: Path) -> _Outcomes:
    if not path.is_file():
        return _Outcomes(FORMAT_VERSION)
    outcomes = msgspec.json.decode(path.read_bytes(), type=_Outcomes)
    check_format(outcomes.format_version, Location(str(path)))
    return outcomes
