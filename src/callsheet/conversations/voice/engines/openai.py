"""The speech engine `openai:URL[#MODEL]`: OpenAI's audio routes, which many local servers have too."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import aiohttp
from yarl import URL

from callsheet.conversations.voice.audio import Audio
from callsheet.conversations.voice.engines.http_engine import (
    HttpSpeech,
    credential,
    read_sound,
    read_words,
    upload,
)
from callsheet.support import http
from callsheet.support.config import Config

_KEY = "OPENAI_API_KEY"
_RAW_RATE = 24_000


class OpenAiSpeech(HttpSpeech):
    def __init__(self, address: str, config: Config) -> None:
        url, _, self._model = address.partition("#")
        self._url = URL(http.check_url(url))
        key = None if self._url.user else credential(config, _KEY)
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.name = f"openai:{address}"

    async def version(self, voice: str | None, language: str | None) -> str:
        return self.name  # The protocol tells nothing beyond the model's name.

    async def speak(self, text: str, voice: str | None, language: str | None) -> tuple[Audio, float]:
        body = {"model": self._model or "tts-1", "input": text, "voice": voice or "alloy"}
        started = time.perf_counter()
        async with self._post("speech", json=body | {"response_format": "wav"}) as response:
            return await read_sound(response, started, _RAW_RATE)

    async def transcribe(self, audio: Audio, language: str | None, filename: str) -> tuple[str, float]:
        model = self._model or "whisper-1"
        form = upload(audio.wav(), filename, model=model, language=language, response_format="json")
        started = time.perf_counter()
        async with self._post("transcriptions", data=form) as response:
            return await read_words(response, started)

    @asynccontextmanager
    async def _post(self, route: str, **body: Any) -> AsyncIterator[aiohttp.ClientResponse]:
        url = self._url.joinpath("audio", route).with_query(self._url.query)
        async with self._request("POST", str(url), headers=self._headers, **body) as response:
            if response.status != 200:
                raise await http.status_error(response, credentials=_KEY)
            yield response
