"""The terminal view of `callsheet test`."""

import os
import textwrap
from collections.abc import Sequence

from rich.table import Table
from rich.text import Text

from callsheet.model.process import ProcessDetail
from callsheet.model.results import Policy, Result, Run
from callsheet.runs.analysis.tally import Tally
from callsheet.services.testing.red_green import NEW_TEST
from callsheet.services.testing.services import Tested
from callsheet.services.testing.verdicts import COVERAGE, WHOLE_SERVICE
from callsheet.support.terminal import console, say, warn
from callsheet.support.text import counted, printable, quoted_log

_STYLES = {"pass": "green", "fail": "red", "error": "yellow", "skip": "dim"}
_SHOWN_IN_FULL = 10  # For each service; further failures get one line each.


def show_progress(policy: Policy, tested: Tested) -> None:
    warn(f"{tested.name}: {_outcome(tested, policy)} in {tested.seconds:.1f} s")


def show_services(tested: Sequence[Tested], run: Run) -> None:
    for each in tested:
        _show_details(each)
    if tested:
        say()
        console().print(_table(tested, run.policy))
    passed = sum(_outcome(each, run.policy) == "pass" for each in tested)
    say(f"\n{passed} of {counted(len(tested) + len(run.pending), 'service')} passed")
    if run.pending:
        say(f"interrupted, with no result for {', '.join(key.suite for key in run.pending)}")


def _outcome(tested: Tested, policy: Policy) -> str:
    if policy.strict and any(result.warnings for result in tested.results):
        return "fail"
    outcomes = {result.outcome for result in tested.results}
    return next(outcome for outcome in ("fail", "error", "pass", "skip") if outcome in outcomes)


def _process(result: Result) -> ProcessDetail:
    return result.detail_as(ProcessDetail)


def _show_details(tested: Tested) -> None:
    lines: list[str] = []
    red = 0
    for result in tested.results:
        detail = _process(result)
        name = f"{result.key.id}: " if detail.test else ""
        if result.category == NEW_TEST and not result.findings:
            lines.append(f"pass  {name}{result.description}")
        if result.outcome == "skip" and not detail.test:
            lines.append(f"skip  {result.skip_reason}")
        for finding in result.findings:
            lines.append(
                f"{'warning' if finding.severity == 'warning' else result.outcome}  {name}{finding.message}"
            )
            lines += [f"  hint: {finding.hint}"] if finding.hint else []
        red += bool(result.blamed)
        if result.blamed and detail.log and red <= _SHOWN_IN_FULL:
            lines.append(quoted_log(detail.log))
        lines += [f"not covered  {file}: {missing}" for file, missing in detail.missing_lines.items()]
    if red and tested.logs.is_dir():
        lines.append(f"logs: {os.path.relpath(tested.logs)}")
    if lines:
        say(f"\n{tested.name}\n" + textwrap.indent("\n".join(lines), "  "))


def _table(tested: Sequence[Tested], policy: Policy) -> Table:
    has_coverage = any(_own(each, COVERAGE) for each in tested)
    table = Table("Service", "Runner", "Result", "Tests", box=None, pad_edge=False)
    for heading in ("Coverage", "Seconds") if has_coverage else ("Seconds",):
        table.add_column(heading, justify="right")
    for each in tested:
        outcome = _outcome(each, policy)
        coverage = [_description(each, COVERAGE)] if has_coverage else []
        verdict = Text(outcome, _STYLES[outcome])
        table.add_row(
            printable(each.name), each.runner, verdict, _counts(each), *coverage, f"{each.seconds:.1f}"
        )
    return table


def _own(tested: Tested, what: str) -> Result | None:
    """One of the results that stand for the service, and not for a test."""
    return next((each for each in tested.results if each.key.id == what and not _process(each).test), None)


def _description(tested: Tested, what: str) -> str:
    result = _own(tested, what)
    return (result.description if result else None) or "-"


def _counts(tested: Tested) -> str:
    tally = Tally.of(result for result in tested.results if _process(result).test)
    counts = {"passed": tally.passed, "failed": tally.failed, "skipped": tally.skipped}
    return ", ".join(f"{count} {word}" for word, count in counts.items() if count) or _description(
        tested, WHOLE_SERVICE
    )
