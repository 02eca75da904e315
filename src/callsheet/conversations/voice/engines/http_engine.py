"""What the speech engines behind HTTP share: uploading audio, and reading the text or audio that returns."""

import time
from contextlib import AbstractAsyncContextManager
from typing import Any

import aiohttp
import msgspec

from callsheet.conversations.voice.audio import (
    MAX_AUDIO_BYTES,
    NO_AUDIO,
    Audio,
    AudioError,
    decode,
    decode_pcm,
)
from callsheet.conversations.voice.engines.interface import Listener, Speaker
from callsheet.model.errors import OutageError, UsageError
from callsheet.support import http
from callsheet.support.config import Config
from callsheet.support.text import excerpt

_RAW_TYPES = ("audio/raw", "audio/pcm")
_HEADER_BYTES = 128  # A server may send a file's header long before it has any sound.


class _Transcription(msgspec.Struct):
    text: str


class HttpSpeech(Speaker, Listener):
    _session: aiohttp.ClientSession | None = None
    _proxy: str | None = None
    _headers: dict[str, str] | None = None

    def _request(
        self, method: str, url: str, **options: Any
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        return http.request(self._opened(), method, url, **options)

    def _opened(self) -> aiohttp.ClientSession:
        self._session = self._session or http.open_session(self._headers, proxy=self._proxy)
        return self._session

    async def close(self) -> None:
        if self._session:
            await self._session.close()


def credential(config: Config, name: str, *, is_secret: bool = True) -> str | None:
    value = config.secret(name) if is_secret else config.variable(name)
    if value and not value.isprintable():
        raise UsageError(f"{name} holds a line break or a control character", hint="set it again")
    return value


def upload(wav: bytes, filename: str, **fields: str | None) -> aiohttp.FormData:
    form = aiohttp.FormData({name: value for name, value in fields.items() if value})
    form.add_field("file", wav, filename=filename, content_type="audio/wav")
    return form


async def read_words(response: aiohttp.ClientResponse, started: float) -> tuple[str, float]:
    transcription = http.decode_json(await http.read_body(response), _Transcription)
    return transcription.text, time.perf_counter() - started


async def read_sound(response: aiohttp.ClientResponse, started: float, raw_rate: int) -> tuple[Audio, float]:
    """The sound, and the seconds to the first of it. `raw_rate` is for samples that name none."""
    is_raw = response.content_type in _RAW_TYPES
    content, first_at = bytearray(), None
    async for chunk in http.body_chunks(response, MAX_AUDIO_BYTES):
        content += chunk
        if first_at is None and (is_raw or len(content) > _HEADER_BYTES):
            first_at = time.perf_counter()
    seconds = (first_at or time.perf_counter()) - started
    if not content:
        return NO_AUDIO, seconds
    if response.content_type.startswith("text/") or response.content_type.endswith("json"):
        raise OutageError(f"it sent text where audio was due: {excerpt(content.decode(errors='replace'))}")
    if not is_raw:
        return decode(bytes(content)), seconds
    defaults = {"Sample-Rate": raw_rate, "Sample-Width": 2, "Channels": 1}
    try:
        layout = [int(response.headers.get(f"X-Audio-{name}", value)) for name, value in defaults.items()]
    except ValueError as error:
        raise AudioError("it has an X-Audio header that is not a number") from error
    return decode_pcm(bytes(content), *layout), seconds
