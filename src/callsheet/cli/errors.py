"""Errors and crashes, on standard error."""

import traceback

from callsheet.model.errors import CallsheetError
from callsheet.runs.reports.error_text import error_as_text
from callsheet.support.terminal import warn


def show_error(error: CallsheetError) -> None:
    warn(error_as_text(error))


def show_crash(error: Exception) -> None:
    warn("".join(traceback.format_exception(error)) + "callsheet crashed. This is our bug; please report it.")
