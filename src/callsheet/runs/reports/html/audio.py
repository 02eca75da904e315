"""Embeds the audio that `--save-audio` kept in the HTML report.

A results file may come from anyone, so a path in it is not trusted. A file is taken only if it is named as
we name ours and is as long as the sound that was measured, and only its samples are copied.
"""

import io
import math
import re
import wave
from base64 import b64encode
from pathlib import Path

from callsheet.model.transcript import AudioStats
from callsheet.support.files import MEGABYTE, anchored

MAX_AUDIO_BYTES = 20 * MEGABYTE
_OUR_NAME = re.compile(r"[\w-]+\.turn\d+\.[\w.-]+\.wav")
_ROUNDING_SECONDS = 0.001


class Clips:
    def __init__(self) -> None:
        self.embedded: list[str] = []  # WAV files in base64.
        self.over_budget = self.missing = 0
        self.megabytes = MAX_AUDIO_BYTES // MEGABYTE
        self._room = MAX_AUDIO_BYTES

    def add(self, stats: AudioStats) -> int | str:
        """The clip's index in `embedded`, or why it is not there."""
        path = anchored(Path(stats.file or ""))
        try:
            is_ours = _OUR_NAME.fullmatch(path.name) and not path.is_symlink() and path.is_file()
            if is_ours and path.stat().st_size > self._room:
                self.over_budget += 1
                return f"Audio left out: the report holds {self.megabytes} MB at most."
            sound = _samples_alone(path, stats) if is_ours else None
        except (OSError, EOFError, ValueError, RuntimeError, wave.Error):
            sound = None
        if sound is None:
            self.missing += 1
            return "Audio left out: the file is gone, or is not the one that this run saved."
        self._room -= len(sound)
        self.embedded.append(b64encode(sound).decode())
        return len(self.embedded) - 1


def _samples_alone(path: Path, stats: AudioStats) -> bytes | None:
    with wave.open(str(path)) as source:
        rate = source.getframerate()
        if (source.getnchannels(), source.getsampwidth()) != (1, 2) or not 0 < rate <= 384_000:
            return None
        frames = source.readframes(min(source.getnframes(), MAX_AUDIO_BYTES))
    # Only the length can be compared: an utterance's level is measured before noise is mixed in.
    if not math.isclose(len(frames) / 2 / rate, stats.seconds, abs_tol=_ROUNDING_SECONDS):
        return None
    copy = io.BytesIO()
    with wave.open(copy, "wb") as target:
        target.setparams((1, 2, rate, 0, "NONE", ""))
        target.writeframes(frames)
    return copy.getvalue()
