"""Answers an assistant's tool calls, for every driver: from the suite's script, or by running the tool."""

from collections.abc import Sequence
from time import perf_counter

from msgspec.structs import replace

from callsheet.conversations.checks.always import is_not_offered
from callsheet.conversations.checks.pairing import scripted_result
from callsheet.conversations.checks.rounds import round_limit
from callsheet.conversations.checks.rules import check_call_rules
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.conversations.runner.session import TargetSession
from callsheet.conversations.runner.turn_builder import TurnBuilder
from callsheet.model.case import Turn
from callsheet.model.events import Call, ToolResult
from callsheet.model.transcript import Transcript
from callsheet.plugins.toolbox import ToolError


class CallAnswerer:
    """Answers the calls of one turn, round by round, and adds each result to the turn's record."""

    def __init__(self, session: TargetSession, turn: Turn, record: TurnBuilder) -> None:
        self._session, self._turn, self._record = session, turn, record
        self.round = 0
        self.running_tool: str | None = None  # So that a time-out can name it.

    def may_answer(self, calls: Sequence[Call]) -> bool:
        """A call that has already failed the turn is never run: it might do harm."""
        record, case, expectation = self._record, self._record.case, self._turn.expect
        if case.until == "first_response" or self.round >= round_limit(case, expectation):
            return False
        offered_tools = self._session.target.capabilities.takes_tools
        if any(call.args is None or (offered_tools and is_not_offered(call, case)) for call in calls):
            return False
        if not case.has_call_rules(expectation):
            return True
        so_far = Transcript("", record.clock, (*record.earlier, record.build()))
        return not any(check_call_rules(TurnContext.of(case, so_far, record.index)))

    async def answer(self, waiting: Sequence[Call]) -> tuple[ToolResult, ...]:
        """The results of one round. `waiting` holds calls that are in the record already."""
        record, results = self._record, []
        calls = record.calls
        for index, call in enumerate(calls):
            if any(call is each for each in waiting):
                result = scripted_result(self._turn.expect, calls, index, record.case, record.clock)
                result = result or await self._execute(call)
                results.append(replace(result, round=self.round, at=record.seconds))
                record.events.append(results[-1])
        self.round += 1
        return tuple(results)

    async def _execute(self, call: Call) -> ToolResult:
        toolbox = self._session.toolboxes.get(self._record.case.suite)
        if toolbox is None:
            return ToolResult(call.id, call.name, {"success": True}, source="default")
        self.running_tool, started = call.name, perf_counter()
        try:
            output = await toolbox.call(call.name, call.args or {})
            result = ToolResult(call.id, call.name, output, source="executed")
        except ToolError as error:
            result = ToolResult(call.id, call.name, error=str(error), source="executed")
        self.running_tool = None
        self._record.spend("execution", perf_counter() - started)
        return result
