"""The JUnit XML report. A wrong answer is a failure and an outage is an error, as in the results file."""

from io import BytesIO

import junitparser
from junitparser import Error, Failure, JUnitXml, Properties, Property, Skipped, TestCase, TestSuite

from callsheet.model.atom import AtomDetail
from callsheet.model.process import CASE_PROPERTY, ProcessDetail
from callsheet.model.results import ConversationDetail, Key, Result, Run
from callsheet.runs.analysis.forgiveness import errors_in, is_critical_failure, is_unforgivable
from callsheet.runs.analysis.statistics import pass_k
from callsheet.runs.analysis.summary import Summary, call_times_of, figures_of
from callsheet.runs.analysis.tally import Spread, grouped
from callsheet.runs.analysis.usage import usage_figures, usage_of
from callsheet.support.text import printable


class _PlacedCase(TestCase):
    """With `file` and `line`, a CI system can annotate the source."""

    file = junitparser.Attr()
    line = junitparser.Attr()


def render(run: Run, summary: Summary) -> str:
    document = JUnitXml("callsheet")
    for name, results in grouped(run.results, lambda result: result.key.suite).items():
        cases = [_case(result, strict=run.policy.strict) for result in results]
        document.add_testsuite(_suite(name, cases, _properties(results)))
    if not run.complete:
        unfinished = TestCase("the run finished", "callsheet", 0)
        unfinished.result = [Error(f"the run is incomplete: {len(run.pending)} planned cases have no result")]
        document.add_testsuite(_suite("callsheet", [unfinished], {}))
    document.update_statistics()  # type: ignore[no-untyped-call]
    xml = BytesIO()
    document.write(xml)
    return xml.getvalue().decode()


def _call_figures(results: list[Result]) -> dict[str, Spread]:
    times = call_times_of(results)
    return times | figures_of(results).stages if times else {}


def _properties(results: list[Result]) -> dict[str, float]:
    found: dict[str, float] = {}
    for name, spread in _call_figures(results).items():
        found |= {f"{name}_p50": spread.p50, f"{name}_p95": spread.p95}
    for each in pass_k(results)[-1:]:
        name, rate = f"pass^{each.k}", each.rate
        found |= {name: round(rate.value, 2), f"{name}_low": rate.low, f"{name}_high": rate.high}
    for role, usage in usage_of(results).items():
        found |= {f"{role}_{name}": value for name, value in usage_figures(usage).items()}
    return found


def _suite(name: str, cases: list[TestCase], properties: dict[str, float]) -> TestSuite:
    suite = TestSuite(printable(name))
    for figure, value in properties.items():
        suite.add_property(figure, str(value))
    suite.add_testcases(cases)
    return suite


def _name(key: Key) -> str:
    sides = ", ".join(filter(None, (key.target, key.condition)))
    return f"{key.id} [{sides}]" if sides else key.id


def _place(result: Result) -> tuple[str | None, int | None]:
    match result.detail:
        case ConversationDetail(case=case):
            return case.suite, case.line
        case AtomDetail(file=file):
            return file, result.blamed.line if result.blamed and result.blamed.file == file else None
    return None, None


def _case_without_verdict(result: Result) -> TestCase:
    case = _PlacedCase(printable(_name(result.key)), printable(result.key.suite), result.seconds or 0)
    file, line = _place(result)
    if file:
        case.file = printable(file)
    if file and line:
        case.line = str(line)
    if isinstance(result.detail, ProcessDetail) and result.detail.cases:
        case.append(properties := Properties())  # type: ignore[no-untyped-call]
        for case_id in result.detail.cases:
            properties.add_property(Property(CASE_PROPERTY, printable(case_id)))
    return case


def _case(result: Result, *, strict: bool) -> TestCase:
    case = _case_without_verdict(result)
    lines = "\n".join(
        f"{finding.file or result.key.suite}:{finding.line or 1}: {finding.severity}: "
        f"[{finding.layer}] {finding.message}"
        for finding in result.findings
    )
    culprit = result.blamed or (result.warnings[0] if strict and result.warnings else None)
    outcome = result.outcome
    if outcome in ("pass", "skip") and is_unforgivable(result):  # As an earlier release may have stored it.
        outcome, culprit = ("fail", None) if is_critical_failure(result) else ("error", errors_in(result)[0])
    if outcome == "skip":
        case.result = [Skipped(printable(result.skip_reason or ""))]
    elif culprit or outcome != "pass":
        kind = Error if outcome == "error" else Failure
        problem: junitparser.junitparser.Result
        problem = kind(printable(culprit.message), culprit.layer) if culprit else kind(outcome)
        problem.text = printable(lines)
        case.result = [problem]
    elif lines:
        case.system_out = printable(lines)
    return case
