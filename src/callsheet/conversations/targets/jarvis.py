"""The `jarvis` target: Jarvis's command center, spoken to as one of its nodes would."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from datetime import UTC
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import aiohttp
from msgspec.structs import replace

from callsheet import plugins
from callsheet.conversations.targets.wire.jarvis import DateContext, Reply, Started, ValidationRequest
from callsheet.conversations.targets.wire.jarvis_audio import spoken_reply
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
    Signal,
    Target,
    ToolResults,
)
from callsheet.support import http
from callsheet.support.config import Config
from callsheet.support.notices import notify

_CREDENTIALS = "JARVIS_NODE_ID and JARVIS_NODE_KEY"
_SECONDS_TO_END = 3
_LONGEST_HEADER = 1 << 18  # One of them holds a spoken reply's whole text.


class Settings(plugins.Settings, frozen=True, kw_only=True):
    """The keys of a target of kind `jarvis`.

    Attributes:
        url: The command center's address, such as `http://127.0.0.1:7703`.
        headers: Headers to send with each request, those for speech included.
        options: Values to merge into the request that starts each conversation.
        proxy: The address of an HTTP proxy.
        stream: Uses the routes on which a reply comes as audio. `--stream` sets it too.
        acts: Set it if the command center's own tools change real things. Cases then run one at a time, and
            none is sent again unless you ask for repeats.
        available_commands: A JSON or YAML file with the list that the command center checks argument types
            against. The path starts from the folder of callsheet.toml.
    """

    headers: dict[str, str] = {}
    options: dict[str, Any] = {}
    proxy: str | None = None
    stream: bool = False
    acts: bool = False
    available_commands: str | None = None


def create(settings: Settings, config: Config) -> Target:
    headers = dict(settings.headers)
    node_id, node_key = config.variable("JARVIS_NODE_ID"), config.secret("JARVIS_NODE_KEY")
    if node_id and not node_key:
        raise UsageError(
            "JARVIS_NODE_ID is set, but JARVIS_NODE_KEY is not", hint="export it, or put it in .env"
        )
    if node_key and "x-api-key" not in map(str.lower, headers):
        headers["X-API-Key"] = f"{node_id}:{node_key}" if node_id else node_key
    http.check_proxy(settings.proxy)
    return JarvisTarget(_with_commands_read(settings, config), headers)


def _with_commands_read(settings: Settings, config: Config) -> Settings:
    if settings.available_commands is None:
        return settings
    if "available_commands" in settings.options:
        raise UsageError("`available_commands` is given twice", hint="remove it from the target's `options`")
    from callsheet.conversations.targets.jarvis_commands import read_commands

    commands = read_commands(config.folder / Path(settings.available_commands).expanduser())
    return replace(settings, options=settings.options | {"available_commands": commands})


class JarvisTarget(Target):
    _session: aiohttp.ClientSession

    def __init__(self, settings: Settings, headers: dict[str, str]) -> None:
        self._settings, self._headers = settings, headers
        self._url = http.check_url(settings.url).removesuffix("/api/v0")
        self.default_speech_engine = f"jarvis:{self._url}"
        self.capabilities = Capabilities(
            calls="answered",
            takes_tools=True,
            has_unseen_tools=True,
            runs_own_tools=True,
            owns_clock=True,
            acts=settings.acts,
            shares_state=settings.acts,
            speaks=settings.stream,
        )
        self._has_failed_to_end = False

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        async with http.open_session(self._headers, proxy=self._settings.proxy) as self._session:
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
        try:
            yield conversation
        finally:
            await self._end(setup.conversation_id)

    async def _end(self, conversation_id: str) -> None:
        """The turns are over and stand as they were, so a failure here is only told."""
        try:
            async with asyncio.timeout(_SECONDS_TO_END):
                async with self.answer(
                    "POST", "/conversation/end", json={"conversation_id": conversation_id}
                ):
                    return
        except (OutageError, TimeoutError) as error:
            why = error.message if isinstance(error, OutageError) else f"no answer in {_SECONDS_TO_END} s"
        if not self._has_failed_to_end:
            self._has_failed_to_end = True
            notify(f"warning: a conversation could not be ended, so its speaker may carry over: {why}")

    async def ask(self, method: str, route: str, shape: type, **options: Any) -> Any:
        async with self.answer(method, route, **options) as response:
            return http.decode_json(await http.read_body(response), shape)

    @asynccontextmanager
    async def answer(self, method: str, route: str, **options: Any) -> AsyncIterator[aiohttp.ClientResponse]:
        """A response with the status 200 or 202. Any other is an OutageError."""
        async with http.request(self._session, method, f"{self._url}/api/v0{route}", **options) as response:
            if response.status not in (200, 202):
                error = await http.status_error(response, credentials=_CREDENTIALS)
                if "x-api-key" in error.message.lower():  # With no key at all, Jarvis answers 400.
                    error.hint = f"check {_CREDENTIALS}"
                raise error
            yield response


class _Exchange(Conversation):
    def __init__(self, target: JarvisTarget, setup: ConversationSetup) -> None:
        self._target, self._setup = target, setup
        self._open_question: ValidationRequest | None = None

    async def send(self, message: Message) -> AsyncGenerator[Event | Signal]:
        body = self._body_for(message)
        route = "/voice/command" if "voice_command" in body else "/voice/command/continue"
        # The answer to a question may lead to a call, which the streamed continue route cannot give.
        streams = self._target.capabilities.speaks and not self._open_question
        reply: Reply | None = None
        self._open_question = None
        if streams:
            limits = {"max_field_size": _LONGEST_HEADER, "max_line_size": _LONGEST_HEADER}
            async with self._target.answer("POST", f"{route}/stream", json=body, **limits) as response:
                if response.status == 200:
                    async with aclosing(spoken_reply(response)) as events:
                        async for each in events:
                            yield each
                    return
                reply = http.decode_json(await http.read_body(response), Reply)
        # A command is never sent again, since it may have acted.
        if reply is None or (reply.fallback == "use_blocking_continue" and "tool_results" in body):
            reply = await self._target.ask("POST", route, Reply, json=body)
        if reply.stop_reason == "validation_required":
            self._open_question = reply.validation_request
        for event in reply.events():
            yield event

    def _body_for(self, message: Message) -> dict[str, Any]:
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
        return body
