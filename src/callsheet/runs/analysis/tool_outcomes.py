"""Says how each tool fared in one result, so that a failure counts against the call at fault."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from callsheet.model.case import Case, Expectation
from callsheet.model.events import Call, ToolResult
from callsheet.model.findings import Finding, Outcome
from callsheet.model.results import Result
from callsheet.model.rules import NO_CALL
from callsheet.model.transcript import TurnRecord


class ToolOutcomes(NamedTuple):
    expected: dict[str, Outcome]  # Each tool that the case expects, unless its turn was never reached.
    unwanted: Sequence[str] = ()  # Other tools, whose calls are at fault.

    @property
    def every(self) -> dict[str, Outcome]:
        return self.expected | dict.fromkeys(self.unwanted, "fail")


def tool_outcomes(result: Result) -> ToolOutcomes:
    """A fault that names no call, such as a wrong reply, counts against the tools of its turn."""
    if not (detail := result.conversation):
        return ToolOutcomes({})
    case, attempt = detail.shown_case, detail.shown
    records = attempt.transcript.turns if attempt else ()
    if result.outcome in ("error", "skip"):
        return ToolOutcomes(dict.fromkeys(_named_in(case), result.outcome))
    if case.goal:  # Its checks span the conversation.
        by_turn = [_tools_of(case.goal, records)] * len(records)
    else:
        by_turn = [_tools_of(turn.expect, [each]) for turn, each in zip(case.turns, records, strict=False)]
    outcomes: dict[str, Outcome] = {tool: "pass" for tools in by_turn for tool in tools}
    if result.outcome == "pass":
        return ToolOutcomes(outcomes)
    at_fault: list[str] = []
    for fault in result.findings:
        if fault.severity == "error" and not fault.undecided:
            if fault.turn is None or fault.turn >= len(by_turn):
                at_fault += outcomes
            else:
                at_fault += list(_blamed_by(fault, records[fault.turn])) or by_turn[fault.turn]
    expected = _named_in(case)
    return ToolOutcomes(
        outcomes | {tool: "fail" for tool in at_fault if tool in expected},
        [tool for tool in dict.fromkeys(at_fault) if tool not in expected],
    )


def _named_in(case: Case) -> list[str]:
    return [tool for each in case.expectations() for tool in _named_by(each)]


def _named_by(expectation: Expectation) -> list[str]:
    return [NO_CALL] if expectation.calls == () else [call.tool for call in expectation.calls or ()]


def _tools_of(expectation: Expectation, records: Sequence[TurnRecord]) -> list[str]:
    """Of the tools under `either`, only those that were chosen."""
    tools = _named_by(expectation)
    if expectation.either:
        made = {call.name for record in records for call in record.calls} or {NO_CALL}
        tools += [tool for each in expectation.walk()[1:] for tool in _named_by(each) if tool in made]
    return tools


def _blamed_by(fault: Finding, record: TurnRecord) -> Iterator[str]:
    """The tool that was wanted, and the one whose call or result the reports mark."""
    if fault.tool:
        yield fault.tool
    if fault.rule in ("wrong-tool", "unexpected-call") and fault.expected:
        yield fault.expected
    if fault.event is not None and fault.event < len(record.events):
        event = record.events[fault.event]
        if isinstance(event, Call | ToolResult):
            yield event.name
