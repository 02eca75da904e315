"""From what a test runner left to results: one for each test, and one for what concerns the whole service."""

from collections.abc import Iterator
from typing import Any

from callsheet.model.findings import Finding, outcome_of
from callsheet.model.process import CASE_PROPERTY, ProcessDetail
from callsheet.model.results import Key, Result
from callsheet.services.junit import JUnitCase
from callsheet.services.processes import Finished, ending
from callsheet.services.testing.running import Trial
from callsheet.support.text import excerpt, last_lines

WHOLE_SERVICE = "tests"
COVERAGE = "coverage"

_PYTEST_FOUND_NOTHING = 5
_NOT_A_PROGRAM = (126, 127)
_KEPT_LINES = 40


def failed(rule: str, message: str, **details: Any) -> Finding:
    return Finding(rule=rule, severity="error", layer="contract", message=message, **details)


def unjudged(rule: str, message: str, **details: Any) -> Finding:
    return failed(rule, message, undecided=True, **details)


def caution(rule: str, message: str, **details: Any) -> Finding:
    return Finding(rule=rule, severity="warning", layer="contract", message=message, **details)


def service_result(
    service: str, *findings: Finding, finished: Finished | None = None, **details: Any
) -> Result:
    detail = ProcessDetail()
    if finished:
        detail = ProcessDetail(finished.command, finished.exit_code, finished.tail())
    details = {"outcome": outcome_of(findings), "seconds": finished and round(finished.seconds, 3)} | details
    return Result(key=Key(service, WHOLE_SERVICE), number=0, detail=detail, findings=findings, **details)


def case_result(service: str, name: str, case: JUnitCase) -> Result:
    """An error in a fixture or an import is the service's own fault, so it is a failure too."""
    is_red = case.outcome in ("fail", "error")
    return Result(
        key=Key(service, name),
        number=0,
        outcome="fail" if is_red else case.outcome,
        detail=ProcessDetail(
            test=case.test, log=last_lines(case.output, _KEPT_LINES), cases=tuple(case.values(CASE_PROPERTY))
        ),
        findings=(failed("test-failed", excerpt(case.message) or "the test failed"),) if is_red else (),
        seconds=case.seconds,
        skip_reason=excerpt(case.message) if case.outcome == "skip" else None,
        skip_requested=case.outcome == "skip",
    )


def judge(service: str, trial: Trial) -> Iterator[Result]:
    for name, case in (trial.tests or {}).items():
        yield case_result(service, name, case)
    if problem := _problem(trial):
        yield service_result(service, problem, finished=trial.finished)
    elif not trial.tests:
        count = trial.passed_count
        description = f"{count} passed" if count else None
        hint = "have it write JUnit XML to $CALLSHEET_JUNIT"
        doubts = [] if count else [caution("uncounted", "only the exit code says that tests ran", hint=hint)]
        yield service_result(service, *doubts, finished=trial.finished, description=description)


def judge_coverage(service: str, trial: Trial, minimum: float) -> Iterator[Result]:
    measured = trial.coverage
    findings = []
    if measured is None:
        if not trial.finished.ok:
            return
        hint = "check `coverage` in callsheet.toml; for npm, add a test:coverage script"
        findings.append(unjudged("no-coverage", "no code was measured", hint=hint))
    elif measured.percent < minimum:
        findings.append(failed("low-coverage", f"coverage is {measured}, under the minimum of {minimum:g}%"))
    yield Result(
        key=Key(service, COVERAGE),
        number=0,
        outcome=outcome_of(findings),
        findings=tuple(findings),
        description=str(measured) if measured else None,
        detail=ProcessDetail(coverage=measured.percent, missing_lines=measured.missing_lines)
        if measured
        else ProcessDetail(),
    )


def _problem(trial: Trial) -> Finding | None:
    """What the tests' own results do not account for."""
    code = trial.finished.exit_code
    outcomes = {case.outcome for case in (trial.tests or {}).values()}
    ended = f"the test command {ending(code)}"
    if code is None:
        return unjudged("timeout", ended, hint="raise --timeout")
    if outcomes & {"fail", "error"}:
        return None
    if code < 0 or code in _NOT_A_PROGRAM:
        return unjudged("runner-broke", ended)
    if trial.tests is None and trial.owes_junit:
        return unjudged("runner-broke", f"{ended} and left no results")
    ran_nothing = trial.passed_count == 0 if trial.tests is None else "pass" not in outcomes
    if ran_nothing and code in (0, _PYTEST_FOUND_NOTHING):
        return unjudged("no-tests", "every test was skipped" if outcomes else "no test ran")
    if code and trial.tests == {}:
        return unjudged("runner-broke", f"{ended} before any test ran")
    return failed("exit-code", ended) if code else None
