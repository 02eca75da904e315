"""Takes a turn as text: sends the words, answers the calls, and goes on until there is a reply."""

import asyncio
from contextlib import aclosing

from msgspec.structs import replace

from callsheet.conversations.runner.drivers.answering import CallAnswerer
from callsheet.conversations.runner.session import TargetSession
from callsheet.conversations.runner.turn_builder import TurnBuilder
from callsheet.model.case import Turn
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Stop
from callsheet.plugins.target import (
    Backoff,
    Conversation,
    FirstOutput,
    Greet,
    Message,
    ReplyAudio,
    ToolResults,
    Utterance,
)
from callsheet.support.time_limit import TimeLimit


class TextDriver:
    """Sends `record.sent`, which is the utterance unless speech recognition has changed it."""

    def __init__(self, session: TargetSession, conversation: Conversation) -> None:
        self._session, self._conversation = session, conversation

    async def take(self, turn: Turn, record: TurnBuilder) -> None:
        seconds, answerer = self._session.options.timeout, CallAnswerer(self._session, turn, record)
        self._time_limit = TimeLimit(seconds)
        try:
            async with self._time_limit:
                opening = Utterance(record.sent) if turn.wait is None else Greet()
                waiting = await self._send(opening, record, 0)
                while waiting and await answerer.decide_to_answer(waiting):
                    results = ToolResults(await answerer.answer(waiting))
                    waiting = await self._send(results, record, answerer.round)
        except TimeoutError:
            raise _time_out(seconds, answerer.tool_seconds) from None
        finally:
            record.held_up = round(self._time_limit.held_up, 5)

    async def _send(self, message: Message, record: TurnBuilder, round_number: int) -> list[Call]:
        """Records one response, and returns its calls that wait for our answer."""
        events, before, now = record.events, record.seconds, self._time_limit.now
        first, started = len(events), now()
        async with aclosing(self._conversation.send(message)) as response:
            async for event in response:
                at = round(before + max(now() - started, 0), 5)
                if isinstance(event, Backoff):
                    await self._wait_off_the_clock(event.seconds)
                    started = now()
                elif isinstance(event, FirstOutput):
                    record.first_output = at if record.first_output is None else record.first_output
                elif isinstance(event, ReplyAudio):
                    record.reply_pieces = record.reply_pieces or []
                    record.reply_pieces.append((at, event))
                else:
                    events.append(replace(event, round=round_number, at=at))
        last = events[-1] if len(events) > first else None
        if not isinstance(last, Stop):
            raise OutageError("the response did not end", rule="cut-stream")
        record.spend("response" if round_number else "routing", last.at - before)
        return [event for event in events[first:] if isinstance(event, Call) and not event.observed]

    async def _wait_off_the_clock(self, seconds: float) -> None:
        self._time_limit.excuse(seconds)
        await asyncio.sleep(seconds)


def _time_out(limit: float, tool_seconds: dict[str, float]) -> OutageError:
    """Blames what took most of the time, which need not be what was running when it ran out."""
    hint = "allow more with --timeout"
    if sum(tool_seconds.values()) <= limit / 2:
        return OutageError(f"no answer within {limit:g} s", rule="timeout", hint=hint)
    tool = max(tool_seconds, key=tool_seconds.__getitem__)
    message = f"the turn did not finish within {limit:g} s, most of which went to the tool {tool}"
    return OutageError(message, rule="tool-server", hint=hint)
