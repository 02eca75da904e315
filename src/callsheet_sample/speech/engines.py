"""The sample's ears and mouth. Models load when these are made, and work off the event loop."""

import asyncio
import io
import sys
import wave
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

from callsheet_engines.models import ModelError
from callsheet_sample.speech.faults import MISHEARS, MUTE, misheard
from callsheet_sample.speech.replies import Replies

SAMPLE_WIDTH = 2


@contextmanager
def _exiting_without_a_model() -> Iterator[None]:
    try:
        yield
    except (ModelError, ImportError) as error:
        is_missing = isinstance(error, ImportError) or isinstance(error.__cause__, ImportError)
        hint = 'run: pip install ".[piper]"' if is_missing else getattr(error, "hint", "")
        print(f"error: no speech: {error}; {hint}", file=sys.stderr)
        raise SystemExit(2) from None


class Ears:
    def __init__(self, model: str | None = None, fault: str | None = None) -> None:
        with _exiting_without_a_model():
            from callsheet_engines.whisper import DEFAULT_MODEL, load_whisper

            self.model = model or DEFAULT_MODEL
            self._whisper = load_whisper(self.model)
        self._fault = fault

    async def transcribe(self, upload: bytes, language: str) -> dict[str, Any]:
        """Jarvis's answer for an audio file. Raises ValueError."""
        if language not in self._whisper.languages:
            raise ValueError(f"unknown language {language!r}")
        heard = await asyncio.to_thread(lambda: self._whisper.transcribe(_samples(upload), language))
        segments: list[dict[str, Any]] = [
            {
                "t0_ms": round(segment.start * 1000),
                "t1_ms": round(segment.end * 1000),
                "text": misheard(segment.text) if self._fault == MISHEARS else segment.text,
            }
            for segment in heard
        ]
        text = " ".join(segment["text"] for segment in segments)
        return {"text": text, "segments": segments, "speaker": {"user_id": None, "confidence": 0.0}}


def _samples(upload: bytes) -> Any:
    from av import FFmpegError
    from faster_whisper import decode_audio

    try:
        return decode_audio(io.BytesIO(upload))
    except (FFmpegError, IndexError, OSError):
        raise ValueError("the file is not readable audio") from None


class Mouth:
    def __init__(
        self, voice: str | None = None, fault: str | None = None, replies: Replies | None = None
    ) -> None:
        """With `replies`, a mute mouth loses only those."""
        with _exiting_without_a_model():
            from callsheet_engines.piper import DEFAULT_VOICES, load_piper

            self.voice = voice or DEFAULT_VOICES["en"]
            self._piper = load_piper(self.voice)
        self._fault, self._replies = fault, replies
        self.rate = self._piper.rate

    async def sentences(self, text: str) -> AsyncIterator[bytes]:
        """Mono 16-bit PCM, each sentence as soon as it is ready."""
        spoken = self._piper.sentences(text)
        is_mute = self._fault == MUTE and (self._replies is None or text in self._replies)
        while (pcm := await asyncio.to_thread(next, spoken, None)) is not None:
            yield bytes(len(pcm)) if is_mute else pcm

    async def wav(self, text: str) -> bytes:
        content = io.BytesIO()
        with wave.open(content, "wb") as file:
            file.setparams((1, SAMPLE_WIDTH, self.rate, 0, "NONE", ""))
            async for pcm in self.sentences(text):
                file.writeframes(pcm)
        return content.getvalue()
