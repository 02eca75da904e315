"""Decides whether a run passed, and gives its exit code."""

from collections.abc import Sequence

from callsheet.model.errors import ExitCode
from callsheet.model.results import Policy, Result, Run
from callsheet.runs.analysis.tally import Tally, by_side


def exit_code(run: Run) -> ExitCode:
    results, policy = run.results, run.policy
    if run.interrupted:
        return ExitCode.INTERRUPTED
    if run.complete and all(result.outcome == "skip" for result in results):
        is_empty_shard = run.provenance.shard is not None and not results
        return ExitCode.PASSED if is_empty_shard else ExitCode.NOTHING_RAN
    if any(_has_unforgiven_failure(side, policy) for side in by_side(results).values()):
        return ExitCode.FAILED
    if policy.strict and any(result.warnings for result in results if result.outcome == "pass"):
        return ExitCode.FAILED
    if not run.complete or any(_leaves_doubt(result, policy) for result in results):
        return ExitCode.ERRORED
    return ExitCode.PASSED


def _has_unforgiven_failure(results: Sequence[Result], policy: Policy) -> bool:
    failures = [result for result in results if result.outcome == "fail"]
    if not failures:
        return False
    if policy.min_pass_rate is None or any(failure.critical for failure in failures):
        return True
    return Tally.of(results).pass_rate < policy.min_pass_rate


def _leaves_doubt(result: Result, policy: Policy) -> bool:
    is_surprise_skip = result.outcome == "skip" and not result.skip_requested
    return result.outcome == "error" or (is_surprise_skip and not policy.allow_skips)
