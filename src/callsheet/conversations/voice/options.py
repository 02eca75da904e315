"""The options of a spoken run: engines, voices and noise levels. Nothing here needs the voice extra."""

import math
from pathlib import Path

from msgspec import Struct

from callsheet.model.errors import UsageError

SNR_RANGE = (-40, 100)


class TargetRoute(Struct, frozen=True):
    """How a target is reached, for a speech engine at the same address."""

    url: str
    proxy: str | None
    headers: dict[str, str]


class SpeechOptions(Struct, frozen=True):
    full: bool = False
    tts: str | None = None  # None is the embedded default.
    stt: str | None = None
    voices: tuple[str, ...] = ()
    noise: Path | None = None
    snrs: tuple[float, ...] = ()  # In decibels; infinity is a clean run beside the noisy ones.
    save_audio: Path | None = None
    listen: bool = True  # To the replies of a target that gets text. A call is always listened to.
    target_speaks: bool = False  # Its replies come as audio, with or without `full`.
    target_route: TargetRoute | None = None


class Condition(Struct, frozen=True):
    """Who speaks the utterances, and over how much noise."""

    voice: str | None = None
    snr: float | None = None

    @property
    def label(self) -> str:
        noise = None if self.snr is None else "clean" if self.snr == math.inf else f"SNR {self.snr:g} dB"
        return ", ".join(filter(None, (self.voice, noise)))


def conditions(options: SpeechOptions) -> list[Condition]:
    """Each voice at each noise level, or the one plain condition."""
    for flag, value in (("--voice", options.voices), ("--noise", options.noise), ("--snr", options.snrs)):
        if value and not options.full:
            raise UsageError(f"{flag} only applies to a spoken run", hint="add --full")
    if options.noise and not options.snrs:
        raise UsageError("--noise needs a level", hint="add ratios in decibels, as in --snr 20 10 5")
    if options.snrs and not options.noise:
        raise UsageError("--snr needs a noise to mix in", hint="add --noise FILE")
    lowest, highest = SNR_RANGE
    for snr in options.snrs:
        if not (lowest <= snr <= highest or snr == math.inf):
            raise UsageError(f"--snr {snr:g} is out of range", hint=f"give {lowest} to {highest} decibels")
    voices: list[str | None] = [voice.strip() for voice in options.voices]
    if not all(voices):
        raise UsageError("--voice was given a blank name", hint="name a voice, such as en_US-john-medium")
    every = (Condition(voice, snr) for voice in voices or [None] for snr in options.snrs or [None])
    return list({condition.label: condition for condition in every}.values())
