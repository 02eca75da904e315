"""Takes a turn of a live call: speaks at the right moment, answers calls, and waits for the reply to end."""

import asyncio
import dataclasses
import os
from collections.abc import Callable
from dataclasses import dataclass, field

import psutil
from msgspec.structs import replace

from callsheet.conversations.runner.drivers.live_rounds import LiveRounds
from callsheet.conversations.runner.session import TargetSession
from callsheet.conversations.runner.turn_builder import TurnBuilder
from callsheet.conversations.voice.caller.caller import Clip
from callsheet.conversations.voice.caller.line import Line
from callsheet.model.case import Expectation, Turn
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Event, Question, Stop, Text, ToolResult
from callsheet.model.live import HANG_UP_WAIT, LiveTurn, Span
from callsheet.plugins.live_call import Dtmf, Heard, LiveSettings
from callsheet.plugins.target import FirstOutput, Greet
from callsheet.support.time_limit import TimeLimit

PATIENCE = 10.0  # Seconds without any sign of life, after which no answer is coming.
LONG_PATIENCE = 20.0  # The same inside a reply whose text says that there is more.
SILENCE_WAIT = 5.0  # How long `silent: true` listens.
_POLL_SECONDS = 0.1
_LEAD_SECONDS = 0.02  # Speech is placed just ahead of the frame that leaves next.
_KEY_SECONDS = 0.15
_STILL_SOUNDING = 0.2  # The ear is about 0.1 s behind the loudspeaker.
_FASTEST_WORDS_A_SECOND = 6


@dataclass
class LiveEvidence:
    """What one turn has shown so far. `LiveDriver` fills it, and our transcript is added after the call."""

    turn: Turn
    record: TurnBuilder
    line: Line
    start: float
    rounds: LiveRounds
    begins: float | None = None  # None while the caller waits for the line to be quiet.
    clip: Clip | None = None
    caller: list[Span] = field(default_factory=list)
    before: list[Event] = field(default_factory=list)
    heard: list[str] = field(default_factory=list)
    heard_at: float | None = None
    first_output_at: float | None = None
    first_answer_event: float | None = None
    last_event_at: float = 0.0
    audio_before: float = 0.0
    interrupts: bool = False
    ran_out_of_time: bool = False

    def so_far(self) -> LiveTurn:
        line, now = self.line, self.line.now
        spans = [*self.caller, *(Span("assistant", *each) for each in line.speech(self.start))]
        rounded = (Span(each.speaker, round(each.start, 3), round(each.end, 3)) for each in spans)
        return LiveTurn(
            start=round(self.start, 3),
            begins=round(now if self.begins is None else self.begins, 3),
            end=round(now, 3),
            spans=tuple(sorted(rounded, key=lambda span: span.start)),
            clears=tuple(round(each, 3) for each in line.clears if each >= self.start),
            interrupts=self.interrupts,
            first_answer_event=self.first_answer_event and round(self.first_answer_event, 3),
            before=tuple(self.before),
            audio_seconds=round(line.audio_seconds - self.audio_before, 3),
            hung_up=line.hung_up and round(line.hung_up, 3),
            ran_out_of_time=self.ran_out_of_time,
        )


