"""Gives a run's exit code."""

from callsheet.model.errors import ExitCode
from callsheet.model.results import Run
from callsheet.runs.analysis.forgiveness import RunVerdict, run_verdict

_EXIT_CODES = {
    RunVerdict.INTERRUPTED: ExitCode.INTERRUPTED,
    RunVerdict.NOTHING_RAN: ExitCode.NOTHING_RAN,
    RunVerdict.CRITICAL_FAILURE: ExitCode.FAILED,
    RunVerdict.FAILURES: ExitCode.FAILED,
    RunVerdict.WARNINGS: ExitCode.FAILED,
    RunVerdict.INCOMPLETE: ExitCode.ERRORED,
    RunVerdict.ERRORS: ExitCode.ERRORED,
    RunVerdict.UNWANTED_SKIPS: ExitCode.ERRORED,
    RunVerdict.PASSED: ExitCode.PASSED,
}


def exit_code(run: Run) -> ExitCode:
    """The code that the command line exits with for this run: 0 only if it passed."""
    return _EXIT_CODES[run_verdict(run)]
