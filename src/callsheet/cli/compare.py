"""`callsheet compare`: says what regressed between two saved runs."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from callsheet.model.errors import UsageError
from callsheet.runs.analysis.compare import compare, comparison_verdict, exit_code_of
from callsheet.runs.claimed_outputs import claim_outputs
from callsheet.runs.input_files import sources_of
from callsheet.runs.outputs import Outputs
from callsheet.runs.reports.comparison_text import gaps_in_words
from callsheet.runs.reports.terminal.comparison import show_comparison
from callsheet.runs.store.results_file import read_results
from callsheet.support.files import write_text
from callsheet.support.flags import command_app
from callsheet.support.terminal import say

app = command_app("compare", "Say what regressed between two runs, and whether it is beyond noise.")


@app.default
def compare_runs(
    old: Annotated[Path, Parameter(help="The earlier results file.")],
    new: Annotated[Path, Parameter(help="The later one.")],
    /,
    *,
    significant: Annotated[bool, Parameter(help="Forgive regressions that are within noise.")] = False,
    html: Annotated[Path | None, Parameter(help="Write a one-file HTML comparison here.")] = None,
) -> int:
    outputs = Outputs(reports={"html": html} if html else {})
    try:
        before, after = read_results(old), read_results(new)
    except UsageError:
        claim_outputs(outputs, [old, new])  # An earlier page must not stand in for this one.
        raise
    comparison = compare(before, after)
    verdict = comparison_verdict(comparison, significant=significant)
    if html:
        from callsheet.runs.reports.html.comparison import render_comparison

        outputs.check([old, new, *sources_of(before), *sources_of(after)])
        write_text(html, render_comparison(before, after, comparison, verdict))
    if gaps := gaps_in_words(before, after, comparison):
        say(f"{gaps}\n")
    show_comparison(before, after, comparison, verdict)
    return exit_code_of(verdict)
