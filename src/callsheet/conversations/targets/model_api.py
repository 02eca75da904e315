"""The base of the `responses` and `anthropic` targets, whose servers may run tools of their own."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import ClassVar

from callsheet.conversations.targets.model_server import (
    PLACEHOLDER_MODEL,
    ModelServer,
    Settings,
    is_stream,
    read_stream,
)
from callsheet.conversations.targets.wire.replies import Document, Reply
from callsheet.model.case import Briefing, Tool
from callsheet.model.errors import OutageError, UsageError
from callsheet.model.events import Stop
from callsheet.plugins.target import Backoff, Capabilities, Signal
from callsheet.support import http
from callsheet.support.retries import RetriedRequest


class ModelApi(ModelServer, ABC):
    greets: ClassVar[bool] = False

    def __init__(self, settings: Settings, headers: dict[str, str]) -> None:
        super().__init__(settings, headers)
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

    def offered(self, briefing: Briefing) -> Sequence[Tool]:
        return briefing.tools if self.capabilities.takes_tools else ()

    def request_body(self, briefing: Briefing) -> Document:
        """All but the conversation. The suite's tools join those of `options`, which the server runs."""
        settings = self.settings
        body = {"model": PLACEHOLDER_MODEL, **({"stream": True} if settings.stream else {})}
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
                raise await self.refusal(response, body)
            if not is_stream(response, body):
                reply.take(http.decode_json(await http.read_body(response), Document))
                return
            async with aclosing(read_stream(response, reply)) as signals:
                async for signal in signals:
                    yield signal
        if not reply.is_done:
            raise OutageError(f"the stream ended before {reply.last_event}", rule="cut-stream")
