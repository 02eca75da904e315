"""Decides what is forgiven: among a case's attempts, in one result, and in a whole run.

`xfail` and pass rates forgive plain failures. Nothing forgives an error, even one that stands beside a
failure. Nor is a missing result forgiven, or a failure of a critical case. The exit code, the reports,
`compare` and pytest all ask here.
"""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from callsheet.model.case import Case
from callsheet.model.findings import Finding, Outcome
from callsheet.model.results import Attempt, Policy, Result, Run
from callsheet.runs.analysis.tally import by_side

# The target cannot show what these checks need. That is a skip, which `--allow-skips` accepts.
_UNSEEN = ("not-answered", "tokens-unknown")


def errors_among(findings: Iterable[Finding]) -> list[Finding]:
    """The findings that leave a check undecided because something broke."""
    return [each for each in findings if each.undecided and each.rule not in _UNSEEN]


def unseen_among(findings: Iterable[Finding]) -> list[Finding]:
    """The findings of checks that this target cannot show."""
    return [each for each in findings if each.undecided and each.rule in _UNSEEN]


class CaseVerdict(NamedTuple):
    outcome: Outcome
    attempt: int  # The index of the attempt that accounts for it.
    is_by_xfail: bool = False  # `xfail` turned a failure into this skip, or a pass into this failure.


def case_verdict(case: Case, attempts: Sequence[Attempt]) -> CaseVerdict:
    """The outcome of a case, after its `min_pass_rate` and `xfail`."""
    if len(attempts) == 1 and attempts[0].outcome == "pass" and case.xfail is None:
        return CaseVerdict("pass", 0)
    indices = range(len(attempts))
    failed = [index for index in indices if attempts[index].outcome == "fail"]
    least = None if case.critical else case.min_pass_rate
    fails = _are_too_many(len(failed), len(attempts), least)
    if fails and (case.critical or case.xfail is None):
        return CaseVerdict("fail", failed[0])
    if errored := [index for index in indices if errors_among(attempts[index].findings)]:
        return CaseVerdict("error", errored[0])
    if unseen := [index for index in indices if unseen_among(attempts[index].findings)]:
        return CaseVerdict("skip", unseen[0])
    if fails:
        return CaseVerdict("skip", failed[0], is_by_xfail=True)
    # Among passes, the one with warnings is the one that `--strict` has to see.
    passed = max(
        indices, key=lambda index: (attempts[index].outcome == "pass", len(attempts[index].findings))
    )
    return (
        CaseVerdict("pass", passed) if case.xfail is None else CaseVerdict("fail", passed, is_by_xfail=True)
    )


def _are_too_many(failures: int, tries: int, min_pass_rate: float | None) -> bool:
    """Whether the rate is missed even if every try that gave an error had passed."""
    return failures > 0 and (min_pass_rate is None or 100 * (tries - failures) / tries < min_pass_rate)


# These read the attempts and not only the outcome, which in a stored run may have forgiven too much.


def errors_in(result: Result) -> list[Finding]:
    """What broke in any attempt, whatever the result's outcome."""
    return errors_among(_findings_in(result))


def has_error(result: Result) -> bool:
    return result.outcome == "error" or bool(errors_in(result))


def is_critical_failure(result: Result) -> bool:
    return result.critical and "fail" in (result.outcome, *(each.outcome for each in _attempts_in(result)))


def is_unforgivable(result: Result) -> bool:
    return has_error(result) or is_critical_failure(result)


def is_unwanted_skip(result: Result, *, allow_skips: bool) -> bool:
    """Whether a check went untested that neither the suite nor the user agreed to skip."""
    if allow_skips:
        return False
    is_surprise = result.outcome == "skip" and not result.skip_requested
    return is_surprise or bool(unseen_among(_findings_in(result)))


def _attempts_in(result: Result) -> Sequence[Attempt]:
    detail = result.conversation
    return detail.attempts if detail else ()


def _findings_in(result: Result) -> Sequence[Finding]:
    findings: tuple[Finding, ...] = ()
    for attempt in _attempts_in(result):
        findings += attempt.findings
    return findings + result.findings


class RunVerdict(Enum):
    """Why a run passed or did not. The first that applies is given."""

    INTERRUPTED = auto()
    NOTHING_RAN = auto()
    CRITICAL_FAILURE = auto()
    FAILURES = auto()  # Any, or more than `--min-pass-rate` allows.
    WARNINGS = auto()  # Under `--strict`.
    INCOMPLETE = auto()
    ERRORS = auto()
    UNWANTED_SKIPS = auto()
    PASSED = auto()


def run_verdict(run: Run) -> RunVerdict:
    results, policy, shard = run.results, run.policy, run.provenance.shard
    if run.interrupted:
        return RunVerdict.INTERRUPTED
    is_one_of_several = shard is not None and shard[1] > 1  # The merge says whether anything ran.
    if run.complete and not is_one_of_several and all(each.outcome == "skip" for each in results):
        return RunVerdict.NOTHING_RAN
    if any(map(is_critical_failure, results)):
        return RunVerdict.CRITICAL_FAILURE
    if any(_has_too_many_failures(side, policy) for side in by_side(results).values()):
        return RunVerdict.FAILURES
    if policy.strict and any(each.warnings for each in results if each.outcome == "pass"):
        return RunVerdict.WARNINGS
    if not run.complete:
        return RunVerdict.INCOMPLETE
    doubtful = [each for each in results if each.outcome != "pass" or _findings_in(each)]
    if any(map(has_error, doubtful)):
        return RunVerdict.ERRORS
    if any(is_unwanted_skip(each, allow_skips=policy.allow_skips) for each in doubtful):
        return RunVerdict.UNWANTED_SKIPS
    return RunVerdict.PASSED


def _has_too_many_failures(results: Sequence[Result], policy: Policy) -> bool:
    """For a pass rate, a failure that also holds an error counts as an error."""
    failures = [each for each in results if each.outcome == "fail"]
    if policy.min_pass_rate is not None:
        failures = [each for each in failures if not has_error(each)]
    judged = sum(each.outcome != "skip" for each in results)
    return _are_too_many(len(failures), judged, policy.min_pass_rate)
