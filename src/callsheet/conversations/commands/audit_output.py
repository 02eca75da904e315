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
    idle = [f"{Location(each.file, each.line)}  {each.id}" for each in audit.idle_passes]
    page.listing("Goal cases that an idle assistant would pass", idle, most=len(idle))
    tools = audit.uncovered_tools
    page.listing("Tools that no case expects", tools, most=len(tools) if show_all else MOST_PLACES)
    apart = [f"{count:,} {words}" for name, words in _EXCUSES.items() if (count := audit.set_apart[name])]
    page.listing("Changes kept out of the score", apart)
    left_out = [f"{counted(count, 'case')} {reason}" for reason, count in audit.left_out.items()]
    if audit.goal_cases:
        goals = counted(audit.goal_cases, "goal case")
        left_out.append(f"single turns of {goals}: the user would have answered otherwise")
    page.listing("Not audited", left_out)
    page.gap()
    if not audit.complete:
        page.line(("This audit is incomplete: the run left part of the suite unjudged.", "bold yellow"))
    _verdict(page, audit, code, min_caught)
    page.print()


def _survivors(page: Page, survivors: list[Survivor], show_all: bool) -> None:
    places: dict[object, list[Survivor]] = {}
    for each in sorted(survivors, key=lambda each: each.scope != "suite"):
        place = (each.line, each.turn) if each.scope == "turn" else None
        places.setdefault((each.file, place, each.fix, each.note), []).append(each)
    shown = list(places.values())[: None if show_all else MOST_PLACES]
    for group in shown:
        page.gap()
        (_turn if group[0].scope == "turn" else _suite)(page, group)
    if hidden := len(places) - len(shown):
        page.gap()
        page.line((f"… and {counted(hidden, 'more place')}; --all or -o FILE gives every one.", "dim"))


def _turn(page: Page, group: list[Survivor]) -> None:
    first, others = group[0], len({each.id for each in group}) - 1
    page.line(
        (str(Location(first.file, first.line)), "bold"),
        f'  "{excerpt(first.utterance, 80)}"' if first.utterance else "",
        (f" and {counted(others, 'more wording')}" if others else "", "dim"),
    )
    page.line(("  still passes if the assistant", "dim"))
    for each in group:
        if each.id == first.id:
            page.line(("    - ", "red"), each.change)
    _fix(page, first, "set")


def _suite(page: Page, group: list[Survivor]) -> None:
    """Many cases with the same hole: one example of each fault, and one suggestion for them all."""
    first, cases = group[0], len({each.id for each in group})
    page.line((first.file, "bold"), f"  {counted(cases, 'case')}")
    page.line((f"  still pass{'es' * (cases == 1)} if the assistant, for example,", "dim"))
    examples: dict[str, Survivor] = {}
    for each in group:
        examples.setdefault(each.mutation, each)
    for each in examples.values():
        page.line(("    - ", "red"), each.change, (f"  (line {each.line})" if each.line else "", "dim"))
    has_top = first.file.lower().endswith((".yaml", ".yml", ".json"))
    _fix(page, first, "add at the top of the file" if has_top else "add to each case")


def _fix(page: Page, survivor: Survivor, how: str) -> None:
    if survivor.fix:
        page.line((f"  to catch that, {how}", "dim"))
        for line in survivor.fix.rstrip("\n").split("\n"):
            page.line((f"    {line}", "green"))
    if survivor.note:
        page.line((f"  note: {survivor.note}", "yellow"))
    if survivor.needs_run:
        page.line(
            (
                "  note: this looks further than the saved run did, so it needs a new run, not --replay",
                "yellow",
            )
        )


def _verdict(page: Page, audit: Audit, code: ExitCode, min_caught: float | None) -> None:
    if not audit.total:
        page.line(("Nothing to audit: no passing case gave a fault to score.", "bold yellow"))
        return
    style = "bold red" if code == ExitCode.FAILED else "bold" if audit.survivors else "bold green"
    share = f"{audit.caught:,} of {counted(audit.total, 'fault')} in {counted(audit.cases, 'case')}"
    page.line((f"The checks caught {share}: {audit.score:g}%", style))
    if code == ExitCode.FAILED:
        page.line((f"That is below --min-caught {min_caught:g}.", style))
