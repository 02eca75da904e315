"""Reads, writes, resamples and measures audio."""

import io
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from callsheet.model.errors import Location, UsageError
from callsheet.model.transcript import AudioStats
from callsheet.support.files import MEGABYTE, read_bytes

HEARING_RATE = 16_000
FRAME_SECONDS = 0.02
SILENCE_LEVEL = 10 ** (-55 / 20)
MAX_AUDIO_BYTES = 100 * MEGABYTE
MAX_SECONDS = 600
_RATES = range(1000, 384_001)
_CLIPPING_LEVEL = 0.99
_BLOCK_FRAMES = 65_536
_PCM_SUBTYPES = {1: "PCM_U8", 2: "PCM_16", 3: "PCM_24", 4: "PCM_32"}
_CHUNK_HEADER = struct.Struct("<4sI")


class AudioError(ValueError):
    """Bytes that cannot be taken as sound. The message says why, and starts with "it"."""


@dataclass(frozen=True, slots=True, eq=False)
class Audio:
    samples: NDArray[np.float32]  # Mono, with 1.0 as full scale.
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def at_rate(self, rate: int) -> "Audio":
        return self if rate == self.rate else Audio(soxr.resample(self.samples, self.rate, rate), rate)

    def padded(self, seconds: float) -> "Audio":
        return Audio(np.pad(self.samples, int(seconds * self.rate)), self.rate)

    def pcm(self) -> bytes:
        return np.clip(np.round(self.samples * 32768), -32768, 32767).astype("<i2").tobytes()

    def quantised(self) -> "Audio":
        return decode_pcm(self.pcm(), self.rate, 2, 1)

    def wav(self) -> bytes:
        file = io.BytesIO()
        soundfile.write(file, np.frombuffer(self.pcm(), "<i2"), self.rate, format="WAV")
        return file.getvalue()

    def frame_levels(self) -> NDArray[np.float32]:
        """The RMS of each FRAME_SECONDS, about its own mean: a constant offset makes no sound."""
        size = int(FRAME_SECONDS * self.rate)
        frames = self.samples[: len(self.samples) // size * size].reshape(-1, size)
        levels: NDArray[np.float32] = frames.std(axis=1)
        return levels

    def stats(self) -> AudioStats:
        heights = np.abs(self.samples)
        return AudioStats(
            seconds=round(self.seconds, 3),
            active_seconds=round(int(np.sum(self.frame_levels() > SILENCE_LEVEL)) * FRAME_SECONDS, 3),
            peak=round(float(heights.max(initial=0)), 4),
            clipped_share=round(int(np.sum(heights >= _CLIPPING_LEVEL)) / max(len(heights), 1), 5),
        )


NO_AUDIO = Audio(np.zeros(0, np.float32), HEARING_RATE)


def read_audio(path: Path) -> Audio:
    """A user's file. Raises UsageError."""
    try:
        return decode(read_bytes(path, limit=MAX_AUDIO_BYTES))
    except AudioError as error:
        hint = f"give up to {MAX_SECONDS // 60} minutes of WAV, FLAC, MP3 or Ogg"
        raise UsageError(str(error), where=Location(str(path)), hint=hint) from error


def decode(content: bytes) -> Audio:
    """WAV, FLAC, MP3 or Ogg, at any rate and with any number of channels."""
    if not content:
        raise AudioError("it is empty")
    return _read(_with_true_length(content) if content.startswith(b"RIFF") else content)


def decode_pcm(content: bytes, rate: int, width: int, channels: int) -> Audio:
    """Little-endian samples with no header. `width` is in bytes."""
    if rate not in _RATES or width not in _PCM_SUBTYPES or not 1 <= channels <= 64:
        raise AudioError(f"it claims {rate} Hz, {width} bytes a sample and {channels} channels")
    layout = {"samplerate": rate, "channels": channels, "subtype": _PCM_SUBTYPES[width]}
    return _read(content, format="RAW", endian="LITTLE", **layout)


def _read(content: bytes, **layout: object) -> Audio:
    """Block by block, so that no header decides how much is allocated."""
    blocks, frames = [NO_AUDIO.samples], 0
    try:
        with soundfile.SoundFile(io.BytesIO(content), **layout) as file:
            rate = file.samplerate
            if rate not in _RATES:
                raise AudioError(f"it claims a sample rate of {rate} Hz")
            while len(block := file.read(_BLOCK_FRAMES, dtype="float32", always_2d=True)):
                frames += len(block)
                if frames > MAX_SECONDS * rate:
                    raise AudioError(f"it is over the limit of {MAX_SECONDS // 60} minutes")
                blocks.append(np.clip(np.nan_to_num(block), -1, 1).mean(axis=1))
    except soundfile.LibsndfileError as error:
        raise AudioError(f"it is not readable audio: {error.error_string.rstrip('.')}") from error
    return Audio(np.concatenate(blocks), rate)


def _with_true_length(wav: bytes) -> bytes:
    """Servers that stream write the header first, with a length of zero, the maximum, or a guess."""
    position = 12
    while position + _CHUNK_HEADER.size <= len(wav):
        name, size = _CHUNK_HEADER.unpack_from(wav, position)
        start = position + _CHUNK_HEADER.size
        position = start + size + size % 2
        if name == b"data":
            if not _is_metadata(wav, position):
                size = len(wav) - start
            sizes = struct.pack("<I", len(wav) - 8), struct.pack("<I", size)
            return b"".join([wav[:4], sizes[0], wav[8 : start - 4], sizes[1], wav[start:]])
    return wav


def _is_metadata(wav: bytes, position: int) -> bool:
    """Whether a named chunk that fits in the file starts at `position`, rather than more samples."""
    if position + _CHUNK_HEADER.size > len(wav):
        return False
    name, size = _CHUNK_HEADER.unpack_from(wav, position)
    return bool(name.strip(b" _").isalnum()) and position + _CHUNK_HEADER.size + size <= len(wav)
