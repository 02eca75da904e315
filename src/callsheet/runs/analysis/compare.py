"""Finds what changed between two runs, and whether the change is statistically significant."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct

from callsheet.model.errors import ExitCode
from callsheet.model.results import Key, Result, Run
from callsheet.runs.analysis.call_times import CALL_TIMES, latencies
from callsheet.runs.analysis.forgiveness import has_error, is_critical_failure, is_unwanted_skip
from callsheet.runs.analysis.statistics import ALPHA, PairedTest, answered_attempts_of, paired_test, score_of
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


class Pair(NamedTuple):
    """One case in both runs: its result, its key where it was not run, or None where it is not there."""

    old: Result | Key | None
    new: Result | Key | None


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
    newly_judged: list[Change]  # They pass, and the old run had no verdict on them.
    unjudged: list[Change]  # It passed, and now errors or is skipped.
    unproven: list[Change]  # It fails, and the old run could not judge it.
    critical: list[Result]  # The new run's critical failures, whatever they did before.
    in_doubt: list[Result]  # Likewise its errors and unwanted skips.
    added: list[Result]
    removed: list[Result]
    not_run: list[Result]  # The old results of cases that the new run planned, and did not reach.
    cases: list[Pair]  # Every case of either run.
    paired: int
    judged: int  # Of the paired cases, in the new run.
    tests: list[SideTest]
    old_times: Spread | None  # Over the cases that both runs timed, less those that were calls in both.
    new_times: Spread | None
    incomplete: list[str]  # "old", "new", or both.
    call_times: dict[str, tuple[Spread, Spread]] = {}  # Old and new, over the cases that gave each in both.
    usage: dict[str, tuple[Usage, Usage]] = {}  # Old and new, by role, over the cases that both runs tried.

    @property
    def compared(self) -> int:
        """How many cases both runs judged."""
        return sum(all(map(_is_judged, pair)) for pair in self.cases)

    @property
    def planned(self) -> int:
        """How many cases both runs hold, less those that both skipped."""
        return sum(None not in pair and not all(map(_is_skip, pair)) for pair in self.cases)


def _is_judged(entry: Result | Key | None) -> bool:
    return isinstance(entry, Result) and entry.outcome in ("pass", "fail")


def _is_skip(entry: Result | Key | None) -> bool:
    return isinstance(entry, Result) and entry.outcome == "skip"


def compare(old: Run, new: Run) -> Comparison:
    cases = _pair(old, new)
    pairs = [Change(was, now) for was, now in cases if isinstance(was, Result) and isinstance(now, Result)]
    timed = [
        (each.old.seconds, each.new.seconds)
        for each in pairs
        if each.old.seconds is not None and each.new.seconds is not None
        if not (latencies(each.old) and latencies(each.new))
    ]
    was_passing = [each for each in pairs if each.old.outcome == "pass"]
    now_passing = [each for each in pairs if each.old.outcome != "pass" and each.new.outcome == "pass"]
    return Comparison(
        regressed=[each for each in was_passing if each.new.outcome == "fail"],
        fixed=[each for each in now_passing if not _lacks_a_verdict(each.old)],
        newly_judged=[each for each in now_passing if _lacks_a_verdict(each.old)],
        unjudged=[each for each in was_passing if each.new.outcome in ("error", "skip")],
        unproven=[each for each in pairs if each.new.outcome == "fail" and _lacks_a_verdict(each.old)],
        critical=[each for each in new.results if is_critical_failure(each)],
        in_doubt=[
            each
            for each in new.results
            if has_error(each) or is_unwanted_skip(each, allow_skips=new.policy.allow_skips)
        ],
        added=[now for was, now in cases if isinstance(now, Result) and not isinstance(was, Result)],
        removed=[was for was, now in cases if isinstance(was, Result) and now is None],
        not_run=[was for was, now in cases if isinstance(was, Result) and isinstance(now, Key)],
        cases=cases,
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
    if comparison.unjudged or any(
        each.outcome == "pass" for each in (*comparison.removed, *comparison.not_run)
    ):
        return ComparisonVerdict.LOST_PASSES
    if comparison.in_doubt or comparison.incomplete:
        return ComparisonVerdict.IN_DOUBT
    if comparison.unproven:
        return ComparisonVerdict.UNPROVEN
    if not comparison.judged:
        return ComparisonVerdict.NOTHING_RAN if comparison.paired else ComparisonVerdict.NOTHING_IN_COMMON
    return ComparisonVerdict.PASSED


def comparison_exit_code(comparison: Comparison, *, significant: bool) -> ExitCode:
    return exit_code_of(comparison_verdict(comparison, significant=significant))


def exit_code_of(verdict: ComparisonVerdict) -> ExitCode:
    return _EXIT_CODES[verdict]


def _pair(old: Run, new: Run) -> list[Pair]:
    """By id. Targets' names count only where a run has several, and a suite's only where an id is shared."""
    runs: list[list[Result | Key]] = [[*run.results, *run.pending] for run in (old, new)]
    one_target_each = all(len({key_of(each).target for each in run}) <= 1 for run in runs)

    def by_id(entry: Result | Key) -> Hashable:
        key = key_of(entry)
        return key.id, key.condition, "" if one_target_each else key.target

    shared = {name for run in runs for name, count in Counter(map(by_id, run)).items() if count > 1}

    def name_of(entry: Result | Key) -> Hashable:
        return by_id(entry), key_of(entry).suite if by_id(entry) in shared else ""

    before, after = ({name_of(each): each for each in run} for run in runs)
    removed = [Pair(each, None) for each in runs[0] if name_of(each) not in after]
    return [Pair(before.get(name_of(each)), each) for each in runs[1]] + removed


def key_of(entry: Result | Key) -> Key:
    return entry.key if isinstance(entry, Result) else entry


def _test_each_side(pairs: list[Change]) -> list[SideTest]:
    """Apart, so that one target's gain cannot hide another's loss; the 5% is split between them."""
    answered = [each for each in pairs if {each.old.outcome, each.new.outcome} <= {"pass", "fail"}]
    sides = grouped(answered, lambda each: (each.new.key.target, each.new.key.condition))
    return [_test_side(side, changes, ALPHA / len(sides)) for side, changes in sides.items()]


def _test_side(side: tuple[str, str], changes: Sequence[Change], alpha: float) -> SideTest:
    before = {each.new.key: score_of(each.old) for each in changes}
    after = {each.new.key: score_of(each.new) for each in changes}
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
