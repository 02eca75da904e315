"""Finds what changed between two runs, and whether the change is statistically significant."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from enum import Enum, auto

from msgspec import Struct

from callsheet.model.errors import ExitCode
from callsheet.model.results import Result, Run
from callsheet.runs.analysis.call_times import CALL_TIMES, latencies
from callsheet.runs.analysis.forgiveness import has_error, is_critical_failure, is_unwanted_skip
from callsheet.runs.analysis.statistics import ALPHA, PairedTest, answered_attempts_of, paired_test
from callsheet.runs.analysis.tally import Spread, grouped
from callsheet.runs.analysis.usage import Usage, usage_of


class Change(Struct, frozen=True):
    old: Result
    new: Result

    @property
    def is_collapse(self) -> bool:
        """From always passing to always failing, over repeats."""
        before, after = answered_attempts_of(self.old), answered_attempts_of(self.new)
        return min(len(before), len(after)) > 1 and set(before) == {"pass"} and set(after) == {"fail"}


class SideTest(Struct, frozen=True):
    target: str
    condition: str
    test: PairedTest
    is_beyond_noise: bool
    has_halved: bool  # The pass rate, of cases or of attempts.
    has_worse_failure: bool  # A case fails that passed before, or passed more of its attempts.

    @property
    def has_dropped(self) -> bool:
        is_worse = self.is_beyond_noise and self.test.worse > self.test.better
        return self.has_worse_failure and (is_worse or self.has_halved)


class Comparison(Struct, frozen=True, kw_only=True):
    regressed: list[Change]
    fixed: list[Change]
    unjudged: list[Change]  # It passed, and now errors or is skipped.
    unproven: list[Change]  # It fails, and the old run could not judge it.
    critical: list[Result]  # The new run's critical failures, whatever they did before.
    in_doubt: list[Result]  # Likewise its errors and unwanted skips.
    added: list[Result]
    removed: list[Result]
    paired: int
    judged: int  # Of the paired cases, in the new run.
    tests: list[SideTest]
    old_times: Spread | None  # Over the cases that both runs timed, less those that were calls in both.
    new_times: Spread | None
    incomplete: list[str]  # "old", "new", or both.
    call_times: dict[str, tuple[Spread, Spread]] = {}  # Old and new, over the cases that gave each in both.
    usage: dict[str, tuple[Usage, Usage]] = {}  # Old and new, by role, over the cases that both runs tried.


def compare(old: Run, new: Run) -> Comparison:
    pairs = list(_pair(old, new))
    in_old, in_new = {each.old.key for each in pairs}, {each.new.key for each in pairs}
    timed = [
        (each.old.seconds, each.new.seconds)
        for each in pairs
        if each.old.seconds is not None and each.new.seconds is not None
        if not (latencies(each.old) and latencies(each.new))
    ]
    was_passing = [each for each in pairs if each.old.outcome == "pass"]
    return Comparison(
        regressed=[each for each in was_passing if each.new.outcome == "fail"],
        fixed=[each for each in pairs if each.old.outcome != "pass" and each.new.outcome == "pass"],
        unjudged=[each for each in was_passing if each.new.outcome in ("error", "skip")],
        unproven=[each for each in pairs if each.new.outcome == "fail" and _lacks_a_verdict(each.old)],
        critical=[each for each in new.results if is_critical_failure(each)],
        in_doubt=[
            each
            for each in new.results
            if has_error(each) or is_unwanted_skip(each, allow_skips=new.policy.allow_skips)
        ],
        added=[each for each in new.results if each.key not in in_new],
        removed=[each for each in old.results if each.key not in in_old],
        paired=len(pairs),
        judged=sum(each.new.outcome in ("pass", "fail") for each in pairs),
        tests=_test_each_side(pairs),
        old_times=Spread.of(before for before, _ in timed),
        new_times=Spread.of(after for _, after in timed),
        incomplete=[name for name, run in (("old", old), ("new", new)) if not run.complete],
        call_times=dict(_call_times(pairs)),
        usage=_usage(pairs),
    )


def _usage(pairs: Sequence[Change]) -> dict[str, tuple[Usage, Usage]]:
    def was_tried(result: Result) -> bool:
        return bool(result.conversation and result.conversation.attempts)

    tried = [each for each in pairs if was_tried(each.old) and was_tried(each.new)]
    old, new = usage_of([each.old for each in tried]), usage_of([each.new for each in tried])
    return {role: (old.get(role, Usage()), new.get(role, Usage())) for role in old | new}


def _call_times(pairs: Sequence[Change]) -> Iterator[tuple[str, tuple[Spread, Spread]]]:
    for name, times_of in CALL_TIMES.items():
        timed = [(old, new) for each in pairs if (old := times_of(each.old)) and (new := times_of(each.new))]
        before = Spread.of(seconds for old, _ in timed for seconds in old)
        after = Spread.of(seconds for _, new in timed for seconds in new)
        if before and after:
            yield name, (before, after)


def _lacks_a_verdict(result: Result) -> bool:
    return result.outcome == "error" or (result.outcome == "skip" and not result.skip_requested)


class ComparisonVerdict(Enum):
    """Why a comparison passed or did not. The first that applies is given."""

    REGRESSED = auto()
    DROPPED = auto()  # Cases that failed before now pass fewer of their attempts.
    CRITICAL_FAILURE = auto()
    LOST_PASSES = auto()  # A case that passed errored, was skipped or is gone.
    IN_DOUBT = auto()
    UNPROVEN = auto()
    NOTHING_IN_COMMON = auto()
    NOTHING_RAN = auto()
    PASSED = auto()


_EXIT_CODES = {
    ComparisonVerdict.REGRESSED: ExitCode.FAILED,
    ComparisonVerdict.DROPPED: ExitCode.FAILED,
    ComparisonVerdict.CRITICAL_FAILURE: ExitCode.FAILED,
    ComparisonVerdict.LOST_PASSES: ExitCode.ERRORED,
    ComparisonVerdict.IN_DOUBT: ExitCode.ERRORED,
    ComparisonVerdict.UNPROVEN: ExitCode.ERRORED,
    ComparisonVerdict.NOTHING_IN_COMMON: ExitCode.NOTHING_RAN,
    ComparisonVerdict.NOTHING_RAN: ExitCode.NOTHING_RAN,
    ComparisonVerdict.PASSED: ExitCode.PASSED,
}


def comparison_verdict(comparison: Comparison, *, significant: bool) -> ComparisonVerdict:
    """`significant` forgives regressions that may be noise."""
    regressed, has_dropped = comparison.regressed, any(each.has_dropped for each in comparison.tests)
    if regressed and (not significant or has_dropped or any(each.is_collapse for each in regressed)):
        return ComparisonVerdict.REGRESSED
    if has_dropped:
        return ComparisonVerdict.DROPPED
    if comparison.critical:
        return ComparisonVerdict.CRITICAL_FAILURE
    if comparison.unjudged or any(each.outcome == "pass" for each in comparison.removed):
        return ComparisonVerdict.LOST_PASSES
    if comparison.in_doubt or comparison.incomplete:
        return ComparisonVerdict.IN_DOUBT
    if comparison.unproven:
        return ComparisonVerdict.UNPROVEN
    if not comparison.judged:
        return ComparisonVerdict.NOTHING_RAN if comparison.paired else ComparisonVerdict.NOTHING_IN_COMMON
    return ComparisonVerdict.PASSED


def comparison_exit_code(comparison: Comparison, *, significant: bool) -> ExitCode:
    return _EXIT_CODES[comparison_verdict(comparison, significant=significant)]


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
    answered = [each for each in pairs if {each.old.outcome, each.new.outcome} <= {"pass", "fail"}]
    sides = grouped(answered, lambda each: (each.new.key.target, each.new.key.condition))
    return [_test_side(side, changes, ALPHA / len(sides)) for side, changes in sides.items()]


def _test_side(side: tuple[str, str], changes: Sequence[Change], alpha: float) -> SideTest:
    before = {each.new.key: _score(each.old) for each in changes}
    after = {each.new.key: _score(each.new) for each in changes}
    test = paired_test(before, after)
    passes = [
        (
            sum(each.old.outcome == "pass" for each in changes),
            sum(each.new.outcome == "pass" for each in changes),
        ),
        (sum(before.values()), sum(after.values())),
    ]
    return SideTest(
        *side,
        test,
        is_beyond_noise=test.p_value <= alpha,
        has_halved=any(old > 0 and round(old - 2 * new, 9) >= 0 for old, new in passes),
        has_worse_failure=any(
            each.old.outcome == "pass" or after[each.new.key] < before[each.new.key]
            for each in changes
            if each.new.outcome == "fail"
        ),
    )


def _score(result: Result) -> float:
    outcomes = answered_attempts_of(result)
    return outcomes.count("pass") / len(outcomes)
