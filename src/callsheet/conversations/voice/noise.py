"""Mixing noise into speech at a chosen signal-to-noise ratio."""

from pathlib import Path

import numpy as np

from callsheet.conversations.voice.audio import FRAME_SECONDS, HEARING_RATE, SILENCE_LEVEL, Audio, read_audio
from callsheet.model.errors import Location, UsageError

# A frame this far under the loudest ones is a pause, even where the room is louder than silence.
_PAUSE_RATIO = 10 ** (-25 / 20)
_LOUDEST_PERCENTILE = 95
# A silent recording has no level of its own, so the noise is set against ordinary speech.
_ORDINARY_SPEECH_LEVEL = 10 ** (-26 / 20)


def speech_level(speech: Audio) -> float:
    """The RMS of the speech alone, so that longer pauses do not make the noise quieter."""
    levels = speech.frame_levels()
    audible = levels[levels > SILENCE_LEVEL]
    if not len(audible):
        return _ORDINARY_SPEECH_LEVEL
    active = audible[audible >= np.percentile(audible, _LOUDEST_PERCENTILE) * _PAUSE_RATIO]
    return float(np.sqrt(np.mean(active**2)))


class Noise:
    def __init__(self, path: Path) -> None:
        self._audio = read_audio(path).at_rate(HEARING_RATE)
        self._audible_frames = np.flatnonzero(self._audio.frame_levels() > SILENCE_LEVEL)
        if not len(self._audible_frames):
            hint = "give a recording of the noise to mix in"
            raise UsageError("the noise is silent", where=Location(str(path)), hint=hint)

    def mixed_into(self, speech: Audio, snr: float, seed: int) -> Audio:
        """`speech`, at HEARING_RATE, over a stretch that `seed` picks. A short noise is looped."""
        frame = self._audible_frames[seed % len(self._audible_frames)]
        start = int(frame) * int(FRAME_SECONDS * HEARING_RATE)
        stretch = self._audio.samples.take(np.arange(start, start + len(speech.samples)), mode="wrap")
        if len(stretch) < FRAME_SECONDS * HEARING_RATE:
            return speech
        gain = speech_level(speech) / 10 ** (snr / 20) / float(stretch.std())
        mixed = speech.samples + (stretch - stretch.mean()) * gain
        # Turning both down keeps the ratio, where clipping would add a noise of its own.
        return Audio(mixed / max(1.0, float(np.abs(mixed).max())), speech.rate)
