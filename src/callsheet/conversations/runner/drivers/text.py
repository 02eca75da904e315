"""Takes a turn as text: sends the words, answers the calls, and goes on until there is a reply."""

import asyncio
from contextlib import aclosing
from time import perf_counter

from msgspec.structs import replace

from callsheet.conversations.runner.drivers.answering import CallAnswerer
from callsheet.conversations.runner.session import TargetSession
from callsheet.conversations.runner.turn_builder import TurnBuilder
from callsheet.model.case import Turn
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Stop
from callsheet.plugins.target import Backoff, Conversation, FirstOutput, Message, ToolResults, Utterance


class TextDriver:
    """Sends `record.sent`, which is the utterance unless speech recognition has changed it."""

    def __init__(self, session: TargetSession, conversation: Conversation) -> None:
        self._session, self._conversation = session, conversation

    async def take(self, turn: Turn, record: TurnBuilder) -> None:
        seconds, answerer = self._session.options.timeout, CallAnswerer(self._session, turn, record)
        try:
            async with asyncio.timeout(seconds) as self._time_limit:
                waiting = await self._send(Utterance(record.sent), record, 0)
                while waiting and answerer.may_answer(waiting):
                    results = ToolResults(await answerer.answer(waiting))
                    waiting = await self._send(results, record, answerer.round)
        except TimeoutError:
            if tool := answerer.running_tool:
                message = f"the tool {tool} did not finish within {seconds:g} s"
                raise OutageError(message, rule="tool-server") from None
            message = f"no answer within {seconds:g} s"
            raise OutageError(message, rule="timeout", hint="allow more with --timeout") from None

    async def _send(self, message: Message, record: TurnBuilder, round_number: int) -> list[Call]:
        """Records one response, and returns its calls that wait for our answer."""
        events, before = record.events, record.seconds
        first, started = len(events), perf_counter()
        async with aclosing(self._conversation.send(message)) as response:
            async for event in response:
                at = round(before + perf_counter() - started, 5)
                if isinstance(event, Backoff):
                    await self._wait_off_the_clock(event.seconds)
                    started = perf_counter()
                elif isinstance(event, FirstOutput):
                    record.first_output = at if record.first_output is None else record.first_output
                else:
                    events.append(replace(event, round=round_number, at=at))
        last = events[-1] if len(events) > first else None
        if not isinstance(last, Stop):
            raise OutageError("the response did not end", rule="cut-stream")
        record.spend("response" if round_number else "routing", last.at - before)
        return [event for event in events[first:] if isinstance(event, Call) and not event.observed]

    async def _wait_off_the_clock(self, seconds: float) -> None:
        self._time_limit.reschedule((self._time_limit.when() or 0) + seconds)
        await asyncio.sleep(seconds)
