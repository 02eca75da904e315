"""The speech engine `wyoming:tcp://HOST:PORT[#MODEL or VOICE]`, for Home Assistant's speech services."""

import asyncio
import os
import re
import time
from collections.abc import AsyncGenerator, Collection, Iterable
from contextlib import aclosing, suppress
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

import msgspec
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import Event, async_read_event, async_write_event
from wyoming.info import Describe
from wyoming.tts import Synthesize, SynthesizeVoice

from callsheet.conversations.voice.audio import MAX_AUDIO_BYTES, NO_AUDIO, Audio, decode_pcm
from callsheet.conversations.voice.engines.interface import Listener, Speaker
from callsheet.conversations.voice.spoken_words import primary_language
from callsheet.model.case import digest
from callsheet.model.errors import OutageError, UnreachableError, UsageError
from callsheet.support.config import Config
from callsheet.support.files import MEGABYTE
from callsheet.support.http import CONNECT_SECONDS, check_url
from callsheet.support.text import excerpt

_CHUNK_BYTES = 2048
_DESCRIBE_SECONDS = CONNECT_SECONDS + 3
_LONGEST_LINE = 4 * MEGABYTE  # Older servers list every voice in the header line.
_Shape = TypeVar("_Shape")


class _Layout(msgspec.Struct):
    rate: int
    width: int
    channels: int


class _Transcript(msgspec.Struct):
    text: str


class _Offer(msgspec.Struct):
    """A voice or a model."""

    name: str
    languages: list[str] | None = None
    installed: bool | None = True


class _Program(msgspec.Struct):
    voices: list[_Offer] | None = None
    models: list[_Offer] | None = None


class _Info(msgspec.Struct):
    tts: list[_Program] | None = None
    asr: list[_Program] | None = None


class WyomingSpeech(Speaker, Listener):
    def __init__(self, address: str, config: Config) -> None:
        url, _, model = address.partition("#")
        parts = urlsplit(check_url(url, "tcp"))
        if parts.port is None:
            raise UsageError(f'"{url}" has no port', hint="write it as wyoming:tcp://HOST:PORT")
        self._host, self._port, self._model = parts.hostname, parts.port, model or None
        self._info: dict[str, Any] | None = None
        self._voices: dict[str | None, str] = {}  # Those that we picked, by language.
        self.name = self._written_name = f"wyoming:{address}"

    async def load_voice(self, voice: str | None, language: str | None) -> None:
        """wyoming-piper ignores the language unless a voice is named.

        It does not tell which voice is its default. English keeps that one, as it is the voice under test.
        """
        if voice or self._model or not language or primary_language(language) == "en":
            return
        voices = [each for program in (await self._offered()).tts or () for each in program.voices or ()]
        if picked := _voice_for(language, [each for each in voices if each.installed and each.languages]):
            self._voices[language] = picked
            self.name = f"{self._written_name}#{','.join(dict.fromkeys(self._voices.values()))}"

    async def load_languages(self, languages: Collection[str]) -> None:
        """wyoming-faster-whisper never reads the name of the model that it is asked for."""
        if not self._model:
            return
        names = [each.name for program in (await self._offered()).asr or () for each in program.models or ()]
        if names and not any(self._model in (name, _short_name(name)) for name in names):
            hint = "start the server with that model, or leave out #NAME"
            raise UnreachableError(f'it runs {excerpt(", ".join(names))}, not "{self._model}"', hint=hint)

    async def version(self, voice: str | None, language: str | None) -> str:
        info = await self._described()
        if info and not info.get("tts"):
            hint = "is this the port of the speech-to-text service?"
            raise UnreachableError("it offers no text to speech", hint=hint)
        return f"{self._written_name} {digest(info.get('tts'))}{self._voices.get(language, '')}"

    async def _described(self) -> dict[str, Any]:
        if self._info is None:
            info: dict[str, Any] = {}
            with suppress(TimeoutError):  # A home-made server may ignore the question and still work.
                async with asyncio.timeout(_DESCRIBE_SECONDS):
                    info = (await self._ask([Describe().event()], "info")).data
            self._info = info
        return self._info

    async def _offered(self) -> _Info:
        return _read(Event("info", await self._described()), _Info)

    async def speak(self, text: str, voice: str | None, language: str | None) -> tuple[Audio, float]:
        name = voice or self._model or self._voices.get(language)
        chosen = SynthesizeVoice(name=name, language=language) if name or language else None
        started = time.perf_counter()
        content, layout, first_at = bytearray(), None, None
        async with aclosing(self._exchange([Synthesize(text, chosen).event()], "audio-stop")) as events:
            async for event in events:
                if event.type == "audio-chunk" and event.payload:
                    first_at = first_at or time.perf_counter()
                    layout = layout or _read(event, _Layout)
                    content += event.payload
        seconds = (first_at or time.perf_counter()) - started
        if layout is None:
            return NO_AUDIO, seconds
        return decode_pcm(bytes(content), layout.rate, layout.width, layout.channels), seconds

    async def transcribe(self, audio: Audio, language: str | None, filename: str) -> tuple[str, float]:
        pcm = audio.pcm()
        pieces = (pcm[start : start + _CHUNK_BYTES] for start in range(0, len(pcm), _CHUNK_BYTES))
        request = [
            Transcribe(name=self._model, language=language).event(),
            AudioStart(audio.rate, 2, 1).event(),
            *(AudioChunk(audio.rate, 2, 1, piece).event() for piece in pieces),
            AudioStop().event(),
        ]
        started = time.perf_counter()
        transcript = _read(await self._ask(request, "transcript"), _Transcript)
        return transcript.text, time.perf_counter() - started

    async def _ask(self, request: Iterable[Event], answer: str) -> Event:
        async with aclosing(self._exchange(request, answer)) as events:
            return [event async for event in events][-1]

    async def _exchange(self, request: Iterable[Event], last: str) -> AsyncGenerator[Event]:
        """Send `request` on a new connection, and yield what comes back up to an event of type `last`."""
        reader, writer = await self._connect()
        try:
            for event in request:
                await async_write_event(event, writer)
            incoming = _Incoming(reader)
            while True:
                yield (event := await incoming.event(last))
                if event.type == last:
                    return
        except (OSError, EOFError) as error:
            raise OutageError(f"the connection broke before {last}") from error
        finally:
            writer.transport.abort()

    async def _connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                return await asyncio.open_connection(self._host, self._port, limit=_LONGEST_LINE)
        except (OSError, UnicodeError) as error:
            why = str(error) or f"no answer within {CONNECT_SECONDS:g} s"
            if isinstance(error, ConnectionError) and error.errno:
                why = os.strerror(error.errno).lower()
            hint = "is the server running, and is the address right?"
            raise UnreachableError(f"cannot connect: {excerpt(why)}", hint=hint) from error


