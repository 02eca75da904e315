"""Prints the selected cases, for `callsheet run -l`."""

from collections.abc import Sequence

from callsheet.model.case import Case
from callsheet.runs.reports.terminal.page import Page
from callsheet.support.text import counted, excerpt


def show_cases(chosen: Sequence[tuple[int, Case]]) -> None:
    page, suite = Page(), None
    width = len(str(chosen[-1][0])) if chosen else 0
    for number, case in chosen:
        if case.suite != suite:
            page.heading(suite := case.suite)
        tools = ", ".join(dict.fromkeys(call.tool for call in case.expected_calls()))
        first = case.turns[0]
        more = f" (+{counted(len(case.turns) - 1, 'turn')})" if len(case.turns) > 1 else ""
        page.line(
            f"  {number:>{width}}  ",
            (case.id, "bold"),
            f'  "{excerpt(first.utterance or first.audio or "", 80)}"{more}',
            (f"  → {tools}" if tools else "", "cyan"),
            (f"  [{case.category}]" if case.category else "", "dim"),
        )
    page.heading(counted(len(chosen), "case"))
    page.print()
