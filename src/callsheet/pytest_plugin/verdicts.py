"""Results and errors, as pytest's outcomes."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from msgspec.structs import replace

from callsheet.model.errors import CallsheetError, Location
from callsheet.model.findings import Finding
from callsheet.model.results import Result
from callsheet.pytest_plugin import CallsheetWarning
from callsheet.runs.analysis.forgiveness import is_unforgivable, is_unwanted_skip
from callsheet.runs.reports.error_text import error_as_text
from callsheet.runs.reports.terminal.problems import problem_as_text
from callsheet.support.secrets import scrub
from callsheet.support.text import printable, without_colour

# Errors, untested checks and critical failures. Neither `xfail` nor `pytest.raises` can forgive these.
DOUBTS = pytest.StashKey[list[str]]()
_SUMMARIES = pytest.StashKey[dict[str, str]]()  # One line for each failure, by its full text.
_FLAG = re.compile(r"--(?=(?:target|judge|user|timeout|act)\b)")


def watch(item: pytest.Item) -> None:
    item.stash[DOUBTS], item.stash[_SUMMARIES] = [], {}


def settle(item: pytest.Item, result: Result) -> None:
    """Returns only for a pass."""
    if result.outcome == "pass":
        return
    if result.outcome == "skip":
        reason = printable(_with_our_flags(result.skip_reason) or "")
        if is_unwanted_skip(result, allow_skips=item.config.getoption("callsheet_allow_skips")):
            hint = "--callsheet-allow-skips makes this a skip"
            raise _failure(item, f"not tested: {reason}\n  hint: {hint}", is_doubt=True)
        if result.skip_requested:  # A case marked `skip` never gets this far.
            pytest.xfail(reason.removeprefix("expected to fail: "))
        raise pytest.skip.Exception(reason, _use_item_location=True)
    findings = tuple(replace(each, hint=_with_our_flags(each.hint)) for each in result.findings)
    text, blamed = problem_as_text(replace(result, findings=findings)), result.blamed
    if blamed:
        item.user_properties.append(("callsheet_layer", blamed.layer))
        item.stash[_SUMMARIES][text] = printable(f"[{blamed.layer}] {blamed.message}")
    raise _failure(item, text, is_doubt=is_unforgivable(result))


def warn_of(findings: Iterable[Finding], folder: Path) -> None:
    for finding in findings:
        message, file = printable(f"[{finding.layer}] {finding.message}"), finding.file or ""
        try:
            warnings.warn_explicit(message, CallsheetWarning, str(folder / file), finding.line or 0)
        except CallsheetWarning:
            text = f"{Location(file, finding.line)}: warning: {message}"
            raise pytest.fail.Exception(text, pytrace=False) from None


@contextmanager
def errors_as_failures(item: pytest.Item) -> Iterator[None]:
    try:
        yield
    except CallsheetError as error:
        raise _failure(item, error_text(error), is_doubt=True) from None


def error_text(error: CallsheetError) -> str:
    where = error.where and replace(error.where, file=short_path(error.where.file))
    text = error_as_text(CallsheetError(error.message, where=where, hint=_with_our_flags(error.hint)))
    return text.removeprefix("error: ")  # With no place to lead it, pytest's own heading says so.


def short_path(file: str) -> str:
    return os.path.relpath(file) if Path(file).is_relative_to(Path.cwd()) else file


def amend(item: pytest.Item, report: pytest.TestReport, error: BaseException | None) -> None:
    """Fail a test that left a doubt, give a failure its one-line summary, and hide secrets."""
    doubts = item.stash[DOUBTS]
    if doubts and (not report.failed or hasattr(report, "wasxfail")) and _is_final(report):
        report.outcome, report.longrepr = "failed", doubts[0]
        vars(report).pop("wasxfail", None)
    if report.failed:
        doubts.clear()
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash and isinstance(error, pytest.fail.Exception) and not error.pytrace:
        text = error.msg or ""
        crash.message = item.stash[_SUMMARIES].get(text, text)
        crash.path, crash.lineno = str(item.path), (item.location[1] or 0) + 1
    if report.failed:  # A plain assert may quote a reply. The colours in its diff are pytest's own.
        text = without_colour(report.longreprtext)
        if printable(text) != text:
            report.longrepr = printable(text)
    report.sections = [(title, scrub(content)) for title, content in report.sections]


def _is_final(report: pytest.TestReport) -> bool:
    """A turn that a fixture has begun may yet be awaited by the test."""
    return report.when != "setup" or not report.passed


def _failure(item: pytest.Item, text: str, *, is_doubt: bool) -> BaseException:
    if is_doubt:
        item.stash[DOUBTS].append(text)
    return pytest.fail.Exception(text, pytrace=False)


def _with_our_flags(advice: str | None) -> str | None:
    return advice and _FLAG.sub("--callsheet-", advice)
