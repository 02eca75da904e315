"""The parts of the results file that are derived from its entries."""

from typing import Any

from callsheet.analysis.tally import Spread, Tally
from callsheet.model.results import Run


def derived_sections(run: Run) -> dict[str, Any]:
    tally = Tally.of(run.results)
    summary: dict[str, Any] = {
        "total_tests": tally.total,
        "passed": tally.passed,
        "failed": tally.failed,
        "errors": tally.errors,
        "skipped": tally.skipped,
        "success_rate": round(tally.pass_rate, 2),
        "test_run_timestamp": f"{run.provenance.started.astimezone():%Y-%m-%d %H:%M:%S}",
    }
    if times := Spread.of(result.seconds for result in run.results if result.seconds is not None):
        summary |= {"avg_response_time": times.mean}
    return {"summary": summary}
