"""What `callsheet e2e` prints: a line for each scenario as it ends, then a table."""

from collections import Counter

from callsheet.model.results import Result, Run
from callsheet.model.scenario import ScenarioDetail
from callsheet.support.terminal import console, say, warn
from callsheet.support.text import excerpt, printable

_STYLES = {"PASS": "green", "PARTIAL": "yellow", "SKIP": "dim", "FAIL": "bold red"}
_INDENT = " " * 12


def label_of(result: Result) -> str:
    if result.outcome == "pass":
        return "PARTIAL" if result.detail_as(ScenarioDetail).manual_step else "PASS"
    return "SKIP" if result.outcome == "skip" else "FAIL"


def show_scenario(result: Result) -> None:
    label, detail, blamed = label_of(result), result.detail_as(ScenarioDetail), result.blamed
    summary = excerpt(blamed.message if blamed else result.skip_reason or detail.note, 500)
    terminal = console()
    terminal.print(f"{label:<8}", style=_STYLES[label], end="")
    say(f"{result.number + 1:>2}  {result.description}: {summary}")
    if detail.manual_step:
        say(f"{_INDENT}check by hand: {detail.manual_step}")
    for finding in result.findings:
        if finding is not blamed and finding.rule != "manual-step":
            say(f"{_INDENT}{finding.severity}: {finding.message}")
        if finding.hint:
            say(f"{_INDENT}hint: {finding.hint}")
    for line in detail.log.splitlines():
        say(f"{' ' * 8}{line}")


def show_summary(run: Run) -> None:
    from rich.table import Table
    from rich.text import Text

    table = Table("#", "Scenario", "Result", "Layer", "Time", box=None, pad_edge=False)
    table.columns[0].justify = table.columns[4].justify = "right"
    for result in run.results:
        label, seconds = label_of(result), "" if result.seconds is None else f"{result.seconds:.2f} s"
        title = printable(result.description or "")
        table.add_row(str(result.number + 1), title, Text(label, _STYLES[label]), result.layer or "", seconds)
    say()
    console().print(table)
    counts = Counter(map(label_of, run.results))
    totals = ", ".join(f"{counts[label]} {label}" for label in _STYLES)
    say(f"\n{totals}" + (f"; interrupted, with {len(run.pending)} not run" if run.interrupted else ""))
    for note in run.provenance.notes:
        warn(f"warning: {note}")