class LiveDriver:
    """Holds one call. `clip_for` gives a turn's speech, which is ready before the turn is taken."""

    def __init__(
        self,
        session: TargetSession,
        settings: LiveSettings,
        line: Line,
        clip_for: Callable[[Turn], Clip | None],
        taken: list[LiveEvidence],
    ) -> None:
        self._session, self._settings, self._line, self._clip_for = session, settings, line, clip_for
        self._taken, self._is_first_turn = taken, True
        self._last_turn_ended = self._last_sound = 0.0
        self._still_responding: LiveEvidence | None = None  # An interrupted turn whose Stop has yet to come.

    async def take(self, turn: Turn, record: TurnBuilder) -> None:
        session, line, start = self._session, self._line, self._last_turn_ended
        rounds, seconds = LiveRounds(session, turn, record, line, start), session.options.timeout
        self._now = evidence = LiveEvidence(turn, record, line, start, rounds, clip=self._clip_for(turn))
        # What the turn scripts is not for a call that is made before the caller speaks.
        unasked = dataclasses.replace(record, events=evidence.before, stages={})
        self._rounds_before = LiveRounds(session, Turn(Expectation()), unasked, line, start)
        self._taken.append(evidence)
        try:
            async with TimeLimit(seconds + (turn.wait or 0)):
                if await self._begin(turn):
                    await self._until(self._is_over)
                    self._hang_up_if_asked()
        except TimeoutError:
            all_rounds = (self._rounds_before, *(each.rounds for each in self._taken))
            if tool := next(filter(None, (each.answerer.running_tool for each in all_rounds)), None):
                message = f"the tool {tool} did not finish within {seconds:g} s"
                raise OutageError(message, rule="tool-server") from None
            evidence.ran_out_of_time = True
        finally:
            self._finish(evidence)

    def _hang_up_if_asked(self) -> None:
        """Where we answer the calls, we stand for the application, which would close the line."""
        if self._now.rounds.asked_to_hang_up and self._line.hung_up is None and not self._next_interruption():
            self._line.hung_up = self._line.now

    def _finish(self, evidence: LiveEvidence) -> None:
        line, live = self._line, evidence.so_far()
        evidence.record.live = replace(
            live,
            has_own_text=self._session.target.capabilities.sends_text,
            lateness=round(line.take_lateness(), 3),
            load=round(psutil.getloadavg()[0] / (os.cpu_count() or 1), 2),
        )
        if line.is_working and self._session.target.capabilities.calls == "answered":
            self._still_responding = self._still_responding or evidence
        self._is_first_turn, self._last_turn_ended = False, live.end
        self._last_sound = max((span.end for span in live.spans), default=live.end)

    async def _begin(self, turn: Turn) -> bool:
        """Waits for the caller's moment, and starts its part. False if that moment never comes."""
        line, evidence = self._line, self._now
        if turn.interrupt is None:
            self._still_responding = None
        if turn.wait is not None:
            evidence.begins, evidence.audio_before = self._last_sound, line.audio_seconds
            if self._is_first_turn and not turn.expect.silent:
                await line.call.send(Greet())
            return True
        if turn.interrupt is None:
            await self._until(self._is_line_free)
        elif not _is_sounding(self._taken[-2].so_far()):
            return False
        if line.hung_up is not None:
            return False
        evidence.interrupts, evidence.audio_before = turn.interrupt is not None, line.audio_seconds
        if clip := evidence.clip:
            at = line.microphone.queue(clip.pcm, line.now + _LEAD_SECONDS)
            evidence.caller = [Span("caller", at + start, at + end) for start, end in clip.spans]
            evidence.begins = evidence.caller[0].start
        else:
            evidence.begins = line.now
            for number, key in enumerate(turn.press or ""):
                await asyncio.sleep(_KEY_SECONDS if number else 0)
                await line.call.send(Dtmf(key))
            evidence.caller = [Span("caller", evidence.begins, line.now)]
        return True

    async def _until(self, is_done: Callable[[LiveTurn], bool]) -> None:
        line = self._line
        while True:
            while line.arrivals:
                await self._take_in(*line.arrivals.popleft())
            line.raise_if_broken()
            if line.hung_up is not None:
                await asyncio.sleep(_STILL_SOUNDING)  # For the ear to reach the last sound.
                return
            if is_done(self._now.so_far()):
                return
            await asyncio.sleep(_POLL_SECONDS)

    async def _take_in(self, moment: float, event: Event | Heard | FirstOutput) -> None:
        evidence = self._now
        evidence.last_event_at = moment
        if isinstance(event, Heard):
            evidence.heard.append(event.text.strip())
            evidence.heard_at = moment
        elif isinstance(event, FirstOutput):
            if self._is_after_the_caller(moment):
                evidence.first_output_at = evidence.first_output_at or moment
        elif evidence.begins is None:
            await self._add(event, moment, self._rounds_before)
        elif owner := self._interrupted_turn_that_owns(event, moment):
            await self._add(event, moment, owner.rounds)
            if isinstance(event, Stop) and not (
                event.reason == "tool_calls" and evidence.turn.expect.keeps_talking
            ):
                self._still_responding = None
        else:
            if isinstance(event, Text | Question | Call) and self._is_after_the_caller(moment):
                evidence.first_answer_event = evidence.first_answer_event or moment
            await self._add(event, moment, evidence.rounds)

    def _is_after_the_caller(self, moment: float) -> bool:
        evidence = self._now
        return evidence.begins is not None and all(moment >= span.end for span in evidence.caller)

    def _interrupted_turn_that_owns(self, event: Event, moment: float) -> LiveEvidence | None:
        """The rest of the old response, and the results of its calls, can come after the caller cuts in."""
        if not self._now.interrupts:
            return None
        if self._still_responding:
            return self._still_responding
        earlier = self._taken[-2]
        if isinstance(event, ToolResult):
            return None if any(call.id == event.call_id for call in self._now.record.calls) else earlier
        is_old_text = isinstance(event, Text) and not (self._now.heard or self._is_after_the_caller(moment))
        return earlier if is_old_text else None

    async def _add(self, event: Event, moment: float, rounds: LiveRounds) -> None:
        await rounds.add(event, moment)
        self._now.last_event_at = max(moment, rounds.answered_at)

    def _is_line_free(self, live: LiveTurn) -> bool:
        """Whether a greeting, or anything else that nobody asked for, has had its chance and is over."""
        evidence = self._now
        if live.greeting:
            return self._has_ended(live, live.greeting, evidence.before)
        if self._line.is_working or _words_in(evidence.before):
            return live.end - evidence.last_event_at > PATIENCE
        return not self._is_first_turn or live.end >= self._settings.greeting_wait

    def _is_over(self, live: LiveTurn) -> bool:
        evidence = self._now
        turn, expect = evidence.turn, evidence.turn.expect
        if evidence.rounds.stuck_at is not None:
            return live.end > evidence.rounds.stuck_at + _STILL_SOUNDING
        if live.end < live.caller_end:
            return False
        speech = live.assistant if expect.keeps_talking else live.answer
        moment = self._next_interruption()
        if (
            speech
            and moment
            and live.end >= max(speech[0].start, live.begins) + moment
            and _is_sounding(live)
        ):
            return True
        if live.assistant:
            quiet_for = live.end - max(live.assistant[-1].end, live.caller_end)
            if expect.hangs_up is not None and quiet_for < HANG_UP_WAIT:
                return False
        if speech:
            return self._has_ended(live, speech, evidence.record.events)
        last_sign = max(live.caller_end, evidence.last_event_at, *(span.end for span in live.assistant))
        if turn.wait is not None:  # A little longer, for the ear and to tell late from never.
            return live.end - live.begins > turn.wait + (_STILL_SOUNDING if expect.silent else 1)
        if self._is_at_work():
            return live.end - last_sign > LONG_PATIENCE
        limit = expect.within or evidence.record.case.within or 0
        return live.end - last_sign > (SILENCE_WAIT if expect.silent else max(PATIENCE, limit + 1))

    def _has_ended(self, live: LiveTurn, speech: list[Span], events: list[Event]) -> bool:
        quiet_for = live.end - max(speech[-1].end, self._now.last_event_at)
        if quiet_for < self._settings.end_silence or self._is_sound_queued():
            return False
        spoken = sum(span.end - span.start for span in speech)
        results = [each.at + live.start for each in events if isinstance(each, ToolResult)]
        is_more_to_come = (
            self._is_at_work()
            or _words_in(events) > spoken * _FASTEST_WORDS_A_SECOND
            or (bool(results) and results[-1] > speech[-1].end)
        )
        return quiet_for > LONG_PATIENCE or not is_more_to_come

    def _is_sound_queued(self) -> bool:
        """An agent may stream silence or a hum between its replies, so a short queue says nothing."""
        return self._line.loudspeaker.end - self._line.now > self._settings.end_silence

    def _is_at_work(self) -> bool:
        events = self._now.record.events
        finished = {each.call_id for each in events if isinstance(each, ToolResult)}
        # A call that it runs itself may never show a result, so the target says `Working` for those.
        ours = {each.id for each in events if isinstance(each, Call) and not each.observed}
        return self._line.is_working or bool(ours - finished)

    def _next_interruption(self) -> float | None:
        record = self._now.record
        return record.case.interruption_of(record.index)


def _is_sounding(live: LiveTurn) -> bool:
    return bool(live.assistant) and live.end - live.assistant[-1].end < _STILL_SOUNDING


def _words_in(events: list[Event]) -> int:
    return sum(len(each.text.split()) for each in events if isinstance(each, Text | Question))
