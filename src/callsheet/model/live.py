"""What one turn of a live call sounded like: who spoke when, in seconds since the call was answered."""

from typing import Literal

from msgspec import Struct

from callsheet.model.events import Event

LEVEL_SECONDS = 0.05  # The time that each byte of a waveform stands for.
LONGEST_PAUSE = 0.7  # Between two sentences of one reply. A longer silence means that the speech stopped.
HANG_UP_WAIT = 5.0  # How long after its last sound an assistant may still hang up.
_CLEAR_REACH = 0.3  # Sound that was already on its way still plays for this long after a clear.


class Span(Struct, frozen=True, gc=False, array_like=True):
    """A stretch of speech, as a loudspeaker would play it. Keypad tones count as the caller's speech."""

    speaker: Literal["caller", "assistant"]
    start: float
    end: float


class LiveTurn(Struct, frozen=True, gc=False, omit_defaults=True):
    """The turns of a call follow each other without gaps. An event's `at` counts from its turn's `start`."""

    start: float
    begins: float  # When the caller began to speak, or to wait. What came before it answers nothing.
    end: float
    spans: tuple[Span, ...] = ()
    clears: tuple[float, ...] = ()  # When the assistant told the line to drop the audio that it had sent.
    interrupts: bool = False  # The caller began while the previous reply was playing.
    first_answer_event: float | None = None  # The first text or call after the caller's last sound.
    before: tuple[Event, ...] = ()  # What the assistant said and did before `begins`, such as a greeting.
    audio_seconds: float = 0.0  # Of the audio that arrived after `begins`, silent or not.
    hung_up: float | None = None
    ran_out_of_time: bool = False  # The assistant was still talking, or at work, at the time limit.
    has_own_text: bool = True  # False when the words of the turn are our transcript of its sound.
    lateness: float = 0.0  # How late the latest of our own frames left.
    load: float = 0.0  # The machine's load average, for each core.
    recording: str | None = None  # The stereo file of the whole call, where it was kept.
    recording_seconds: float = 0.0  # Its length, by which a report knows it from a later run's file.
    caller_levels: bytes = b""  # Waveforms from `start` to `end`: peaks, with 255 as full scale.
    assistant_levels: bytes = b""

    @property
    def caller(self) -> list[Span]:
        return [span for span in self.spans if span.speaker == "caller"]

    @property
    def caller_end(self) -> float:
        return max((span.end for span in self.caller), default=self.begins)

    @property
    def greeting(self) -> list[Span]:
        return [span for span in self.spans if span.speaker == "assistant" and span.end <= self.begins]

    @property
    def assistant(self) -> list[Span]:
        """Its speech from `begins` on: first the `old_speech`, then the `new_speech`."""
        return [span for span in self.spans if span.speaker == "assistant" and span.end > self.begins]

    @property
    def old_speech(self) -> list[Span]:
        """The rest of the reply that the caller interrupted."""
        spans, last_sound = self.assistant if self.interrupts else [], self.begins
        for count, span in enumerate(spans):
            if span.start > self.begins and self._has_stopped(last_sound, span.start):
                return spans[:count]
            last_sound = span.end
        return spans

    def _has_stopped(self, silence_start: float, silence_end: float) -> bool:
        """An answer can follow a cut reply sooner than one sentence follows another, so signals count too."""
        answer_event = self.first_answer_event
        return (
            silence_end - silence_start >= LONGEST_PAUSE
            or any(silence_start - _CLEAR_REACH <= clear <= silence_end for clear in self.clears)
            or (answer_event is not None and silence_start <= answer_event <= silence_end)
        )

    @property
    def new_speech(self) -> list[Span]:
        return self.assistant[len(self.old_speech) :]

    @property
    def answer(self) -> list[Span]:
        """The new speech that the caller was quiet to hear."""
        caller_end = self.caller_end
        return [span for span in self.new_speech if span.end > caller_end]

    @property
    def latency(self) -> float | None:
        """From the caller's last sound to the assistant's first, or None if it gave no answer."""
        answer = self.answer
        return round(max(answer[0].start - self.caller_end, 0), 3) if answer else None

    @property
    def time_to_stop(self) -> float | None:
        """From the caller's first sound to the last of the reply that it interrupted."""
        if not self.interrupts:
            return None
        return round(max((span.end for span in self.old_speech), default=self.begins) - self.begins, 3)
