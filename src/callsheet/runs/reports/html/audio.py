"""Embeds the utterances, replies and calls that a run kept in the HTML report.

A results file may come from anyone, so a path in it is not trusted. A file is taken only if it is named as
we name ours and is as long as the sound that was measured, and only its samples are copied.
"""

import io
import math
import re
import wave
from base64 import b64encode
from pathlib import Path

from callsheet.model.live import LiveTurn
from callsheet.model.transcript import AudioStats
from callsheet.support.files import MEGABYTE, anchored

MAX_AUDIO_BYTES = 20 * MEGABYTE
_OUR_NAMES = {  # By the number of channels.
    1: re.compile(r"[\w-]+\.turn\d+\.[\w.-]+\.wav"),
    2: re.compile(r"[\w.-]+\.call\.wav"),
}
_ROUNDING_SECONDS = 0.001


class Clips:
    def __init__(self) -> None:
        self.embedded: list[str] = []  # WAV files in base64.
        self.over_budget = self.missing = 0
        self.megabytes = MAX_AUDIO_BYTES // MEGABYTE
        self._room = MAX_AUDIO_BYTES

    def add(self, stats: AudioStats) -> int | str:
        """The clip's index in `embedded`, or why it is not there."""
        return self._add(stats.file, 1, stats.seconds)

    def add_call(self, live: LiveTurn) -> int | str:
        """As `add`, for the recording of a call up to the end of this turn."""
        return self._add(live.recording, 2, live.recording_seconds, live.end)

    def _add(self, file: str | None, channels: int, seconds: float, until: float = math.inf) -> int | str:
        path = anchored(Path(file or ""))
        try:
            is_ours = _OUR_NAMES[channels].fullmatch(path.name) and not path.is_symlink() and path.is_file()
            if is_ours and path.stat().st_size > self._room:
                self.over_budget += 1
                return f"Audio left out: the report holds {self.megabytes} MB at most."
            sound = _samples_alone(path, channels, seconds, until) if is_ours else None
        except (OSError, EOFError, ValueError, RuntimeError, wave.Error):
            sound = None
        if sound is None:
            self.missing += 1
            return "Audio left out: the file is gone, or is not the one that this run saved."
        self._room -= len(sound)
        self.embedded.append(b64encode(sound).decode())
        return len(self.embedded) - 1


def _samples_alone(path: Path, channels: int, seconds: float, until: float) -> bytes | None:
    with wave.open(str(path)) as source:
        rate = source.getframerate()
        if (source.getnchannels(), source.getsampwidth()) != (channels, 2) or not 0 < rate <= 384_000:
            return None
        frames = source.readframes(min(source.getnframes(), MAX_AUDIO_BYTES))
    # Only the length can be compared: an utterance's level is measured before noise is mixed in.
    if not math.isclose(len(frames) / 2 / channels / rate, seconds, abs_tol=_ROUNDING_SECONDS):
        return None
    copy = io.BytesIO()
    with wave.open(copy, "wb") as target:
        target.setparams((channels, 2, rate, 0, "NONE", ""))
        target.writeframes(frames[: round(until * rate) * 2 * channels] if until < seconds else frames)
    return copy.getvalue()
