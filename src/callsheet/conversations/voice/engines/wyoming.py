"""The speech engine `wyoming:tcp://HOST:PORT[#MODEL or VOICE]`, for Home Assistant's speech services."""

import asyncio
import os
import time
from collections.abc import AsyncGenerator, Iterable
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
from callsheet.model.case import digest
from callsheet.model.errors import OutageError, UnreachableError, UsageError
from callsheet.support.config import Config
from callsheet.support.files import MEGABYTE
from callsheet.support.http import CONNECT_SECONDS, check_url
from callsheet.support.text import excerpt

_CHUNK_BYTES = 2048
_DESCRIBE_SECONDS = 2 * CONNECT_SECONDS
_LONGEST_LINE = 4 * MEGABYTE  # Older servers list every voice in the header line.
_Shape = TypeVar("_Shape")


class _Layout(msgspec.Struct):
    rate: int
    width: int
    channels: int


class _Transcript(msgspec.Struct):
    text: str


class WyomingSpeech(Speaker, Listener):
    def __init__(self, address: str, config: Config) -> None:
        url, _, model = address.partition("#")
        parts = urlsplit(check_url(url, "tcp"))
        if parts.port is None:
            raise UsageError(f'"{url}" has no port', hint="write it as wyoming:tcp://HOST:PORT")
        self._host, self._port, self._model = parts.hostname, parts.port, model or None
        self._version: str | None = None
        self.name = f"wyoming:{address}"

    async def version(self, voice: str | None, language: str | None) -> str:
        if self._version is None:
            offered: dict[str, Any] = {}
            with suppress(TimeoutError):  # A home-made server may ignore the question and still speak.
                async with asyncio.timeout(_DESCRIBE_SECONDS):
                    offered = (await self._ask([Describe().event()], "info")).data
            if offered and not offered.get("tts"):
                hint = "is this the port of the speech-to-text service?"
                raise UnreachableError("it offers no text to speech", hint=hint)
            self._version = f"{self.name} {digest(offered.get('tts'))}"
        return self._version

    async def speak(self, text: str, voice: str | None, language: str | None) -> tuple[Audio, float]:
        name = voice or self._model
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


def _read(event: Event, shape: type[_Shape]) -> _Shape:
    try:
        return msgspec.convert(event.data, shape)
    except msgspec.ValidationError as error:
        raise OutageError(f"its {event.type} event has the wrong shape ({error})") from error
