"""Prints what `callsheet audit` found."""

from callsheet.conversations.audit import Audit, Survivor
from callsheet.conversations.audit.mutant import Excuse
from callsheet.model.errors import ExitCode, Location
from callsheet.runs.reports.terminal.page import Page
from callsheet.support.text import counted, excerpt

MOST_PLACES = 20

_EXCUSES: dict[Excuse, str] = {
    "alternative": "met another `either` alternative",
    "allowed": "touched a call that the case permits",
    "admitted": "gave a value that the matcher admits",
    "optional": "dropped an optional argument",
    "judge": "only the judge could decide",
    "state": "only a live `state` check could decide",
    "undecided": "could not be judged",
}


def show_audit(audit: Audit, code: ExitCode, min_caught: float | None, *, show_all: bool) -> None:
    page = Page()
    _survivors(page, audit.survivors, show_all)
    if audit.total:
        page.gap()
        page.table(
            [
                ("Fault", "Caught", "Missed"),
                *(
                    (name, f"{caught:,}", (f"{total - caught:,}", "red" if caught < total else "dim"))
                    for name, (caught, total) in audit.by_mutation().items()
                ),
            ]
        )
    tools = audit.uncovered_tools
    page.listing("Tools that no case expects", tools, most=len(tools) if show_all else MOST_PLACES)
    apart = [f"{count:,} {words}" for name, words in _EXCUSES.items() if (count := audit.set_apart[name])]
    page.listing("Changes kept out of the score", apart)
    left_out = [f"{counted(count, 'case')} {reason}" for reason, count in audit.left_out.items()]
    page.listing("Not audited", left_out)
    page.gap()
    if not audit.complete:
        page.line(("This audit is incomplete: the run left part of the suite unjudged.", "bold yellow"))
    _verdict(page, audit, code, min_caught)
    page.print()


def _survivors(page: Page, survivors: list[Survivor], show_all: bool) -> None:
    places: dict[object, list[Survivor]] = {}
    for each in survivors:
        places.setdefault((each.file, each.line, each.turn, each.fix, each.note), []).append(each)
    shown = list(places.values())[: None if show_all else MOST_PLACES]
    for group in shown:
        _place(page, group)
    if hidden := len(places) - len(shown):
        page.gap()
        page.line((f"… and {counted(hidden, 'more place')}; --all or -o FILE gives every one.", "dim"))


def _place(page: Page, group: list[Survivor]) -> None:
    first, others = group[0], len({each.id for each in group}) - 1
    page.gap()
    page.line(
        (str(Location(first.file, first.line)), "bold"),
        f'  "{excerpt(first.utterance, 80)}"',
        (f" and {counted(others, 'more wording')}" if others else "", "dim"),
    )
    page.line(("  still passes if the assistant", "dim"))
    for each in group:
        if each.id == first.id:
            page.line(("    - ", "red"), each.change)
    if first.fix:
        page.line(("  to catch that, set", "dim"))
        for line in first.fix.rstrip("\n").split("\n"):
            page.line((f"    {line}", "green"))
    if first.note:
        page.line((f"  note: {first.note}", "yellow"))


def _verdict(page: Page, audit: Audit, code: ExitCode, min_caught: float | None) -> None:
    if not audit.total:
        page.line(("Nothing to audit: no passing case gave a fault to score.", "bold yellow"))
        return
    style = "bold red" if code == ExitCode.FAILED else "bold" if audit.survivors else "bold green"
    share = f"{audit.caught:,} of {counted(audit.total, 'fault')} in {counted(audit.cases, 'case')}"
    page.line((f"The checks caught {share}: {audit.score:g}%", style))
    if code == ExitCode.FAILED:
        page.line((f"That is below --min-caught {min_caught:g}.", style))
