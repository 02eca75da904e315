"""Confidence intervals for pass rates, and paired tests between two sets of results.

The case is the unit, since attempts at one case are not independent.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import NormalDist, fmean
from typing import TypeAlias, TypeVar

from msgspec import Struct

from callsheet.model.findings import Outcome
from callsheet.model.results import Key, Result
from callsheet.runs.analysis.tally import grouped

ALPHA = 0.05
_Z = NormalDist().inv_cdf(1 - ALPHA / 2)
_Name = TypeVar("_Name")
CaseName: TypeAlias = tuple[str, str]  # Its suite and id.


class Rate(Struct, frozen=True):
    """In percent, with its 95% interval."""

    value: float
    low: float
    high: float


def rate_over_cases(cases: Sequence[tuple[int, int]]) -> Rate | None:
    """`cases` holds each case's (passes, tries).

    This is Wilson's interval. Where cases have several tries, its sample size is what their spread is
    worth: the number of cases when tries always agree, and more the more they differ.
    """
    shares = [passes / tries for passes, tries in cases if tries]
    if not shares:
        return None
    count, all_tries = len(shares), sum(tries for _, tries in cases)
    mean = sum(passes for passes, _ in cases) / all_tries
    spread = math.fsum((share - mean) ** 2 for share in shares) / max(count - 1, 1)
    worth = count * mean * (1 - mean) / spread if spread else count
    return _wilson(mean, min(max(worth, count), all_tries))


def _wilson(mean: float, size: float) -> Rate:
    middle = (mean + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    margin = _Z * math.sqrt(mean * (1 - mean) / size + _Z**2 / (4 * size**2)) / (1 + _Z**2 / size)
    return Rate(100 * mean, round(100 * max(middle - margin, 0), 2), round(100 * min(middle + margin, 1), 2))


def pass_rate(results: Iterable[Result], *, with_errors: bool = False) -> Rate | None:
    """A case that ran on several targets or under several conditions is still one case.

    A run's own rate counts errors as not passed. A rate that is set beside another leaves them out.
    """
    left_out = ("skip",) if with_errors else ("skip", "error")
    judged = [each for each in results if each.outcome not in left_out]
    if len({(each.key.target, each.key.condition) for each in judged}) == 1:
        return rate_over_cases([(1, 1) if each.outcome == "pass" else (0, 1) for each in judged])
    by_case = _by_case(judged).values()
    return rate_over_cases([(sum(each.outcome == "pass" for each in same), len(same)) for same in by_case])


def attempt_pass_rate(results: Iterable[Result]) -> Rate | None:
    tries = [
        [outcome for each in same for outcome in attempts_of(each)] for same in _by_case(results).values()
    ]
    return rate_over_cases([(outcomes.count("pass"), len(outcomes)) for outcomes in tries])


class PassK(Struct, frozen=True):
    """pass^k: the chance that k attempts at a case all pass."""

    k: int
    cases: int
    rate: Rate


def pass_k(results: Iterable[Result]) -> list[PassK]:
    """Over the repeated cases, for k = 1, 2, 4, … and the fewest attempts that any of them had.

    A case's figure lies between 0 and 1, so it varies no more than one pass or failure does. Wilson's
    interval over the number of cases therefore errs on the wide side.
    """
    cases = [
        [(outcomes.count("pass"), len(outcomes)) for outcomes in map(attempts_of, same)]
        for same in _by_case(each for each in results if len(attempts_of(each)) > 1).values()
    ]
    if not cases:
        return []
    most = min(tries for sides in cases for _, tries in sides)

    def mean(k: int) -> float:
        return fmean(
            fmean(math.comb(passes, k) / math.comb(tries, k) for passes, tries in sides) for sides in cases
        )

    sizes = sorted({most, *(2**power for power in range(most.bit_length()))})
    return [PassK(k, len(cases), _wilson(mean(k), len(cases))) for k in sizes]


def attempts_of(result: Result) -> list[Outcome]:
    detail = result.conversation
    if detail and len(detail.attempts) > 1 and not detail.case.xfail:
        return [each.outcome for each in detail.attempts]
    return [result.outcome]


def answered_attempts_of(result: Result) -> list[Outcome]:
    """Errors say nothing about the assistant, so comparisons leave them out."""
    return [outcome for outcome in attempts_of(result) if outcome != "error"]


def score_of(result: Result) -> float:
    """The share of passes among the answered attempts of a result that passed or failed."""
    outcomes = answered_attempts_of(result)
    return outcomes.count("pass") / len(outcomes)


def scores(results: Iterable[Result]) -> dict[CaseName, float]:
    """Each case's share of passes among its answered attempts, by suite and id."""
    answered = _by_case(each for each in results if each.outcome != "error")
    tries = {
        case: [outcome for each in same for outcome in answered_attempts_of(each)]
        for case, same in answered.items()
    }
    return {case: outcomes.count("pass") / len(outcomes) for case, outcomes in tries.items()}