class _Incoming:
    """A stream for the library's reader, which has no limit and does not say why it gave up."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader = reader
        self._bytes = 0
        self._line = b""

    async def event(self, awaited: str) -> Event:
        try:
            event = await async_read_event(cast(asyncio.StreamReader, self))
        except (LookupError, TypeError, AttributeError, RecursionError):  # JSON, but not an event.
            event = None
        if event is None and not self._line and self._reader.at_eof():
            raise OutageError(f"it closed the connection before {awaited}", hint="see the server's log")
        if event is None or not isinstance(event.data, dict):
            raise OutageError(f"it sent no Wyoming event: {excerpt(self._line.decode(errors='replace'))}")
        if event.type == "error":
            raise OutageError(f"it reported an error: {excerpt(str(event.data.get('text')))}")
        return event

    async def readline(self) -> bytes:
        self._line = await self._reader.readline()
        self._count(len(self._line))
        return self._line

    async def readexactly(self, size: int) -> bytes:
        self._count(size)
        return await self._reader.readexactly(size)

    def _count(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_AUDIO_BYTES:
            raise OutageError(f"the reply is over the limit of {MAX_AUDIO_BYTES // MEGABYTE} MB")


def _voice_for(language: str, voices: list[_Offer]) -> str | None:
    """The first voice for the language and its region, or else for the language. None if any would do."""
    spoken = {voice.name: [_tag(each) for each in voice.languages or ()] for voice in voices}
    fitting = [
        name for name, tags in spoken.items() if primary_language(language) in map(primary_language, tags)
    ]
    if voices and not fitting:
        hint = "install one, or name a voice with #NAME"
        raise UnreachableError(f'it has no voice for the language "{language}"', hint=hint)
    if len(fitting) == len(spoken):
        return None
    return next((name for name in fitting if _tag(language) in spoken[name]), fitting[0])


def _tag(language: str) -> str:
    return language.strip().lower().replace("_", "-")


def _short_name(model: str) -> str:
    """The "small" of "Systran/faster-whisper-small" and of "small-int8"."""
    return re.sub(r"^.*whisper-|^.*/|[-.]int8$", "", model)


def _read(event: Event, shape: type[_Shape]) -> _Shape:
    try:
        return msgspec.convert(event.data, shape)
    except msgspec.ValidationError as error:
        raise OutageError(f"its {event.type} event has the wrong shape ({error})") from error
