"""Counts outcomes, takes percentiles of times, and groups results."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Self, TypeVar

from msgspec import Struct

from callsheet.model.findings import Outcome
from callsheet.model.results import Result

_Item = TypeVar("_Item")
_Group = TypeVar("_Group", bound=Hashable)


class Tally(Struct, frozen=True):
    passed: int = 0
    failed: int = 0
    errors: int = 0
    skipped: int = 0

    @classmethod
    def of(cls, results: Iterable[Result]) -> Self:
        return cls.of_outcomes(result.outcome for result in results)

    @classmethod
    def of_outcomes(cls, outcomes: Iterable[Outcome]) -> Self:
        counts = Counter(outcomes)
        return cls(counts["pass"], counts["fail"], counts["error"], counts["skip"])

    @property
    def judged(self) -> int:
        return self.passed + self.failed + self.errors

    @property
    def without_errors(self) -> "Tally":
        """For ranking parts of the assistant, about which an error says nothing."""
        return Tally(self.passed, self.failed, 0, self.skipped)

    @property
    def total(self) -> int:
        return self.judged + self.skipped

    @property
    def pass_rate(self) -> float:
        """In percent. With nothing judged it is 0, never a vacuous 100."""
        return 100 * self.passed / self.judged if self.judged else 0.0


class Spread(Struct, frozen=True):
    """Seconds."""

    count: int
    mean: float
    min: float
    p50: float
    p95: float
    max: float

    @classmethod
    def of(cls, seconds: Iterable[float]) -> Self | None:
        if not (ordered := sorted(seconds)):
            return None
        mean = math.fsum(ordered) / len(ordered)
        figures = (mean, ordered[0], _percentile(ordered, 50), _percentile(ordered, 95), ordered[-1])
        return cls(len(ordered), *(round(figure, 4) for figure in figures))


def _percentile(ordered: Sequence[float], percent: int) -> float:
    """By nearest rank, so that it is always a time that was really seen."""
    return ordered[math.ceil(len(ordered) * percent / 100) - 1]


def grouped(items: Iterable[_Item], by: Callable[[_Item], _Group]) -> dict[_Group, list[_Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[by(item)].append(item)
    return dict(groups)


def by_side(results: Iterable[Result]) -> dict[tuple[str, str], list[Result]]:
    """By target and speech condition: the sides that a run compares."""
    return grouped(results, lambda result: (result.key.target, result.key.condition))
