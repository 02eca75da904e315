"""The speech engines `piper` and `whisper`, which run in our process as stand-ins for the user's own."""

import threading
import time
from collections.abc import Callable, Collection
from typing import TypeVar

from callsheet.conversations.voice.audio import Audio, decode_pcm
from callsheet.conversations.voice.engines.interface import Listener, Speaker
from callsheet.conversations.voice.spoken_words import primary_language
from callsheet.model.errors import OutageError, UnreachableError, UsageError
from callsheet.support.config import Config
from callsheet.support.extras import require_extra
from callsheet.support.text import did_you_mean, excerpt
from callsheet.support.user_code import describe, off_loop
from callsheet_engines.models import DownloadError, ModelError
from callsheet_engines.piper import DEFAULT_VOICES, Piper, load_piper
from callsheet_engines.whisper import DEFAULT_MODEL, Whisper, load_whisper

_Value = TypeVar("_Value")

# One model works at a time, and its clock starts with its work, so -j does not inflate the timings.
_cores = threading.Lock()


class PiperSpeaker(Speaker):
    is_stand_in = True

    def __init__(self, voice: str, config: Config) -> None:
        self._voice = voice
        self._loaded: dict[str, Piper] = {}
        self.name = f"piper:{voice}" if voice else "piper"

    async def load_voice(self, voice: str | None, language: str | None) -> None:
        require_extra("piper", "piper")
        chosen = self._choose(voice, language)
        self._loaded[chosen] = await _load(load_piper, chosen)
        self.name = f"piper:{','.join(self._loaded)}"

    async def version(self, voice: str | None, language: str | None) -> str:
        return self._loaded[self._choose(voice, language)].version

    async def speak(self, text: str, voice: str | None, language: str | None) -> tuple[Audio, float]:
        piper = self._loaded[self._choose(voice, language)]

        def synthesise() -> tuple[Audio, float]:
            started = time.perf_counter()
            sentences = piper.sentences(text)
            first = next(sentences, b"")
            seconds = time.perf_counter() - started
            return decode_pcm(b"".join([first, *sentences]), piper.rate, 2, 1), seconds

        return await _work(synthesise)

    def _choose(self, voice: str | None, language: str | None) -> str:
        if chosen := voice or self._voice or DEFAULT_VOICES.get(primary_language(language) or "en"):
            return chosen
        hint = "name one from rhasspy/piper-voices, with --tts piper:VOICE"
        raise UsageError(f'there is no default Piper voice for the language "{language}"', hint=hint)


class WhisperListener(Listener):
    is_stand_in = True
    _whisper: Whisper

    def __init__(self, model: str, config: Config) -> None:
        self._model = model or DEFAULT_MODEL
        self.name = f"whisper:{self._model}"

    async def load_languages(self, languages: Collection[str]) -> None:
        require_extra("voice", "faster_whisper", "safetensors")
        self._whisper = await _load(load_whisper, self._model)
        for language in languages:
            if language not in self._whisper.languages:
                hint = did_you_mean(language, self._whisper.languages)
                raise UsageError(f'{self.name} does not know the language "{language}"', hint=hint)

    async def transcribe(self, audio: Audio, language: str | None, filename: str) -> tuple[str, float]:
        def listen() -> tuple[str, float]:
            started = time.perf_counter()
            segments = self._whisper.transcribe(audio.samples, language or "en")
            return " ".join(segment.text for segment in segments), time.perf_counter() - started

        return await _work(listen)


async def _load(load: Callable[[str], _Value], name: str) -> _Value:
    try:
        return await off_loop(lambda: load(name))
    except ModelError as error:
        kind = UnreachableError if isinstance(error, DownloadError) else UsageError
        raise kind(excerpt(str(error)), hint=error.hint) from error


async def _work(job: Callable[[], _Value]) -> _Value:
    abandoned = threading.Event()

    def alone() -> _Value:
        with _cores:
            if abandoned.is_set():  # It timed out in the queue, and must not hold up those behind it.
                raise TimeoutError
            return job()

    try:
        return await off_loop(alone)
    except Exception as error:  # The runtimes' errors share no narrower base.
        raise OutageError(excerpt(describe(error))) from error
    finally:
        abandoned.set()
