"""The HTML report: one file that works offline.

The summary and charts are laid out by an escaping template. The cases travel as JSON, and the page's script
builds only those on show, which keeps a run of 10,000 cases quick.
"""

from callsheet.model.results import Run
from callsheet.runs.analysis.summary import Summary
from callsheet.runs.reports.html.page import render_page
from callsheet.runs.reports.html.rows import rows_of_run, side_label
from callsheet.runs.reports.overview import headline_of


def render(run: Run, summary: Summary) -> str:
    return render_page(
        "report.html",
        run,
        summary,
        rows_of_run(run, summary),
        headline=headline_of(run, summary),
        sides=[(side_label(run, *name), side) for name, side in summary.sides.items()],
    )
