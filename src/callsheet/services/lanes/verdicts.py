"""From what the tests reported to a result for each case."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from callsheet.model.errors import CallsheetError
from callsheet.model.findings import LAYER_ORDER, Finding, Outcome
from callsheet.model.process import ProcessDetail
from callsheet.model.results import Key, Result
from callsheet.services.junit import JUnitCase
from callsheet.services.lanes.errors import StackError
from callsheet.services.lanes.markers import MARKER
from callsheet.services.lanes.plan import Plan
from callsheet.services.processes import ending, tail
from callsheet.support.text import excerpt, last_lines

RUN_ID = "run"  # The result that speaks for the lane's command as a whole.
_WORST_FIRST: tuple[Outcome, ...] = ("fail", "error", "skip", "pass")
_LOG_LINES = 40
_TESTS_FAILED = 1  # The exit code by which test runners tell failed tests from their own trouble.


def judge_tests(plan: Plan, tests: Sequence[JUnitCase], *, ran_through: bool) -> Iterator[Result]:
    """Each planned case, and then the other tests: all of them without `cases`, else those that broke."""
    by_case: dict[str, list[JUnitCase]] = {case: [] for case in plan.cases}
    others = defaultdict(list)
    for test in tests:
        planned = [case for case in test.values(MARKER) if case in by_case]
        for case in planned:
            by_case[case].append(test)
        if not planned and (plan.lane.cases is None or test.outcome in ("fail", "error")):
            others[test.test].append(test)
    for case, found in by_case.items():
        if found:
            yield _result(plan, case, found, is_planned=True)
        elif ran_through:
            detail = ProcessDetail(cases=(case,))
            hint = f'no test that ran is marked @pytest.mark.{MARKER}("{case}")'
            yield _red(plan, case, "fail", "case-missing", "planned, but missing", detail, hint)
    for name, found in others.items():
        yield _result(plan, name, found, is_planned=False)


def ran_through(exit_code: int | None) -> bool:
    return exit_code in (0, _TESTS_FAILED)


def judge_command(plan: Plan, exit_code: int | None, log: str, others: Sequence[Result]) -> Iterator[Result]:
    """The command's own result, where there is no other or the others do not explain its exit code."""
    detail = ProcessDetail(command=plan.lane.run, exit_code=exit_code, log=log)
    is_explained = exit_code is not None and any(result.outcome in ("fail", "error") for result in others)
    if exit_code != 0 and not is_explained:
        outcome: Outcome = "fail" if exit_code == _TESTS_FAILED else "error"
        hint = "raise the lane's `timeout`" if exit_code is None else None
        yield _red(plan, RUN_ID, outcome, "run-failed", f"the lane's run {ending(exit_code)}", detail, hint)
    elif not plan.writes_junit:
        yield Result(key=Key(plan.name, RUN_ID), number=0, outcome="pass", detail=detail)


def breakdown(plan: Plan, error: CallsheetError) -> Result:
    if not isinstance(error, StackError):
        message = f"{error.where}: {error.message}" if error.where else error.message
        return _red(plan, "setup", "error", "setup-failed", message, ProcessDetail(), error.hint)
    detail = ProcessDetail(log=tail(error.log, _LOG_LINES))
    return _red(plan, error.culprit, "error", error.rule, error.message, detail, error.hint)


def without_verdict(result: Result) -> Result:
    """A test that failed while a service was down says nothing about the code that it tests."""
    if result.outcome != "fail":
        return result
    findings = tuple(replace(each, undecided=True, layer="transport") for each in result.findings)
    return replace(result, outcome="error", findings=findings)


def not_run(plan: Plan, reason: str) -> list[Result]:
    details = {case: ProcessDetail(cases=(case,)) for case in plan.cases} or {RUN_ID: ProcessDetail()}
    return [
        Result(key=Key(plan.name, name), number=0, outcome="skip", detail=detail, skip_reason=reason)
        for name, detail in details.items()
    ]


def _result(plan: Plan, name: str, tests: Sequence[JUnitCase], *, is_planned: bool) -> Result:
    """The worst of the tests decides, so that a repeated id cannot hide a failure."""
    worst = min(tests, key=lambda test: _WORST_FIRST.index(test.outcome))
    log = last_lines(worst.output, _LOG_LINES)
    cases = (name,) if is_planned else tuple(worst.values(MARKER))
    detail, said = ProcessDetail(test=worst.test, log=log, cases=cases), excerpt(worst.message)
    if worst.outcome in ("fail", "error"):
        rule = "test-failed" if worst.outcome == "fail" else "test-errored"
        result = _red(plan, name, worst.outcome, rule, said or "it gave no reason", detail)
        if worst.kind in LAYER_ORDER:  # Our own JUnit files say which layer broke.
            result = replace(result, findings=(replace(result.findings[0], layer=worst.kind),))
    elif worst.outcome == "skip" and is_planned:
        message = f"planned, but skipped: {said or 'it gave no reason'}"
        result = _red(plan, name, "fail", "case-skipped", message, replace(detail, log=""))
    else:
        key = Key(plan.name, name)
        result = Result(key=key, number=0, outcome=worst.outcome, detail=detail, skip_reason=said or None)
    return replace(result, seconds=round(sum(test.seconds or 0 for test in tests), 3))


def _red(
    plan: Plan,
    name: str,
    outcome: Outcome,
    rule: str,
    message: str,
    detail: ProcessDetail,
    hint: str | None = None,
) -> Result:
    is_outage = outcome == "error"
    finding = Finding(
        rule=rule,
        severity="error",
        layer="transport" if is_outage else "contract",
        message=message,
        hint=hint,
        undecided=is_outage,
    )
    return Result(key=Key(plan.name, name), number=0, outcome=outcome, detail=detail, findings=(finding,))
