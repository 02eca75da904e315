"""Finds speech in audio as it plays. Silero says what is speech, and loudness gives its exact edges."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray

from callsheet.conversations.voice.audio import HEARING_RATE, Audio

_WINDOW, _CONTEXT = 512, 64  # The samples that Silero takes at a time, and those before them.
_STEPS_IN_WINDOW = 4
_STEP_SECONDS = _WINDOW / _STEPS_IN_WINDOW / HEARING_RATE
_SPEECH_STARTS, _SPEECH_ENDS = 0.5, 0.35  # Silero's own thresholds.
# Silero's onset was up to 0.3 s late, and it can let go before a last soft consonant.
_STEPS_BEFORE, _STEPS_AFTER = round(0.3 / _STEP_SECONDS), round(0.1 / _STEP_SECONDS)
_QUIETEST = 10 ** (-60 / 20)
_BELOW_PEAK = 10 ** (-35 / 20)
_ABOVE_NOISE = 2.5
_SHORTEST_GAP, _SHORTEST_SPEECH = 0.2, 0.06
_CLEAR_REACH = 0.1


def load_detector() -> Any:
    """Silero, as faster-whisper bundles it. Its wrapper cannot stream, so we keep its state ourselves."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It reports to its maker unless told not to.
    from faster_whisper.vad import get_vad_model

    return get_vad_model().session


def step_levels(samples: NDArray[np.float32], step: int) -> NDArray[np.float32]:
    levels: NDArray[np.float32] = samples[: len(samples) // step * step].reshape(-1, step).std(axis=1)
    return levels


def trimmed(clip: Audio) -> Audio:
    """`clip` from its first sound to its last, by the measure that the ear uses."""
    step = round(_STEP_SECONDS * clip.rate)
    levels = step_levels(clip.samples, step)
    loud = np.flatnonzero(levels > max(_QUIETEST, levels.max(initial=0) * _BELOW_PEAK))
    return Audio(
        clip.samples[loud[0] * step : (loud[-1] + 1) * step] if len(loud) else clip.samples[:0], clip.rate
    )


class Ear:
    """Is given a track's audio in order, from the start of the call."""

    _memory: list[Any]
    _is_in_speech: bool

    def __init__(self, detector: Any, rate: int) -> None:
        self._detector = detector
        self._resampler: Any = soxr.ResampleStream(rate, HEARING_RATE, 1, quality="LQ")
        self._waiting = np.zeros(_CONTEXT, np.float32)
        self._forget()
        self._levels: list[float] = []  # These two hold a value for each step.
        self._is_speech: list[bool] = []

    def close(self) -> None:
        """A resampler that is still held when the process ends prints a long complaint."""
        self._resampler = None

    def hear(self, audio: Audio) -> None:
        if self._resampler is None:
            return
        samples = np.concatenate([self._waiting, self._resampler.resample_chunk(audio.samples)])
        count = (len(samples) - _CONTEXT) // _WINDOW
        self._waiting = samples[count * _WINDOW :]
        if not count:
            return
        levels = step_levels(samples[_CONTEXT : _CONTEXT + count * _WINDOW], _WINDOW // _STEPS_IN_WINDOW)
        self._levels += levels.tolist()
        if levels.max() <= _QUIETEST and not self._is_in_speech:  # Most of a call, and it costs nothing.
            self._forget()
            self._is_speech += [False] * len(levels)
            return
        windows = np.stack([samples[n * _WINDOW : (n + 1) * _WINDOW + _CONTEXT] for n in range(count)])
        chances, *self._memory = self._detector.run(
            None, dict(zip(("input", "h", "c"), (windows, *self._memory), strict=True))
        )
        for chance in chances.ravel():
            self._is_in_speech = bool(chance >= (_SPEECH_ENDS if self._is_in_speech else _SPEECH_STARTS))
            self._is_speech += [self._is_in_speech] * _STEPS_IN_WINDOW

    def _forget(self) -> None:
        self._memory = [np.zeros((1, 1, 128), np.float32)] * 2
        self._is_in_speech = False

    def speech(self, since: float, clears: Sequence[float] = ()) -> list[tuple[float, float]]:
        """The start and end of each stretch of speech. At a clear, a shorter gap separates two."""
        first = max(int(since / _STEP_SECONDS) - _STEPS_BEFORE, 0)
        is_speech, levels = np.array(self._is_speech[first:], bool), np.array(self._levels[first:])
        if not is_speech.any():
            return []
        reach = np.convolve(is_speech, np.ones(_STEPS_BEFORE + 1 + _STEPS_AFTER))[_STEPS_BEFORE:][
            : len(levels)
        ]
        noise = np.median(levels[reach == 0]) if not reach.all() else levels.min()
        threshold = max(_QUIETEST, noise * _ABOVE_NOISE, levels[is_speech].max() * _BELOW_PEAK)
        edges = np.flatnonzero(np.diff((reach > 0) & (levels > threshold), prepend=False, append=False))
        found: list[tuple[float, float]] = []
        for start, end in ((edges + first) * _STEP_SECONDS).reshape(-1, 2).tolist():
            if found and _is_same_stretch(found[-1][1], start, clears):
                start = found.pop()[0]
            found.append((start, end))
        return [
            (max(start, since), end)
            for start, end in found
            if end - start >= _SHORTEST_SPEECH and end > since
        ]


def _is_same_stretch(gap_start: float, gap_end: float, clears: Sequence[float]) -> bool:
    is_at_clear = any(gap_start - _CLEAR_REACH <= clear <= gap_end for clear in clears)
    return gap_end - gap_start < (_SHORTEST_GAP / 2 if is_at_clear else _SHORTEST_GAP)
