"""The results file, with its summary and analysis."""

from pathlib import Path

from callsheet.model.results import Run
from callsheet.runs.analysis.derived_sections import derived_sections
from callsheet.runs.store import results_file


def write_results(path: Path, run: Run) -> None:
    results_file.write_results(path, run, derived_sections(run))
