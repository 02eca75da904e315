"""Collects the evidence of one turn while it is taken."""

from dataclasses import dataclass, field
from typing import Any

from callsheet.model.case import Case
from callsheet.model.events import Call, Event
from callsheet.model.live import LiveTurn
from callsheet.model.transcript import AudioStats, Clock, Hearing, Outage, TurnRecord, Verdict
from callsheet.plugins.target import ReplyAudio


@dataclass(slots=True)
class TurnBuilder:
    """A `TurnRecord` in the making. A turn that is cut short keeps what was gathered until then."""

    case: Case  # As played so far, with this turn.
    clock: Clock
    earlier: tuple[TurnRecord, ...]
    sent: str
    new_conversation: bool = False
    events: list[Event] = field(default_factory=list)
    stages: dict[str, float] = field(default_factory=dict)
    first_output: float | None = None
    outage: Outage | None = None
    hearing: Hearing | None = None
    reply_audio: AudioStats | None = None
    state_before: dict[str, Any] | None = None
    state_after: dict[str, Any] | None = None
    verdicts: tuple[Verdict, ...] = ()
    reply_heard: Hearing | None = None
    live: LiveTurn | None = None
    held_up: float = 0.0
    reply_is_transcript: bool = False
    reply_pieces: list[tuple[float, ReplyAudio]] | None = None  # With when each came. Never stored.

    @property
    def index(self) -> int:
        return len(self.earlier)

    @property
    def calls(self) -> list[Call]:
        return [event for event in self.events if isinstance(event, Call)]

    @property
    def seconds(self) -> float:
        """The time that counts against the assistant so far."""
        return round(sum(self.stages.values()), 5)

    def spend(self, stage: str, seconds: float) -> None:
        self.stages[stage] = round(self.stages.get(stage, 0) + seconds, 5)

    def build(self) -> TurnRecord:
        return TurnRecord(
            sent=self.sent,
            new_conversation=self.new_conversation,
            events=tuple(self.events),
            seconds=self.seconds,
            stages=self.stages,
            first_output=self.first_output,
            outage=self.outage,
            hearing=self.hearing,
            reply_audio=self.reply_audio,
            state_before=self.state_before,
            state_after=self.state_after,
            verdicts=self.verdicts,
            reply_heard=self.reply_heard,
            live=self.live,
            held_up=self.held_up,
            reply_is_transcript=self.reply_is_transcript,
        )
