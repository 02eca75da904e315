"""The reports on a run, and the list of those that a command can write to a file."""

from typing import Protocol

from callsheet.model.results import Run
from callsheet.plugins.registry import Registry
from callsheet.runs.analysis.summary import Summary

# Each name is a module of this package, and a flag on every command that records or reports a run.
# The flag's help stands here, so that a report's own imports are paid for only when it is asked for.
REPORT_FLAGS = {
    "junit": "Write JUnit XML here.",
    "html": "Write a one-file HTML report here.",
    "markdown": "Write a Markdown summary here.",
}


class Report(Protocol):
    """What a report's module must have."""

    def render(self, run: Run, summary: Summary) -> str:
        """The whole text of the file. `Outputs` writes it."""


REPORTS: Registry[Report] = Registry(
    "report", {name: f"{__name__}.{name}" for name in REPORT_FLAGS}, requires=("render",)
)
