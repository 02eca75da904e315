"""Lanes and the case catalog, in the terminal."""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence

from rich.text import Text

from callsheet.model.process import ProcessDetail
from callsheet.model.results import Result, Run
from callsheet.runs.analysis.tally import Tally
from callsheet.services.lanes.catalog import Entry
from callsheet.services.lanes.plan import Plan, unmet_requirements
from callsheet.services.settings import Stack
from callsheet.support.terminal import console, say
from callsheet.support.text import counted, last_lines, printable, quoted_log

_STYLES = {"pass": "green", "fail": "bold red", "error": "bold yellow", "skip": "dim"}
_MOST_EXPLAINED = 10
_LOG_LINES = 20


def show_lanes(stack: Stack) -> None:
    for name, lane in stack.lanes.items():
        say(f"{name}: {lane.description}" if lane.description else name)
        unmet = unmet_requirements(stack, lane)
        unlisted = "every test" if lane.cases is None else "those of the services that it builds"
        facts = {
            "services": ", ".join(lane.services),
            "fakes": ", ".join(lane.fakes),
            "from source": ", ".join(lane.from_source),
            "cases": ", ".join(lane.cases or [unlisted]),
            "requires": ", ".join(
                f"{each} (not set)" if each in unmet else each
                for each in (requirement.replace("|", " or ") for requirement in lane.requires)
            ),
        }
        _show_rows(("", label, value) for label, value in facts.items() if value)


def show_catalog(cases: Mapping[str, Entry]) -> None:
    _show_rows(
        (
            case,
            ", ".join([*entry.lanes, *(f"{name} from source" for name in entry.from_source)]) or "no lane",
            entry.intent or entry.test,
        )
        for case, entry in cases.items()
    )
    say(counted(len(cases), "case"))


def show_lane_run(run: Run, plan: Plan) -> None:
    if unmet_requirements(plan.stack, plan.lane) and run.results:
        say(f"The lane {plan.name} did not run: {run.results[0].skip_reason}, in the environment or .env.")
        return
    say()
    _show_outcomes(run.results)
    # What broke the stack comes first: it explains the rest.
    red = sorted(
        (result for result in run.results if result.blamed), key=lambda result: bool(_test_of(result))
    )
    for result in red[:_MOST_EXPLAINED]:
        _explain(result)
    if len(red) > _MOST_EXPLAINED:
        say(f"\nand {len(red) - _MOST_EXPLAINED} more; -o FILE keeps them all")
    say()
    for name, commit in run.provenance.commits.items():
        say(f"built {name} at {commit}")
    for note in run.provenance.notes:
        say(note)
    if plan.logs.is_dir():
        say(f"logs: {os.path.relpath(plan.logs)}")
    if red and run.provenance.commits:
        say(f"again: {shlex.join(run.provenance.rerun)}")
    say(_summary(run, plan))


def _show_outcomes(results: Sequence[Result]) -> None:
    terminal = console()
    for result in results:
        about = result.skip_reason or _test_of(result).removeprefix(result.key.id)
        label = Text(f"{result.outcome.upper():<5}", _STYLES[result.outcome])
        terminal.print(label + printable(f"  {result.key.id}  {about}".rstrip()), soft_wrap=True)


def _explain(result: Result) -> None:
    assert result.blamed is not None
    name, message = result.key.id, result.blamed.message
    is_case = _test_of(result) or result.outcome == "fail"
    say(f"\n{name}: {message}" if is_case else f"\nerror: {message}")
    if log := result.detail_as(ProcessDetail).log:
        say(quoted_log(last_lines(log, _LOG_LINES)))
    if result.blamed.hint:
        say(f"  hint: {result.blamed.hint}")


def _test_of(result: Result) -> str:
    return result.detail_as(ProcessDetail).test or ""


def _summary(run: Run, plan: Plan) -> str:
    tally = Tally.of(run.results)
    counts = [
        f"{tally.passed} passed",
        tally.failed and f"{tally.failed} failed",
        tally.errors and counted(tally.errors, "error"),
        tally.skipped and f"{tally.skipped} skipped",
        run.pending and f"{len(run.pending)} not run",
        run.interrupted and "interrupted",
    ]
    summary = (
        f"{plan.name}: {', '.join(str(count) for count in counts if count)} in {run.provenance.seconds:.1f} s"
    )
    if tally.skipped and not run.policy.allow_skips:
        return f"{summary}. A skipped test keeps a lane from passing, unless --allow-skips is given."
    return summary


def _show_rows(rows: Iterable[tuple[str, str, str]]) -> None:
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for first, second, rest in table:
        say(f"{first:<{widths[0]}}  {second:<{widths[1]}}  {rest}")
