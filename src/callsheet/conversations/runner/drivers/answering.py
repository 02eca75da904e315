"""Answers an assistant's tool calls, for every driver: from the suite's script, or by running the tool."""

import asyncio
from collections.abc import Sequence

from msgspec.structs import replace

from callsheet.conversations.checks.always import is_not_offered
from callsheet.conversations.checks.pairing import script_of
from callsheet.conversations.checks.rounds import round_limit
from callsheet.conversations.checks.rules import check_call_rules
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.conversations.runner.checking import decide
from callsheet.conversations.runner.session import TargetSession
from callsheet.conversations.runner.turn_builder import TurnBuilder
from callsheet.model.case import Turn
from callsheet.model.events import Call, ToolResult
from callsheet.model.transcript import Transcript
from callsheet.plugins.toolbox import ToolError
from callsheet.support.time_limit import now_on_the_clock


class CallAnswerer:
    """Answers the calls of one turn, round by round, and adds each result to the turn's record."""

    def __init__(self, session: TargetSession, turn: Turn, record: TurnBuilder) -> None:
        self._session, self._turn, self._record = session, turn, record
        self.round = 0
        # So that a time-out can be blamed on the tool that took the time.
        self.running_tool: str | None = None
        self.tool_seconds: dict[str, float] = {}

    async def decide_to_answer(self, calls: Sequence[Call]) -> bool:
        """`may_answer`, off the loop if a rule's pattern is slow."""
        if self._record.case.until == "first_response":
            return False
        return await decide(lambda: self.may_answer(calls), calls)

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
        calls, waiting_ids = record.calls, set(map(id, waiting))
        script = await decide(
            lambda: script_of(record.case, self._turn, record.earlier, calls, record.clock), calls
        )
        for call, scripted in zip(calls, script, strict=True):
            if id(call) in waiting_ids:
                result = scripted or await self._execute(call)
                results.append(replace(result, round=self.round, at=record.seconds))
                record.events.append(results[-1])
        self.round += 1
        return tuple(results)

    async def _execute(self, call: Call) -> ToolResult:
        toolbox = self._session.toolboxes.get(self._record.case.suite)
        if toolbox is None:
            return ToolResult(call.id, call.name, {"success": True}, source="default")
        loop = asyncio.get_running_loop()
        self.running_tool, started, since = call.name, now_on_the_clock(), loop.time()
        try:
            output = await toolbox.call(call.name, call.args or {})
            result = ToolResult(call.id, call.name, output, source="executed")
        except ToolError as error:
            result = ToolResult(call.id, call.name, error=str(error), source="executed")
        finally:
            self.tool_seconds[call.name] = self.tool_seconds.get(call.name, 0) + loop.time() - since
        self.running_tool = None
        self._record.spend("execution", max(now_on_the_clock() - started, 0))
        return result
