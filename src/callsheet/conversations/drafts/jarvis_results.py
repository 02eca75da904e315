"""Reads the results file of Jarvis's command-parsing script, for `callsheet import`.

Each test becomes a case that expects what the script expected, whatever the assistant answered.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Struct

from callsheet.conversations.drafts.draft import Drafted
from callsheet.conversations.drafts.draft_keys import holds_fixed_date
from callsheet.conversations.drafts.jarvis_dates import date_matcher, likeliest_zone
from callsheet.conversations.drafts.json_records import start_of
from callsheet.conversations.drafts.reader import LeftOut
from callsheet.conversations.matchers import matches
from callsheet.conversations.matchers.errors import MatcherError
from callsheet.conversations.matchers.similarity import has_content
from callsheet.conversations.targets.wire.jarvis import list_in
from callsheet.model.case import Matcher
from callsheet.model.errors import Location, UsageError
from callsheet.model.transcript import Clock
from callsheet.support.documents.json_reader import JsonDocument
from callsheet.support.documents.source import MAX_SUITE_BYTES, Source
from callsheet.support.files import read_text
from callsheet.support.text import shown

_ITS_KEYS = re.compile(r'\s*\{.*"(?:test_run_timestamp|test_results|failed_test_details)"\s*:', re.DOTALL)
_DATES = "resolved_datetimes"
_SAME_ACTIONS = (["open", "open_cover"], ["close", "close_cover"])


class _Command(Struct):
    command: str | None
    parameters: dict[str, Any] | None = None


class _Answer(Struct):
    command: Any = None
    parameters: Any = None

    @property
    def args(self) -> dict[str, Any]:
        """As the `jarvis` target would read them."""
        given = self.parameters if isinstance(self.parameters, dict) else {}
        return {name: value if (items := list_in(value)) is None else items for name, value in given.items()}


class _Test(Struct):
    test_number: int
    voice_command: str
    expected: _Command
    passed: bool
    actual: _Answer | None = None
    description: str | None = None
    failure_reason: str | None = None
    pre_routed: bool | None = None


class _Summary(Struct):
    test_run_timestamp: datetime


class _Numbered(Struct):
    test_number: int | None = None


class _File(Struct):
    summary: _Summary
    test_results: list[Any]
    failed_test_details: list[_Numbered] = []


def read(path: Path) -> list[Drafted | LeftOut] | None:
    if not _ITS_KEYS.match(start_of(path)):
        return None
    source, where = Source(path), Location(str(path))
    document = JsonDocument(read_text(path, limit=MAX_SUITE_BYTES), source).whole()
    if "format_version" in document or "test_results" not in document:
        return None
    try:
        file = msgspec.convert(document, _File)
    except msgspec.ValidationError as error:
        message = f"this is not a whole results file of Jarvis's command-parsing script: {error}"
        raise UsageError(message, where=where) from error
    tests, left_out = [], []
    for index, entry in enumerate(file.test_results):
        try:
            tests.append(msgspec.convert(entry, _Test, strict=False))
        except msgspec.ValidationError as error:
            place = source.locate(document["test_results"], index)
            left_out.append(LeftOut(f"the test is not whole: {error}", place))
    numbers = [each.get("test_number") for each in file.test_results if isinstance(each, dict)]
    left_out += [
        LeftOut("the script stopped in the test, and did not save what it expected", where)
        for each in file.failed_test_details
        if each.test_number not in numbers
    ]
    zone = likeliest_zone(_dates_in(tests))
    clock = Clock(file.summary.test_run_timestamp.replace(tzinfo=ZoneInfo(zone)), zone)
    return [*(_draft(each, clock) for each in tests), *left_out]


def _dates_in(tests: list[_Test]) -> Iterator[Any]:
    for test in tests:
        yield (test.expected.parameters or {}).get(_DATES)
        yield test.actual and test.actual.args.get(_DATES)


def _draft(test: _Test, clock: Clock) -> Drafted:
    args = {
        name: _matcher(name, value, test.voice_command, clock)
        for name, value in (test.expected.parameters or {}).items()
    }
    keys = {
        "id": f"test-{test.test_number}",
        **({"description": test.description} if test.description else {}),
        "utterance": test.voice_command,
        "tool": test.expected.command,
        **({"args": args} if args else {}),
    }
    return Drafted(keys, list(_remarks(test, args, clock)), {"timezone": clock.timezone}, is_from_test=True)


def _matcher(name: str, value: Any, said: str, clock: Clock) -> Matcher:
    if name == _DATES and (matcher := date_matcher(value, said, clock)):
        return matcher
    if isinstance(value, str) and has_content(value) and name in ("query", "team_name"):
        return {"similar" if name == "query" else "contains": value}
    if name == "action" and (same := next((each for each in _SAME_ACTIONS if value in each), None)):
        return {"in": list(same)}
    items = value if isinstance(value, list) else [value]
    return {"equals": value} if any(isinstance(each, dict | list) for each in items) else value


def _remarks(test: _Test, args: dict[str, Matcher], clock: Clock) -> Iterator[str]:
    answer = test.actual or _Answer()
    if test.pre_routed:
        yield "The node settled this itself. Callsheet sends it to the command center."
    if not test.passed:
        yield f"It failed in the script: {test.failure_reason or 'no reason was saved'}"
    if (answer.command == test.expected.command and _holds(args, answer.args, clock)) != test.passed:
        gave = f"{answer.command} {shown(answer.args)}" if answer.command else "no call"
        verdicts = "passed, and fails" if test.passed else "failed, and passes"
        yield f"The script's rules differ. Its answer {verdicts} here: {gave}"
    if holds_fixed_date(args.get(_DATES)):
        yield f"No key names this day, so `{_DATES}` is fixed."
    elif re.search(r"\bin_\d", str(args.get(_DATES))):
        yield f"This counts days from {clock.now.date()}. If the words name a fixed day, write its date."


def _holds(args: dict[str, Matcher], given: dict[str, Any], clock: Clock) -> bool:
    try:
        return all(
            matches(matcher, given[name], clock=clock)
            if name in given
            else isinstance(matcher, dict) and "optional" in matcher
            for name, matcher in args.items()
        )
    except MatcherError:  # Loading the case says what is wrong with it.
        return False
