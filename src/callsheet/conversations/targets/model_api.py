"""The base of the `responses` and `anthropic` targets: their settings, and how a request is sent."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Sequence
from contextlib import aclosing, asynccontextmanager
from typing import Any, ClassVar, Literal
from urllib.parse import urlsplit

import aiohttp

from callsheet import plugins
from callsheet.conversations.targets.wire.openai_endings import rejected_call
from callsheet.conversations.targets.wire.replies import Document, Reply, waiting_call
from callsheet.model.case import Briefing, Tool
from callsheet.model.errors import OutageError, UsageError
from callsheet.model.events import Event, Stop
from callsheet.plugins.target import Backoff, Capabilities, FirstOutput, Signal, Target
from callsheet.support import http
from callsheet.support.refusals import Refusal
from callsheet.support.retries import RetriedRequest
from callsheet.support.server_sent_events import read_events

_PLACEHOLDER_MODEL = "default"


class Settings(plugins.Settings, frozen=True, kw_only=True):
    model: str | None = None
    stream: bool = False
    headers: dict[str, str] = {}
    proxy: str | None = None
    options: dict[str, Any] = {}
    calls: Literal["answered", "observed", "hidden"] = "answered"


class ModelApi(Target, ABC):
    """A model provider's API, which is sent the whole conversation in each request."""

    route: ClassVar[str]
    key_variable: ClassVar[str]
    greets: ClassVar[bool] = False
    session: aiohttp.ClientSession

    def __init__(self, settings: Settings, headers: dict[str, str]) -> None:
        self.settings, self._headers = settings, headers
        http.check_proxy(settings.proxy)
        base = urlsplit(http.check_url(settings.url))
        self.url = base._replace(path=base.path.rstrip("/").removesuffix(self.route) + self.route).geturl()
        self._own_tools = settings.options.get("tools", [])
        if not isinstance(self._own_tools, list):
            raise UsageError("`tools` in the target's options must be a list")
        is_answered = settings.calls == "answered"
        self.capabilities = Capabilities(
            calls=settings.calls,
            takes_tools=is_answered,
            takes_system=True,
            takes_history=True,
            greets=self.greets,
            has_unseen_tools=settings.calls != "observed",
            may_hide_calls=True,
            acts=not is_answered or bool(self._own_tools or settings.options.get("mcp_servers")),
        )

    @staticmethod
    @abstractmethod
    def definition_of(tool: Tool) -> Document:
        """A tool of the suite's, as this API wants it."""

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        # llama.cpp's server closes the connection after a stream, though it says that it will not.
        streams = self.settings.stream or self.settings.options.get("stream")
        session = http.open_session(self._headers, reuse=not streams, proxy=self.settings.proxy)
        async with session as self.session:
            yield

    def offered(self, briefing: Briefing) -> Sequence[Tool]:
        return briefing.tools if self.capabilities.takes_tools else ()

    def request_body(self, briefing: Briefing) -> Document:
        """All but the conversation. The suite's tools join those of `options`, which the server runs."""
        settings = self.settings
        body = {"model": _PLACEHOLDER_MODEL, **({"stream": True} if settings.stream else {})}
        body |= settings.options
        if tools := [*self._own_tools, *map(self.definition_of, self.offered(briefing))]:
            body["tools"] = tools
        return body | {"model": settings.model} if settings.model else body

    async def read_into(self, reply: Reply, body: Document) -> AsyncGenerator[Signal]:
        """Send `body`, and fill `reply`. If that fails, `reply` holds what had come."""
        try:
            async with aclosing(self._exchange(reply, body)) as signals:
                async for signal in signals:
                    yield signal
        except OutageError as error:
            if error.rule != "rejected-call":
                raise
            reply.stop = Stop("rejected_call", detail=error.message)  # The model's fault, and so no outage.

    async def _exchange(self, reply: Reply, body: Document) -> AsyncGenerator[Signal]:
        acts = self.capabilities.acts
        async with RetriedRequest(self.session, "POST", self.url, json=body, acts=acts) as request:
            async for seconds in request.waits():
                yield Backoff(seconds)
            response = request.response
            if response.status != 200:
                raise await self._refusal(response, body)
            if not _is_stream(response, was_asked_for=bool(body.get("stream"))):
                reply.take(http.decode_json(await http.read_body(response), Document))
                return
            async with aclosing(read_events(response, keep_unfinished=True)) as events:
                async for event in events:
                    had_output = reply.has_output
                    reply.add(event)
                    if reply.has_output and not had_output:
                        yield FirstOutput()
                    if reply.is_done:
                        return
        raise OutageError(f"the stream ended before {reply.last_event}", rule="cut-stream")

    def refuse_waiting_calls(self, events: Iterable[Event]) -> None:
        """An agent that was offered no tools must not wait for us to run one."""
        if not self.capabilities.takes_tools and (call := waiting_call(events)):
            hint = 'list it under the suite\'s `tools`, and give the target calls = "answered"'
            raise OutageError(f"the agent waits for its client to run {call.name}", hint=hint)

    async def _refusal(self, response: aiohttp.ClientResponse, body: Document) -> OutageError:
        refusal, credentials = await Refusal.read(response), f"{self.key_variable}, or the target's headers"
        error = rejected_call(refusal.details) or refusal.outage(credentials=credentials)
        if error.rule != "http-status":
            return error
        if body["model"] == _PLACEHOLDER_MODEL and "model" in error.message.lower():
            error.hint = "name a model with --model"
        elif response.status == 404 and not error.hint:
            error.hint = f"the address usually ends in /v1, and the server must have /v1{self.route}"
        return error


def _is_stream(response: aiohttp.ClientResponse, *, was_asked_for: bool) -> bool:
    """Some servers ignore `stream`, and some send a stream as plain text."""
    content_type = response.headers.get("Content-Type", "")
    return "event-stream" in content_type or (was_asked_for and "json" not in content_type)
