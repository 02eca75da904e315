"""Prints the tool confusion matrix, the weakest tools, and recommendations."""

from callsheet.model.results import Run
from callsheet.model.rules import NO_CALL
from callsheet.runs.analysis.recommendations import recommend
from callsheet.runs.analysis.routing import Routing, routing_of
from callsheet.runs.reports.terminal.page import Page, Piece
from callsheet.support.text import excerpt

_MOST_CONFUSIONS = 12
_MOST_LINES = 8


def show_routing(page: Page, run: Run) -> None:
    routing = routing_of(run.results)
    if routing.confused:
        _show_matrix(page, routing)
    weak = [(name, tally) for name, tally in routing.answered_rates.items() if tally.passed < tally.judged]
    if len(routing.rates) > 1 and weak:
        page.heading("Weakest tools")
        rows = [  # Each has a failure, so none may round up to 100%.
            [name, f"{tally.passed}/{tally.judged}", f"{min(tally.pass_rate, 99):.0f}%"]
            for name, tally in weak
        ]
        page.table([["tool", "passed", "rate"], *rows[:_MOST_LINES]])
    if advice := recommend(run.results, routing):
        page.heading("Recommendations")
        for each in advice[:_MOST_LINES]:
            page.line((f"  {each.priority:<7}", "red" if each.priority == "HIGH" else "yellow"), each.issue)
            page.line((f"         {each.suggestion}", "cyan"))


def _show_matrix(page: Page, routing: Routing) -> None:
    """Only the tools that were confused. Columns go by the rows' numbers, so that it fits a terminal."""
    cells = list(routing.confused)[:_MOST_CONFUSIONS]
    names = sorted({name for cell in cells for name in cell}, key=lambda name: (name == NO_CALL, name))
    page.heading("Confusion matrix")
    rows: list[list[Piece]] = [
        ["expected \\ called", *(f"({number})" for number in range(1, len(names) + 1))]
    ]
    for number, expected in enumerate(names, 1):
        rows.append([f"({number}) {excerpt(expected, 40)}"])
        for actual in names:
            count = routing.matrix.get((expected, actual), 0)
            rows[-1].append(
                (str(count), "green" if expected == actual else "bold red") if count else ("·", "dim")
            )
    page.table(rows)
    if len(routing.confused) > len(cells):
        page.line((f"  the {len(cells)} most frequent of {len(routing.confused):,} confusions", "dim"))
