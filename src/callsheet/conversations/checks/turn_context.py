"""The input of every check: one recorded turn, with its case and conversation."""

from msgspec import Struct

from callsheet.model.case import Case
from callsheet.model.events import Call
from callsheet.model.transcript import Clock, Transcript, TurnRecord


class TurnContext(Struct, frozen=True):
    """One recorded turn, with the case and the conversation around it."""

    case: Case
    transcript: Transcript
    index: int
    record: TurnRecord
    calls: list[Call]
    reply: str

    @classmethod
    def of(cls, case: Case, transcript: Transcript, index: int) -> "TurnContext":
        record = transcript.turns[index]
        return cls(case, transcript, index, record, record.calls, record.reply)

    @property
    def clock(self) -> Clock:
        return self.transcript.clock

    @property
    def calls_are_hidden(self) -> bool:
        stop = self.record.stop
        return self.transcript.calls == "hidden" or (stop is not None and stop.calls_hidden)

    @property
    def reply_position(self) -> int | None:
        words = self.record.reply_events
        return self.position(words[-1]) if words else None

    def position(self, event: object) -> int:
        return next(index for index, each in enumerate(self.record.events) if each is event)
