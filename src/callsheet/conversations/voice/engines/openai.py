"""The speech engine `openai:URL[#MODEL]`: OpenAI's audio routes, which many local servers have too."""

import asyncio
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
from callsheet.support.refusals import Refusal
from callsheet.support.retries import RetriedRequest
from callsheet.support.time_limit import off_the_clock

_KEY = "OPENAI_API_KEY"
_RAW_RATE = 24_000
_SPEAKING_MODEL = "tts-1"  # Local servers take this name. OpenAI retires it, and names no successor here.
_MODEL_HINT = "name a model that this server has, as in openai:URL#MODEL"


def default_listening_model(host: str) -> str:
    """Local servers know only the name that OpenAI retires."""
    return "gpt-transcribe" if f".{host}".endswith(".api.openai.com") else "whisper-1"


class OpenAiSpeech(HttpSpeech):
    def __init__(self, address: str, config: Config) -> None:
        url, _, self._model = address.partition("#")
        self._url = URL(http.check_url(url))
        key = None if self._url.user else credential(config, _KEY)
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._proxy = http.check_proxy(config.variable("SPEECH_PROXY"))
        self.name = f"openai:{address}"

    async def version(self, voice: str | None, language: str | None) -> str:
        return self.name  # The protocol tells nothing beyond the model's name.

    async def speak(self, text: str, voice: str | None, language: str | None) -> tuple[Audio, float]:
        body = {"model": self._model or _SPEAKING_MODEL, "input": text, "voice": voice or "alloy"}
        async with self._post("speech", json=body | {"response_format": "wav"}) as (response, started):
            return await read_sound(response, started, _RAW_RATE)

    async def transcribe(self, audio: Audio, language: str | None, filename: str) -> tuple[str, float]:
        model = self._model or default_listening_model(self._url.host or "")
        spoken = {"languages[]" if model.startswith("gpt-transcribe") else "language": language}
        form = upload(audio.wav(), filename, model=model, **spoken, response_format="json")
        async with self._post("transcriptions", data=form) as (response, started):
            return await read_words(response, started)

    @asynccontextmanager
    async def _post(self, route: str, **body: Any) -> AsyncIterator[tuple[aiohttp.ClientResponse, float]]:
        """The response, and when the request that it answers began."""
        url = self._url.joinpath("audio", route).with_query(self._url.query)
        async with RetriedRequest(self._opened(), "POST", str(url), acts=False, **body) as request:
            started = time.perf_counter()
            async for seconds in request.waits():
                with off_the_clock():
                    await asyncio.sleep(seconds)
                started = time.perf_counter()
            if request.response.status != 200:
                raise (await Refusal.read(request.response)).outage(credentials=_KEY, model_hint=_MODEL_HINT)
            yield request.response, started
