"""How the command center finds and calls the other services."""

import json
from collections.abc import Mapping
from typing import Any

from aiohttp import web

from callsheet_sample.jarvis_http import refusal
from callsheet_sample.stack.peers import APP_ID, APP_KEY, call, text_of_success

AUTH, LLM_PROXY, WHISPER, TTS = "jarvis-auth", "jarvis-llm-proxy-api", "jarvis-whisper-api", "jarvis-tts"
BROKER = "jarvis-mqtt-broker"
_FALLBACKS = {
    AUTH: "JARVIS_AUTH_BASE_URL",
    LLM_PROXY: "JARVIS_LLM_PROXY_API_URL",
    WHISPER: "JARVIS_WHISPER_URL",
    TTS: "JARVIS_TTS_URL",
    BROKER: "JARVIS_MQTT_BROKER_URL",
}


class Discovery:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._config_url = environment["JARVIS_CONFIG_URL"]
        self.credentials = {APP_ID: environment["JARVIS_APP_ID"], APP_KEY: environment["JARVIS_APP_KEY"]}

    async def post(self, service: str, path: str, **options: Any) -> web.Response:
        options["headers"] = options.get("headers", {}) | self.credentials
        return await call("POST", await self.url_of(service) + path, **options)

    async def url_of(self, service: str) -> str:
        """A row of the config service beats the environment."""
        row = await call("GET", f"{self._config_url}/services/{service}")
        if row.status != 404:
            return str(json.loads(text_of_success(row, "the config service"))["url"])
        if fallback := self._environment.get(_FALLBACKS[service]):
            return fallback
        raise refusal(web.HTTPBadGateway, f"{service} has no row, and {_FALLBACKS[service]} is not set")