def _by_case(results: Iterable[Result]) -> dict[CaseName, list[Result]]:
    return grouped(
        (each for each in results if each.outcome != "skip"), lambda each: (each.key.suite, each.key.id)
    )


class PairedTest(Struct, frozen=True):
    better: int
    worse: int
    p_value: float

    @property
    def has_too_few(self) -> bool:
        """Five changed cases or fewer cannot reach the 5% level, even if all change one way."""
        return 2 * 0.5 ** (self.better + self.worse) > ALPHA


def paired_test(before: Mapping[_Name, float], after: Mapping[_Name, float]) -> PairedTest:
    """The exact two-sided sign test on the cases in both. With one attempt each, it is McNemar's."""
    changes = [after[name] - score for name, score in before.items() if name in after]
    better, worse = sum(change > 0 for change in changes), sum(change < 0 for change in changes)
    changed = better + worse
    ways, tail = 1, 0
    for fewer in range(min(better, worse) + 1):
        tail += ways
        ways = ways * (changed - fewer) // (fewer + 1)
    return PairedTest(better, worse, min(2 * tail / 2**changed, 1.0))


class Lead(Struct, frozen=True):
    best: str
    runner_up: str
    test: PairedTest
    is_beyond_noise: bool
    margins: dict[CaseName, float]  # For each case compared, the best's share of passes less the other's.
    planned: int  # The cases that either target was to be judged on.

    @property
    def compared(self) -> int:
        return len(self.margins)


def lead_among(results: Sequence[Result], pending: Sequence[Key] = ()) -> Lead | None:
    """The test allows for the best having been picked from several."""
    planned = grouped([*(each.key for each in results if each.outcome != "skip"), *pending], _target_of)
    if len(planned) < 2:
        return None
    judged = grouped((each for each in results if each.outcome in ("pass", "fail")), lambda r: r.key.target)
    margins = {
        (one, other): _margins(judged.get(one, []), judged.get(other, []))
        for one in planned
        for other in planned
        if one != other
    }

    def standing(target: str) -> tuple[bool, float]:
        """Not its pass rate, which a target that died before the hard cases would win."""
        return target in judged, sum(
            sum(margins[target, each].values()) for each in planned if each != target
        )

    best, runner_up, *_ = sorted(planned, key=standing, reverse=True)
    ahead = margins[best, runner_up]
    test = paired_test(dict.fromkeys(ahead, 0.0), ahead)
    return Lead(
        best,
        runner_up,
        test,
        is_beyond_noise=test.better > test.worse and test.p_value <= ALPHA / max(len(judged) - 1, 1),
        margins=ahead,
        planned=len({(key.suite, key.id) for key in (*planned[best], *planned[runner_up])}),
    )


def _target_of(key: Key) -> str:
    return key.target


def _margins(one: Sequence[Result], other: Sequence[Result]) -> dict[CaseName, float]:
    """A case counts only under the voices and noise levels in which both were judged."""

    def trial(result: Result) -> tuple[str, str, str]:
        return result.key.suite, result.key.id, result.key.condition

    shared = set(map(trial, one)).intersection(map(trial, other))
    ours, theirs = (scores(each for each in side if trial(each) in shared) for side in (one, other))
    return {case: score - theirs[case] for case, score in ours.items()}
