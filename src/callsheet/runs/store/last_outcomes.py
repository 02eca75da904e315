"""Remembers each case's last outcome, so that `--failed` can choose cases."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
from filelock import FileLock
from msgspec import Struct

from callsheet.model.errors import Location, UsageError
from callsheet.model.findings import Outcome
from callsheet.model.results import Result
from callsheet.runs.store.results_file import FORMAT_VERSION, check_format
from callsheet.support.files import replacing

_NAME = "last_outcomes.json"
_WORST_LAST: tuple[Outcome, ...] = ("pass", "error", "fail")


class _Outcomes(Struct):
    format_version: int
    suites: dict[str, dict[str, Outcome]] = {}


def last_failed(state_folder: Path) -> set[tuple[str, str]]:
    """The (suite, id) of each case that failed or errored, on any target, when it last ran."""
    path = state_folder / _NAME
    try:
        outcomes = _read(path)
    except msgspec.DecodeError as error:
        raise UsageError(
            f"it is damaged: {error}", where=Location(str(path)), hint="run without --failed"
        ) from error
    return {
        (suite, name) for suite, cases in outcomes.suites.items() for name in cases if cases[name] != "pass"
    }


def remember(state_folder: Path, results: Iterable[Result]) -> None:
    path = state_folder / _NAME
    latest: dict[str, dict[str, Outcome]] = {}
    for result in results:
        if result.outcome != "skip":
            cases = latest.setdefault(result.key.suite, {})
            cases[result.key.id] = max(
                result.outcome, cases.get(result.key.id, "pass"), key=_WORST_LAST.index
            )
    with FileLock(path.with_suffix(".lock")):
        try:
            outcomes = _read(path)
        except msgspec.DecodeError:
            outcomes = _Outcomes(FORMAT_VERSION)
        for suite, cases in latest.items():
            outcomes.suites.setdefault(suite, {}).update(cases)
        with replacing(path) as file:
            file.write(msgspec.json.encode(outcomes))


def _read(path: Path) -> _Outcomes:
    if not path.is_file():
        return _Outcomes(FORMAT_VERSION)
    outcomes = msgspec.json.decode(path.read_bytes(), type=_Outcomes)
    check_format(outcomes.format_version, Location(str(path)))
    return outcomes
