"""The input of every check: one recorded turn, with its case and conversation."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from callsheet.conversations.matchers import matches
from callsheet.model.case import Case, Matcher
from callsheet.model.events import Call, Question, Text
from callsheet.model.transcript import Clock, Transcript, TurnRecord, current_conversation


class TurnContext(Struct, frozen=True):
    """One recorded turn, with the case and the conversation around it."""

    case: Case
    transcript: Transcript
    index: int
    record: TurnRecord
    calls: list[Call]
    reply: str
    said: str  # The reply, and the words beside calls.
    positions: dict[int, int]  # Of each event, by its identity.

    @classmethod
    def of(cls, case: Case, transcript: Transcript, index: int) -> "TurnContext":
        record = transcript.turns[index]
        positions = {id(event): position for position, event in enumerate(record.events)}
        return cls(case, transcript, index, record, record.calls, record.reply, record.said, positions)

    @property
    def earlier(self) -> Sequence[TurnRecord]:
        """The turns before this one, since the conversation last started anew."""
        return current_conversation(self.transcript.turns[: self.index + 1])[:-1]

    @property
    def clock(self) -> Clock:
        return self.transcript.clock

    @property
    def calls_are_hidden(self) -> bool:
        return self.transcript.calls == "hidden" or self.record.hides_calls

    @property
    def reply_position(self) -> int | None:
        words = self.record.reply_events
        return self.position(words[-1]) if words else None

    @property
    def said_position(self) -> int | None:
        events = enumerate(self.record.events)
        return next((position for position, each in events if isinstance(each, Text | Question)), None)

    def position(self, event: object) -> int:
        return self.positions[id(event)]

    def at(self, call: Call) -> dict[str, Any]:
        """The fields of a finding that blames `call`."""
        return {"event": self.position(call), "tool": call.name}

    def words_match(self, matcher: Matcher, text: str, *, said: str | None = None) -> bool:
        """Whether the assistant's `text` meets `matcher`. A `not` reads `said`, if that is given."""
        return matches(matcher, text, clock=self.clock, in_reply=True, language=self.case.language, said=said)
