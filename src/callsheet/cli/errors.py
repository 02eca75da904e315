"""Errors and crashes, on standard error."""

import os
import traceback
from typing import TextIO

from callsheet.model.errors import CallsheetError, ExitCode, Location
from callsheet.runs.reports.error_text import error_as_text
from callsheet.support.terminal import stream, warn


def show_error(error: CallsheetError) -> None:
    _show(error_as_text(error))


def show_crash(error: Exception) -> None:
    _show(
        "".join(traceback.format_exception(error)) + "callsheet crashed. This is our bug; please report it."
    )


def end_after_write_failure(error: OSError) -> int:
    """Say what could not be written, and give the exit code. A reader may leave, as `head` does."""
    for each in (stream(), stream(stderr=True)):
        _flush_or_drop(each)
    if not isinstance(error, BrokenPipeError):
        where = Location(str(error.filename)) if error.filename else None
        show_error(CallsheetError(f"cannot write: {error.strerror}", where=where))
    return int(ExitCode.ERRORED)


def _show(text: str) -> None:
    try:
        warn(text)
    except OSError:  # The exit code is all that is left to tell it with.
        _flush_or_drop(stream(stderr=True))


def _flush_or_drop(file: TextIO) -> None:
    """Python would fail again when it flushes on the way out, and change the exit code."""
    try:
        file.flush()
    except OSError:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), file.fileno())
