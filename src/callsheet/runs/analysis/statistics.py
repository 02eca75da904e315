"""Confidence intervals for pass rates, and paired tests between two sets of results.

The case is the unit, since attempts at one case are not independent.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import NormalDist, fmean
from typing import TypeVar

from msgspec import Struct

from callsheet.model.findings import Outcome
from callsheet.model.results import Result
from callsheet.runs.analysis.tally import grouped

ALPHA = 0.05
_Z = NormalDist().inv_cdf(1 - ALPHA / 2)
_Name = TypeVar("_Name")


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


def pass_rate(results: Iterable[Result]) -> Rate | None:
    """A case that ran on several targets or under several conditions is still one case."""
    judged = [each for each in results if each.outcome != "skip"]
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


def scores(results: Iterable[Result]) -> dict[tuple[str, str], float]:
    """Each case's share of passes among its answered attempts, by suite and id."""
    answered = _by_case(each for each in results if each.outcome != "error")
    tries = {
        case: [outcome for each in same for outcome in answered_attempts_of(each)]
        for case, same in answered.items()
    }
    return {case: outcomes.count("pass") / len(outcomes) for case, outcomes in tries.items()}


def _by_case(results: Iterable[Result]) -> dict[tuple[str, str], list[Result]]:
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


def lead_among(results: Sequence[Result]) -> Lead | None:
    """Whether the best target is ahead of the next, allowing for having picked it from several."""
    by_target = {
        name: each
        for name, same in grouped(results, lambda r: r.key.target).items()
        if (each := scores(same))
    }
    if len(by_target) < 2:
        return None
    best, runner_up, *_ = sorted(
        by_target, key=lambda name: -sum(by_target[name].values()) / len(by_target[name])
    )
    test = paired_test(by_target[runner_up], by_target[best])
    return Lead(
        best, runner_up, test, test.better > test.worse and test.p_value <= ALPHA / (len(by_target) - 1)
    )
