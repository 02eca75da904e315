"""Makes the sound of what a caller says, and writes down what it hears. All of it is done off the clock."""

import io
from asyncio import to_thread
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from callsheet.conversations.voice.audio import HEARING_RATE, Audio
from callsheet.conversations.voice.audio_files import SavedAudio
from callsheet.conversations.voice.caller.ear import load_detector, trimmed
from callsheet.conversations.voice.caller.line import Line
from callsheet.conversations.voice.caller.quiet import QuietMachine
from callsheet.conversations.voice.options import Condition, SpeechOptions, conditions
from callsheet.conversations.voice.pipeline import SpeechPipeline
from callsheet.model.case import Case, Turn
from callsheet.model.errors import OutageError
from callsheet.model.transcript import AudioStats
from callsheet.support.config import Config
from callsheet.support.extras import require_extra

_NOISE_MARGIN = 0.25  # Noise that began with the first word would mark where the speech is.


@dataclass(frozen=True, slots=True)
class Clip:
    """An utterance as it is sent. `spans` give its speech, in seconds from the start of `pcm`."""

    pcm: bytes
    spans: tuple[tuple[float, float], ...]
    stats: AudioStats


class Caller:
    """What all the calls to one target share: the speech engines, the voice detector and the recordings."""

    def __init__(self, pipeline: SpeechPipeline, saved: SavedAudio, detector: Any) -> None:
        self.pipeline, self._saved, self.detector = pipeline, saved, detector
        self.machine = QuietMachine()

    async def pieces(self, case: Case, turn: Turn, condition: Condition) -> list[Audio | float]:
        """The turn's speech, and the seconds of each pause inside it."""
        if turn.audio:
            return [await self.pipeline.recording(Path(turn.audio))]
        return [
            piece
            if isinstance(piece, float)
            else await self.pipeline.synthesised(piece, condition.voice, case.language)
            for piece in turn.spoken_pieces
        ]

    def clip(self, pieces: list[Audio | float], rate: int, condition: Condition, seed: object) -> Clip:
        """Trimmed at the rate of the call, since a telephone line loses the "s" at the end of a word."""
        parts, spans, position = [], [], 0.0
        for piece in pieces:
            if isinstance(piece, float):
                part = Audio(np.zeros(round(piece * rate), np.float32), rate)
            elif (part := trimmed(piece.at_rate(rate))).seconds:
                spans.append((position, position + part.seconds))
            parts.append(part.samples)
            position += part.seconds
        if not spans:
            hint = "check the file; to say nothing on a call, write `wait`"
            raise OutageError("the recording is silent", rule="silent-utterance", hint=hint)
        speech = Audio(np.concatenate(parts), rate)
        if condition.snr is None:
            return Clip(speech.pcm(), tuple(spans), speech.stats())
        noisy = self.pipeline.at_microphone(speech.padded(_NOISE_MARGIN), condition, seed).at_rate(rate)
        later = tuple((start + _NOISE_MARGIN, end + _NOISE_MARGIN) for start, end in spans)
        return Clip(noisy.pcm(), later, speech.stats())

    async def keep(self, line: Line, seconds: float, case: Case, *labels: str) -> str:
        """Saves a call as a stereo WAV, with the caller on the left."""

        def write() -> str:
            tracks = (line.microphone, line.loudspeaker)
            sides = [
                np.frombuffer(each.audio(0, seconds).at_rate(HEARING_RATE).pcm(), "<i2") for each in tracks
            ]
            stereo = np.stack([side[: min(map(len, sides))] for side in sides], axis=1)
            soundfile.write(wav := io.BytesIO(), stereo, HEARING_RATE, format="WAV")
            return self._saved.write(wav.getvalue(), case, *labels, "call")

        return await to_thread(write)


async def open_caller(
    pipeline: SpeechPipeline, options: SpeechOptions, cases: Sequence[Case], config: Config
) -> Caller:
    """Speaks every script into the cache first, so that no voice is at work once a call is under way."""
    require_extra("calls", "faster_whisper")
    folder = options.save_audio or config.state_folder / "calls"
    caller = Caller(pipeline, SavedAudio(folder, cases), await to_thread(load_detector))
    for case, condition in product(cases, conditions(options)):
        with suppress(OutageError):  # It will happen again, as the result of its case.
            for turn in case.turns:
                await caller.pieces(case, turn, condition)
    return caller
