"""The `jarvis` target: Jarvis's command center, over its routes that do not stream."""

import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC
from typing import Any
from zoneinfo import ZoneInfo

import aiohttp

from callsheet import plugins
from callsheet.conversations.targets.wire.jarvis import DateContext, Reply, Started, ValidationRequest
from callsheet.conversations.targets.wire.openai import output_of
from callsheet.model.errors import OutageError, UsageError
from callsheet.model.events import Event
from callsheet.model.transcript import Clock
from callsheet.plugins.target import (
    Capabilities,
    Conversation,
    ConversationSetup,
    Greet,
    Message,
    Target,
    ToolResults,
)
from callsheet.support import http
from callsheet.support.config import Config

_CREDENTIALS = "JARVIS_NODE_ID and JARVIS_NODE_KEY"


class Settings(plugins.Settings, frozen=True, kw_only=True):
    headers: dict[str, str] = {}
    options: dict[str, Any] = {}


def create(settings: Settings, config: Config) -> Target:
    headers = dict(settings.headers)
    node_id, node_key = config.variable("JARVIS_NODE_ID"), config.secret("JARVIS_NODE_KEY")
    if node_id and not node_key:
        raise UsageError(
            "JARVIS_NODE_ID is set, but JARVIS_NODE_KEY is not", hint="export it, or put it in .env"
        )
    if node_key and "x-api-key" not in map(str.lower, headers):
        headers["X-API-Key"] = f"{node_id}:{node_key}" if node_id else node_key
    return JarvisTarget(settings, headers)


class JarvisTarget(Target):
    capabilities = Capabilities(
        calls="answered", takes_tools=True, has_unseen_tools=True, runs_own_tools=True, owns_clock=True
    )
    _session: aiohttp.ClientSession

    def __init__(self, settings: Settings, headers: dict[str, str]) -> None:
        self._settings, self._headers = settings, headers
        self._url = http.check_url(settings.url).removesuffix("/api/v0")
        self.default_speech_engine = f"jarvis:{self._url}"

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        async with http.open_session(self._headers) as self._session:
            yield

    @asynccontextmanager
    async def converse(self, setup: ConversationSetup) -> AsyncIterator[Conversation]:
        conversation, zone = _Exchange(self, setup), setup.clock.timezone
        asked_at = time.perf_counter()
        dates: DateContext = await self.ask(
            "GET", "/generate/date-context", DateContext, params={"timezone": zone}
        )
        conversation.opening_stages = {"date_context": time.perf_counter() - asked_at}
        now = dates.current.datetime
        conversation.clock = Clock(now.replace(tzinfo=now.tzinfo or UTC).astimezone(ZoneInfo(zone)), zone)
        options = self._settings.options
        start = {
            "client_tools": [tool.spec for tool in setup.briefing.tools],
            "available_commands": [],
            **options,
            "conversation_id": setup.conversation_id,
            "node_context": {**options.get("node_context", {}), "timezone": zone, **setup.context},
        }
        started: Started = await self.ask("POST", "/conversation/start", Started, json=start)
        if started.status != "success":
            raise OutageError(f'the conversation did not start: its status is "{started.status}"')
        yield conversation

    async def ask(self, method: str, route: str, shape: type, **options: Any) -> Any:
        async with http.request(self._session, method, f"{self._url}/api/v0{route}", **options) as response:
            if response.status in (200, 202):
                return http.decode_json(await http.read_body(response), shape)
            error = await http.status_error(response, credentials=_CREDENTIALS)
            if "x-api-key" in error.message.lower():  # With no key at all, Jarvis answers 400.
                error.hint = f"check {_CREDENTIALS}"
            raise error


class _Exchange(Conversation):
    def __init__(self, target: JarvisTarget, setup: ConversationSetup) -> None:
        self._target, self._setup = target, setup
        self._open_question: ValidationRequest | None = None

    async def send(self, message: Message) -> AsyncGenerator[Event]:
        assert not isinstance(message, Greet), "it does not declare `greets`"
        body: dict[str, Any] = {"conversation_id": self._setup.conversation_id}
        if isinstance(message, ToolResults):
            body["tool_results"] = [
                {"tool_call_id": each.call_id, "output": output_of(each)} for each in message.results
            ]
        elif self._open_question:
            body["tool_results"] = [self._open_question.answered(message.text)]
        else:
            body["voice_command"] = message.text
        route = "/voice/command" if "voice_command" in body else "/voice/command/continue"
        reply: Reply = await self._target.ask("POST", route, Reply, json=body)
        self._open_question = reply.validation_request if reply.stop_reason == "validation_required" else None
        for event in reply.events(self._setup.briefing):
            yield event
