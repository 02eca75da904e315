"""One side of a call on the call's clock: what was played, and what is queued to be."""

import numpy as np

from callsheet.conversations.voice.audio import Audio
from callsheet.model.live import LEVEL_SECONDS

SAMPLE_BYTES = 2


class Track:
    """Mono 16-bit audio from the start of the call. Whatever was not written is silence."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self._pcm = bytearray()

    @property
    def end(self) -> float:
        return len(self._pcm) / SAMPLE_BYTES / self.rate

    def queue(self, pcm: bytes, not_before: float) -> float:
        """Add audio at `not_before`, or after what is still queued then. Gives its start."""
        self._pcm += bytes(max(self._offset(not_before) - len(self._pcm), 0))
        start = self.end
        self._pcm += pcm
        return start

    def drop_from(self, moment: float) -> float:
        """Gives the seconds that were dropped."""
        dropped = max(self.end - moment, 0)
        del self._pcm[self._offset(moment) :]
        return dropped

    def pcm(self, start: float, end: float) -> bytes:
        first, last = self._offset(start), self._offset(end)
        return bytes(self._pcm[first:last]).ljust(last - first, b"\0")

    def audio(self, start: float, end: float) -> Audio:
        samples = np.frombuffer(self.pcm(start, end), "<i2")
        return Audio(np.divide(samples, 32768, dtype=np.float32), self.rate)

    def levels(self, start: float, end: float) -> bytes:
        """A waveform to draw."""
        heights, size = np.abs(self.audio(start, end).samples), round(LEVEL_SECONDS * self.rate)
        peaks = np.pad(heights, (0, -len(heights) % size)).reshape(-1, size).max(axis=1, initial=0)
        return bytes(np.ceil(peaks * 255).astype(np.uint8))

    def _offset(self, moment: float) -> int:
        return max(round(moment * self.rate), 0) * SAMPLE_BYTES
