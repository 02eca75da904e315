"""Reads, writes, resamples and measures audio."""

import io
import re
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, count, takewhile
from pathlib import Path
from typing import Any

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
_CANCELLED_POWER = 0.25  # Unrelated channels keep all their power when they are added.
# How each of the formats that only FFmpeg reads begins.
_CONTAINERS = {"mp4": rb"(?s)....ftyp", "matroska": rb"\x1a\x45\xdf\xa3", "aac": rb"\xff[\xf0\xf1\xf8\xf9]"}
# Telephone audio has no header, so only its name tells what it is.
_TELEPHONE_SUBTYPES = {
    **dict.fromkeys((".ulaw", ".mulaw", ".ul", ".pcmu"), "ULAW"),
    **dict.fromkeys((".alaw", ".al", ".pcma"), "ALAW"),
}
_TELEPHONE_RATE = 8000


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

    def onset(self) -> float | None:
        """The seconds of silence before the first sound, or None if there is no sound."""
        (loud,) = np.nonzero(self.frame_levels() > SILENCE_LEVEL)
        if not len(loud):
            return None
        size = int(FRAME_SECONDS * self.rate)
        start = int(loud[0]) * size
        within = int(np.argmax(np.abs(self.samples[start : start + size]) > SILENCE_LEVEL))
        return (start + within + 0.5) / self.rate  # The sample's middle, which no rounding moves out of it.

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
        content, subtype = (
            read_bytes(path, limit=MAX_AUDIO_BYTES),
            _TELEPHONE_SUBTYPES.get(path.suffix.lower()),
        )
        if subtype and content and not content.startswith((b"RIFF", b".snd")):
            return _read(content, format="RAW", samplerate=_TELEPHONE_RATE, channels=1, subtype=subtype)
        return decode(content)
    except AudioError as error:
        hint = f"give up to {MAX_SECONDS // 60} minutes of WAV, FLAC, MP3, Ogg, M4A, WebM, .ulaw or .alaw"
        raise UsageError(str(error), where=Location(str(path)), hint=hint) from error


def decode(content: bytes) -> Audio:
    """WAV, FLAC, MP3, Ogg, M4A, AAC or WebM, at any rate and with any number of channels."""
    if not content:
        raise AudioError("it is empty")
    for container, beginning in _CONTAINERS.items():
        if re.match(beginning, content):
            return _read_container(content, container)
    return _read(_with_true_length(content) if content.startswith(b"RIFF") else content)


def decode_pcm(content: bytes, rate: int, width: int, channels: int) -> Audio:
    """Little-endian samples with no header. `width` is in bytes."""
    if rate not in _RATES or width not in _PCM_SUBTYPES or not 1 <= channels <= 64:
        raise AudioError(f"it claims {rate} Hz, {width} bytes a sample and {channels} channels")
    layout = {"samplerate": rate, "channels": channels, "subtype": _PCM_SUBTYPES[width]}
    return _read(content, format="RAW", endian="LITTLE", **layout)


def _read(content: bytes, **layout: object) -> Audio:
    try:
        with soundfile.SoundFile(io.BytesIO(content), **layout) as file:
            blocks = (file.read(_BLOCK_FRAMES, dtype="float32", always_2d=True) for _ in count())
            return _gathered(takewhile(len, blocks), file.samplerate)
    except soundfile.LibsndfileError as error:
        raise AudioError(f"it is not readable audio: {error.error_string.rstrip('.')}") from error


def _read_container(content: bytes, container: str) -> Audio:
    """FFmpeg is told the container, since some that it could guess name other files and hosts to read."""
    import av

    try:
        with av.open(io.BytesIO(content), "r", container, metadata_errors="ignore") as file:
            if not file.streams.audio:
                raise AudioError("it has no sound track")
            rate = file.streams.audio[0].rate
            resampler = av.AudioResampler("fltp", rate=rate, frame_size=_BLOCK_FRAMES)
            frames = chain(file.decode(audio=0), [None])
            return _gathered(
                (each.to_ndarray().T for one in frames for each in resampler.resample(one)), rate
            )
    except AudioError:
        raise
    except (av.FFmpegError, ValueError) as error:
        raise AudioError(f"it is not readable audio: {getattr(error, 'strerror', error)}") from error


def _gathered(blocks: Iterable[NDArray[Any]], rate: int) -> Audio:
    """Block by block, so that no header decides how much is allocated. A column is a channel."""
    if rate not in _RATES:
        raise AudioError(f"it claims a sample rate of {rate} Hz")
    parts, frames = [NO_AUDIO.samples], 0
    for block in blocks:
        frames += len(block)
        if frames > MAX_SECONDS * rate:
            raise AudioError(f"it is over the limit of {MAX_SECONDS // 60} minutes")
        parts.append(_mono(np.clip(np.nan_to_num(block), -1, 1)))
    return Audio(np.concatenate(parts), rate)


def _mono(block: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean of the channels, or the loudest where they cancel, as when one is wired in reverse."""
    powers = block.var(axis=0)
    cancel = block.sum(axis=1).var() < _CANCELLED_POWER * powers.sum()
    mono: NDArray[np.float32] = block[:, powers.argmax()].copy() if cancel else block.mean(axis=1)
    return mono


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
