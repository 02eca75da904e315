"""`callsheet compare`: says what regressed between two saved runs."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from callsheet.runs.analysis.compare import compare, comparison_exit_code, comparison_verdict
from callsheet.runs.reports.terminal.comparison import show_comparison
from callsheet.runs.store.results_file import read_results
from callsheet.support.flags import command_app

app = command_app("compare", "Say what regressed between two runs, and whether it is beyond noise.")


@app.default
def compare_runs(
    old: Annotated[Path, Parameter(help="The earlier results file.")],
    new: Annotated[Path, Parameter(help="The later one.")],
    /,
    *,
    significant: Annotated[bool, Parameter(help="Forgive regressions that are within noise.")] = False,
) -> int:
    before, after = read_results(old), read_results(new)
    comparison = compare(before, after)
    show_comparison(before, after, comparison, comparison_verdict(comparison, significant=significant))
    return comparison_exit_code(comparison, significant=significant)
