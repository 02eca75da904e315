"""Keeps a call going: sends a frame every 20 ms, and plays what arrives through a modelled loudspeaker."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from itertools import count
from typing import Any

from callsheet.conversations.voice.audio import FRAME_SECONDS, HEARING_RATE, MAX_SECONDS, decode_pcm
from callsheet.conversations.voice.caller.ear import Ear
from callsheet.conversations.voice.caller.track import SAMPLE_BYTES, Track
from callsheet.model.errors import OutageError
from callsheet.model.events import Event
from callsheet.plugins.live_call import AudioChunk, Cleared, Heard, HungUp, LiveCall, Mark, Unplayed, Working
from callsheet.plugins.target import FirstOutput

MAX_QUEUED_SECONDS = 300
MAX_EVENTS = 20_000
_RATES = range(4000, 96_001)
_IDLE_QUEUE_SECONDS = 0.04  # After a stall, idle frames come in a burst that would keep all later sound late.

Arrival = tuple[float, Event | Heard | FirstOutput]


class Line:
    """Both sides of one call, on one clock that starts when it is answered."""

    def __init__(self, call: LiveCall, detector: Any) -> None:
        self.call, self._detector = call, detector
        self.microphone = Track(call.format.rate)
        self.loudspeaker = Track(HEARING_RATE)  # It takes the rate of the first audio that arrives.
        self.arrivals: deque[Arrival] = deque()
        self.clears: list[float] = []
        self.audio_seconds = 0.0
        self.is_working = False
        self.hung_up: float | None = None
        self._time = asyncio.get_running_loop().time
        self._started = self._time()
        self._lateness = 0.0
        self._ear: Ear | None = None
        self._listened_until = 0.0
        self._marks: deque[tuple[float, Mark]] = deque()
        self._event_count = 0
        self._failure: Exception | None = None

    @property
    def now(self) -> float:
        return self._time() - self._started

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(self._guarded(work)) for work in (self._send_frames, self._receive)]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            self.loudspeaker.drop_from(self.now)
            self.microphone.drop_from(self.now)
            if self._ear:
                self._ear.close()
            await asyncio.wait(tasks)

    def raise_if_broken(self) -> None:
        if self._failure and self.hung_up is None:
            raise self._failure

    def take_lateness(self) -> float:
        """How late the latest frame left, since this was last asked."""
        lateness, self._lateness = self._lateness, 0.0
        return lateness

    def speech(self, since: float) -> list[tuple[float, float]]:
        """The assistant's speech that has been played. The last tenth of a second is not known yet."""
        if self._ear is None:
            return []
        now = self.now
        self._ear.hear(self.loudspeaker.audio(self._listened_until, now))
        self._listened_until = now
        return self._ear.speech(since, self.clears)

    async def _guarded(self, work: Callable[[], Awaitable[None]]) -> None:
        try:
            await work()
        except Exception as error:
            self._failure = self._failure or error

    async def _send_frames(self) -> None:
        """By absolute deadlines, so that a late frame delays no other. Each leaves as its 20 ms end."""
        for number in count(1):
            due = number * FRAME_SECONDS
            await asyncio.sleep(due - self.now)
            if self.hung_up is not None:
                return
            if due > MAX_SECONDS:
                raise OutageError(
                    f"the call is over the limit of {MAX_SECONDS // 60} minutes", rule="too-large"
                )
            self._lateness = max(self._lateness, self.now - due)
            await self.call.send(
                AudioChunk(self.microphone.pcm(due - FRAME_SECONDS, due), self.microphone.rate)
            )
            while self._marks and self._marks[0][0] <= self.now:
                await self.call.send(self._marks.popleft()[1])

    async def _receive(self) -> None:
        async with aclosing(self.call.events()) as events:
            async for event in events:
                if isinstance(event, AudioChunk):
                    self._play(event)
                elif isinstance(event, HungUp):
                    self.hung_up = self.now
                    self.loudspeaker.drop_from(self.hung_up)  # A closed line plays nothing more.
                    return
                else:
                    await self._note(event)
                await asyncio.sleep(0)  # A flood of messages must not hold up our own frames.
        raise OutageError("the connection ended without a hang-up", rule="cut-stream")

    async def _note(self, event: Event | Heard | FirstOutput | Cleared | Mark | Working) -> None:
        now = self.now
        self._event_count += 1
        if self._event_count > MAX_EVENTS:
            raise OutageError(f"the call is over the limit of {MAX_EVENTS:,} events", rule="too-large")
        if isinstance(event, Cleared):
            self.clears.append(now)
            self._marks = deque((now, mark) for _, mark in self._marks)
            await self.call.send(Unplayed(self.loudspeaker.drop_from(now)))
        elif isinstance(event, Mark):
            self._marks.append((self.loudspeaker.end, event))
        elif isinstance(event, Working):
            self.is_working = event.is_working
        else:
            self.arrivals.append((now, event))

    def _play(self, chunk: AudioChunk) -> None:
        now, pcm = self.now, chunk.pcm
        if chunk.rate not in _RATES:
            raise OutageError(f"the assistant's audio claims a sample rate of {chunk.rate} Hz")
        if len(pcm) % SAMPLE_BYTES:
            raise OutageError(f"the assistant sent {len(pcm)} bytes of audio, which is not 16-bit samples")
        if chunk.is_idle and self.loudspeaker.end - now > _IDLE_QUEUE_SECONDS:
            return
        if self._ear is None:
            self.loudspeaker, self._ear = Track(chunk.rate), Ear(self._detector, chunk.rate)
        if chunk.rate != self.loudspeaker.rate:
            pcm = decode_pcm(pcm, chunk.rate, SAMPLE_BYTES, 1).at_rate(self.loudspeaker.rate).pcm()
        seconds = len(chunk.pcm) / SAMPLE_BYTES / chunk.rate
        if self.loudspeaker.end + seconds - now > MAX_QUEUED_SECONDS:
            message = (
                f"the assistant sent over {MAX_QUEUED_SECONDS // 60} minutes of audio ahead of its playing"
            )
            raise OutageError(message, hint="look for a loop in its voice, or a wrong sample rate")
        self.audio_seconds += 0 if chunk.is_idle else seconds
        self.loudspeaker.queue(pcm, now)
