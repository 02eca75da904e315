"""Works out which cases `--failed` picks, and which failures it can no longer find."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache, partial
from pathlib import Path

from msgspec import Struct

from callsheet.conversations import bundled
from callsheet.model.case import Case
from callsheet.runs.store.last_outcomes import CaseName, Side, cases_that_ran, forget, last_failures
from callsheet.support.config import Config
from callsheet.support.text import counted

_MOST_NAMED = 10
_LOST_ADVICE = "If a case was reworded or moved, run without --failed"


class FailedCases(Struct, frozen=True):
    names: set[CaseName] = set()
    lost: str | None = None  # Names the failures that match no case.
    elsewhere: str | None = None  # Names the other targets that some cases still fail on.
    ran: set[CaseName] = set()  # All that have an outcome. It is filled in only where none failed.


NONE_FAILED = FailedCases()


def failed_cases(cases: Sequence[Case], sides: Collection[tuple[str, str]], config: Config) -> FailedCases:
    """Those that failed when they last ran, or last ran on one of `sides`.

    A side is a target's name and a speech condition. With none, a failure on any side counts.
    """
    failures, names = last_failures(config.state_folder), set()
    other_sides: dict[Side, None] = {}
    for name in ((case.suite, case.id) for case in cases):
        if failure := failures.get(name):
            if (
                failure.is_latest
                or not sides
                or any((side.target, side.condition) in sides for side in failure.sides)
            ):
                names.add(name)
            else:
                other_sides |= dict.fromkeys(failure.sides)
    lost = [f'"{name}" in {suite}' for suite, name in _lost(cases, config.folder, failures)]
    not_found = f"{counted(len(lost), 'failed case')} cannot be found: {_listed(lost)}. {_LOST_ADVICE}"
    elsewhere = f"some still fail on {_listed([_name_of(side) for side in other_sides])}"
    ran = set() if names else cases_that_ran(config.state_folder)
    return FailedCases(names, not_found if lost else None, elsewhere if other_sides else None, ran)


def forget_lost_failures(cases: Sequence[Case], config: Config) -> None:
    """For after all of `cases` have run: whatever took the place of a lost case has an outcome now."""
    forget(config.state_folder, partial(_lost, cases, config.folder))


def _lost(cases: Sequence[Case], project: Path, failed: Iterable[CaseName]) -> list[CaseName]:
    """Those that their suite no longer holds, or whose suite is gone."""
    known, suites = {(case.suite, case.id) for case in cases}, {case.suite for case in cases}

    @cache
    def is_gone(suite: str) -> bool:
        return not any((root / suite).exists() for root in (project, bundled.FOLDER))

    return [name for name in failed if name not in known and (name[0] in suites or is_gone(name[0]))]


def _name_of(side: Side) -> str:
    speech = side.condition or ("spoken" if side.spoken else None)
    return f"{side.target} ({speech})" if speech else side.target


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
