"""Finds what changed between two runs, and whether the change is statistically significant."""

from collections import Counter
from collections.abc import Hashable, Iterator

from msgspec import Struct

from callsheet.model.errors import ExitCode
from callsheet.model.results import Result, Run
from callsheet.runs.analysis.statistics import ALPHA, PairedTest, attempts_of, paired_test
from callsheet.runs.analysis.tally import Spread, grouped


class Change(Struct, frozen=True):
    old: Result
    new: Result

    @property
    def is_collapse(self) -> bool:
        """From always passing to always failing, over repeats."""
        before, after = attempts_of(self.old), attempts_of(self.new)
        return min(len(before), len(after)) > 1 and set(before) == {"pass"} and set(after) == {"fail"}


class SideTest(Struct, frozen=True):
    target: str
    condition: str
    test: PairedTest
    is_beyond_noise: bool


class Comparison(Struct, frozen=True, kw_only=True):
    regressed: list[Change]
    fixed: list[Change]
    unjudged: list[Change]  # It passed, and now errors or is skipped.
    added: list[Result]
    removed: list[Result]
    paired: int
    tests: list[SideTest]
    old_times: Spread | None  # Over the cases that both runs timed.
    new_times: Spread | None
    incomplete: list[str]  # "old", "new", or both.


def compare(old: Run, new: Run) -> Comparison:
    pairs = list(_pair(old, new))
    in_old, in_new = {each.old.key for each in pairs}, {each.new.key for each in pairs}
    timed = [
        (each.old.seconds, each.new.seconds)
        for each in pairs
        if each.old.seconds is not None and each.new.seconds is not None
    ]
    was_passing = [each for each in pairs if each.old.outcome == "pass"]
    return Comparison(
        regressed=[each for each in was_passing if each.new.outcome == "fail"],
        fixed=[each for each in pairs if each.old.outcome != "pass" and each.new.outcome == "pass"],
        unjudged=[each for each in was_passing if each.new.outcome in ("error", "skip")],
        added=[each for each in new.results if each.key not in in_new],
        removed=[each for each in old.results if each.key not in in_old],
        paired=len(pairs),
        tests=_test_each_side(pairs),
        old_times=Spread.of(before for before, _ in timed),
        new_times=Spread.of(after for _, after in timed),
        incomplete=[name for name, run in (("old", old), ("new", new)) if not run.complete],
    )


def comparison_exit_code(comparison: Comparison, *, significant: bool) -> ExitCode:
    drops = {
        (each.target, each.condition)
        for each in comparison.tests
        if each.is_beyond_noise and each.test.worse > each.test.better
    }
    for change in comparison.regressed:
        key = change.new.key
        if (
            not significant
            or change.is_collapse
            or change.new.critical
            or (key.target, key.condition) in drops
        ):
            return ExitCode.FAILED
    if (
        comparison.unjudged
        or comparison.incomplete
        or any(each.outcome == "pass" for each in comparison.removed)
    ):
        return ExitCode.ERRORED
    return ExitCode.PASSED if comparison.paired else ExitCode.NOTHING_RAN


def _pair(old: Run, new: Run) -> Iterator[Change]:
    """By id. Targets' names count only where a run has several, and a suite's only where an id is shared."""
    one_target_each = all(len({each.key.target for each in run.results}) <= 1 for run in (old, new))

    def by_id(result: Result) -> Hashable:
        return result.key.id, result.key.condition, "" if one_target_each else result.key.target

    shared = {
        name for run in (old, new) for name, count in Counter(map(by_id, run.results)).items() if count > 1
    }

    def name_of(result: Result) -> Hashable:
        return by_id(result), result.key.suite if by_id(result) in shared else ""

    before = {name_of(each): each for each in old.results}
    return (Change(before[name_of(each)], each) for each in new.results if name_of(each) in before)


def _test_each_side(pairs: list[Change]) -> list[SideTest]:
    """Apart, so that one target's gain cannot hide another's loss; the 5% is split between them."""

    def score(result: Result) -> float:
        outcomes = attempts_of(result)
        return outcomes.count("pass") / len(outcomes)

    answered = [each for each in pairs if {each.old.outcome, each.new.outcome} <= {"pass", "fail"}]
    sides = grouped(answered, lambda each: (each.new.key.target, each.new.key.condition))
    tests = {
        side: paired_test(
            {c.new.key: score(c.old) for c in changes}, {c.new.key: score(c.new) for c in changes}
        )
        for side, changes in sides.items()
    }
    return [SideTest(*side, test, test.p_value <= ALPHA / len(tests)) for side, test in tests.items()]
