"""The speech engine `jarvis:URL`: the command center's media routes, or its Whisper and TTS services."""

import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

import aiohttp

from callsheet.conversations.voice.audio import Audio
from callsheet.conversations.voice.engines.http_engine import (
    HttpSpeech,
    credential,
    read_sound,
    read_words,
    upload,
)
from callsheet.conversations.voice.options import TargetRoute
from callsheet.model.errors import OutageError, UnreachableError
from callsheet.support import http
from callsheet.support.config import Config

_RAW_RATE = 22_050
_VERSION_KEYS = ("version", "provider", "model", "voice", "sample_rate")


@dataclass(frozen=True, slots=True)
class _Route:
    path: str
    headers: dict[str, str]
    credentials: str


class JarvisSpeech(HttpSpeech):
    takes_voices = False

    def __init__(self, address: str, config: Config) -> None:
        self._url = http.check_url(address).removesuffix("/api/v0")
        self.name = f"jarvis:{self._url}"
        self._version: str | None = None
        node, app = _pair(config, "NODE"), _pair(config, "APP")
        as_node = {"X-API-Key": ":".join(node)} if node else {}
        as_app = {"X-Jarvis-App-Id": app[0], "X-Jarvis-App-Key": app[1]} if app else {}

        def routes(service: str, *paths: str) -> list[_Route]:
            prefix = f"/api/v0/media/{service}"
            media = [_Route(prefix + path, as_node, "JARVIS_NODE_ID and JARVIS_NODE_KEY") for path in paths]
            direct = [_Route(path, as_app, "JARVIS_APP_ID and JARVIS_APP_KEY") for path in paths]
            return direct + media if app else media + direct

        self._speaking = routes("tts", "/speak/stream", "/speak")  # Older builds do not stream.
        self._hearing = routes("whisper", "/transcribe")
        self._as_app = as_app

    def share_route(self, route: TargetRoute) -> None:
        if route.url.strip().rstrip("/").removesuffix("/api/v0") == self._url:
            self._proxy, self._headers = route.proxy, route.headers

    async def version(self, voice: str | None, language: str | None) -> str:
        if self._version is None:
            told = await self._facts("/health") | await self._facts("/audio/format")
            self._version = f"{self.name} {[told.get(key) for key in _VERSION_KEYS]}"
        return self._version

    async def speak(self, text: str, voice: str | None, language: str | None) -> tuple[Audio, float]:
        async with self._post(self._speaking, lambda: {"json": {"text": text}}) as (response, started):
            return await read_sound(response, started, _RAW_RATE)

    async def transcribe(self, audio: Audio, language: str | None, filename: str) -> tuple[str, float]:
        wav = audio.wav()
        posting = self._post(self._hearing, lambda: {"data": upload(wav, filename, language=language)})
        async with posting as (response, started):
            return await read_words(response, started)

    async def _facts(self, path: str) -> dict[str, Any]:
        async with self._request("GET", self._url + path, headers=self._as_app) as response:
            with suppress(OutageError):  # Not every build has the route, or answers it to a stranger.
                return dict(http.decode_json(await http.read_body(response), dict[str, Any]))
        return {}

    @asynccontextmanager
    async def _post(
        self, routes: list[_Route], body: Callable[[], dict[str, Any]]
    ) -> AsyncIterator[tuple[aiohttp.ClientResponse, float]]:
        """Post to the first of `routes` that exists, keep to that one, and say when the request began."""
        tried = list(routes)
        for route in tried:
            started = time.perf_counter()
            async with self._request(
                "POST", self._url + route.path, headers=route.headers, **body()
            ) as reply:
                if reply.status == 404:
                    continue
                if reply.status != 200:
                    raise await _refusal(reply, route)
                routes[:] = [route]
                yield reply, started
                return
        hint = "give the address of the command center or of the service; the sample needs --speech"
        raise UnreachableError(f"HTTP 404 from {', '.join(route.path for route in tried)}", hint=hint)


def _pair(config: Config, owner: str) -> tuple[str, str] | None:
    name = credential(config, f"JARVIS_{owner}_ID", is_secret=False)
    key = credential(config, f"JARVIS_{owner}_KEY")
    return (name, key) if name and key else None


async def _refusal(response: aiohttp.ClientResponse, route: _Route) -> OutageError:
    error = await http.status_error(response, credentials=route.credentials)
    # The command center calls a missing key a malformed request.
    if response.status == 400 and "x-api-key" in error.message.lower():
        return UnreachableError(error.message, hint=f"set {route.credentials}")
    return error
