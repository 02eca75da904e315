"""One turn's exchange: send the words, answer the calls, and go on until there is a reply."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from time import perf_counter

from msgspec.structs import replace

from callsheet.conversations.checks.always import MAX_ROUNDS, is_not_offered
from callsheet.conversations.checks.pairing import scripted_result
from callsheet.conversations.runner.session import TargetSession
from callsheet.model.case import Case, Expectation
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Event, Stop, ToolResult
from callsheet.model.transcript import Clock
from callsheet.plugins.target import Backoff, Conversation, Message, ToolResults, Utterance
from callsheet.plugins.toolbox import ToolError


class ToolLoop:
    """`events` and `stages` hold what was gathered, also when `run` raises."""

    def __init__(
        self,
        session: TargetSession,
        conversation: Conversation,
        case: Case,
        expectation: Expectation,
        clock: Clock,
    ) -> None:
        self._session, self._conversation = session, conversation
        self._case, self._expectation, self._clock = case, expectation, clock
        self.events: list[Event] = []
        self.stages: dict[str, float] = {}
        self._round = 0
        self._running_tool: str | None = None

    async def run(self, words: str) -> None:
        seconds = self._session.options.timeout
        try:
            async with asyncio.timeout(seconds) as self._time_limit:
                waiting = await self._send(Utterance(words), "routing")
                while waiting and self._may_answer(waiting):
                    results = await self._answer(waiting)
                    self._round += 1
                    waiting = await self._send(results, "response")
        except TimeoutError:
            if self._running_tool:
                raise OutageError(
                    f"the tool {self._running_tool} did not finish within {seconds:g} s", rule="tool-server"
                ) from None
            raise OutageError(
                f"no answer within {seconds:g} s", rule="timeout", hint="allow more with --timeout"
            ) from None

    async def _send(self, message: Message, stage: str) -> list[Call]:
        """Returns the calls that wait for our answer."""
        first, started = len(self.events), perf_counter()
        before = sum(self.stages.values())
        async with aclosing(self._conversation.send(message)) as response:
            async for event in response:
                if isinstance(event, Backoff):
                    await self._wait_off_the_clock(event.seconds)
                    started = perf_counter()
                else:
                    at = round(before + perf_counter() - started, 5)
                    self.events.append(replace(event, round=self._round, at=at))
        last = self.events[-1] if len(self.events) > first else None
        if not isinstance(last, Stop):
            raise OutageError("the response did not end", rule="cut-stream")
        self._spend(stage, last.at - before)
        return [event for event in self.events[first:] if isinstance(event, Call) and not event.observed]

    async def _wait_off_the_clock(self, seconds: float) -> None:
        self._time_limit.reschedule((self._time_limit.when() or 0) + seconds)
        await asyncio.sleep(seconds)

    def _may_answer(self, calls: Sequence[Call]) -> bool:
        """A call that has already failed the turn is never run: it might do harm."""
        if self._case.until == "first_response" or self._round >= MAX_ROUNDS:
            return False
        offered_tools = self._session.target.capabilities.takes_tools
        return not any(
            call.args is None
            or call.name in self._expectation.never
            or (offered_tools and is_not_offered(call, self._case))
            for call in calls
        )

    async def _answer(self, waiting: Sequence[Call]) -> ToolResults:
        calls = [event for event in self.events if isinstance(event, Call)]
        results = []
        for index, call in enumerate(calls):
            if any(call is each for each in waiting):
                result = scripted_result(self._expectation, calls, index, self._case, self._clock)
                result = result or await self._execute(call)
                results.append(replace(result, round=self._round, at=round(sum(self.stages.values()), 5)))
                self.events.append(results[-1])
        return ToolResults(tuple(results))

    async def _execute(self, call: Call) -> ToolResult:
        toolbox = self._session.toolboxes.get(self._case.suite)
        if toolbox is None:
            return ToolResult(call.id, call.name, {"success": True}, source="default")
        self._running_tool, started = call.name, perf_counter()
        try:
            result = ToolResult(
                call.id, call.name, await toolbox.call(call.name, call.args or {}), source="executed"
            )
        except ToolError as error:
            result = ToolResult(call.id, call.name, error=str(error), source="executed")
        self._running_tool = None
        self._spend("execution", perf_counter() - started)
        return result

    def _spend(self, stage: str, seconds: float) -> None:
        self.stages[stage] = round(self.stages.get(stage, 0) + seconds, 5)
