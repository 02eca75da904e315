"""Records the events of one turn of a live call, and answers its tool calls as each response ends."""

import re

from msgspec.structs import replace

from callsheet.conversations.runner.drivers.answering import CallAnswerer
from callsheet.conversations.runner.session import TargetSession
from callsheet.conversations.runner.turn_builder import TurnBuilder
from callsheet.conversations.voice.caller.line import Line
from callsheet.model.case import Turn
from callsheet.model.events import Call, Event, Stop
from callsheet.plugins.target import ToolResults

# Not `transfer_*`, which as often hands the same call to another agent.
_HANGS_UP = re.compile(r"end_?(?:call|conversation)|hang_?up(?:_?call)?", re.IGNORECASE)


class LiveRounds:
    """It outlasts its turn, as an interrupted response ends in the next. `start` is on the call's clock."""

    def __init__(
        self, session: TargetSession, turn: Turn, record: TurnBuilder, line: Line, start: float
    ) -> None:
        self._events, self._line, self._start = record.events, line, start
        self.answerer = CallAnswerer(session, turn, record)
        self._unanswered: list[Call] = []
        self.answered_at = 0.0
        self.asked_to_hang_up = False
        self.stuck_at: float | None = None  # When the words beside a call that we will not answer end.

    async def add(self, event: Event, moment: float) -> None:
        stamped = replace(event, round=self.answerer.round, at=round(moment - self._start, 3))
        self._events.append(stamped)
        if isinstance(stamped, Call) and not stamped.observed:
            self._unanswered.append(stamped)
        if isinstance(event, Stop) and (waiting := self._unanswered):
            self._unanswered = []
            if self.stuck_at is None and await self.answerer.decide_to_answer(waiting):
                await self._answer(waiting)
            else:
                self.stuck_at = max(self._line.loudspeaker.end, self._line.now)

    async def _answer(self, waiting: list[Call]) -> None:
        first = len(self._events)
        results = await self.answerer.answer(waiting)
        self.answered_at = self._line.now
        at = round(self.answered_at - self._start, 3)
        self._events[first:] = [replace(each, at=at) for each in self._events[first:]]
        self.asked_to_hang_up |= any(
            each.error is None and _HANGS_UP.fullmatch(each.name) for each in results
        )
        await self._line.call.send(ToolResults(results))
