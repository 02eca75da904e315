"""The `a2a` target: an agent that speaks A2A, the protocol between agents, in version 1.0 or 0.3."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager, nullcontext
from typing import Any, Literal

import aiohttp
from yarl import URL

from callsheet import plugins
from callsheet.conversations.targets.wire import a2a as wire
from callsheet.conversations.targets.wire.a2a_card import endpoint_of, fetch_card
from callsheet.conversations.targets.wire.a2a_events import Approval, read_response, text_of
from callsheet.conversations.targets.wire.a2a_response import Response
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Event, Stop, Text, ToolResult
from callsheet.plugins.approvals import approves
from callsheet.plugins.target import (
    Backoff,
    Capabilities,
    Conversation,
    ConversationSetup,
    FirstOutput,
    Message,
    Signal,
    Target,
    Utterance,
)
from callsheet.support import http
from callsheet.support.config import Config
from callsheet.support.retries import RetriedRequest
from callsheet.support.server_sent_events import read_events
from callsheet.support.text import excerpt

_POLL_SECONDS = 0.2


class Settings(plugins.Settings, frozen=True, kw_only=True):
    """The keys of a target of kind `a2a`.

    Attributes:
        url: The address of the agent or of its card, such as `http://127.0.0.1:8000`.
        headers: Headers to send with each request.
        proxy: The address of an HTTP proxy.
        options: Values to merge into the `params` of each message.
        stream: Streams each task, which gives the time to first output. `--stream` sets it too.
        version: The version of A2A to speak. By default, it is the newest that the card offers.
        endpoint: The address to post to, in place of the one on the card.
        calls: Use `"observed"` if the agent reports every tool call. `"hidden"` skips the cases that check
            calls.
    """

    headers: dict[str, str] = {}
    proxy: str | None = None
    options: dict[str, Any] = {}
    stream: bool = False
    version: wire.Version | None = None
    endpoint: str | None = None
    calls: Literal["observed", "hidden"] | None = None


def create(settings: Settings, _config: Config) -> Target:
    return A2aTarget(settings)


class A2aTarget(Target):
    session: aiohttp.ClientSession
    version: wire.Version
    endpoint: str
    tenant: str | None

    def __init__(self, settings: Settings) -> None:
        self.settings, self._address = settings, http.check_url(settings.url)
        if settings.endpoint:
            http.check_url(settings.endpoint)
        self.capabilities = Capabilities(
            calls=settings.calls or "observed", may_hide_calls=True, owns_clock=True, acts=True
        )

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        async with http.open_session(self.settings.headers, proxy=self.settings.proxy) as self.session:
            await self._read_card()
            yield

    async def _read_card(self) -> None:
        address = URL(self._address)
        card = await fetch_card(self.session, address)
        self.version, interface = card.choose(self.settings.version)
        self.endpoint = (self.settings.endpoint or "").strip() or endpoint_of(interface, address)
        self.tenant = interface.tenant
        if self.settings.stream and not card.streams:
            raise OutageError("the agent's card says that it does not stream", hint="run it without --stream")

    def converse(self, setup: ConversationSetup) -> AbstractAsyncContextManager[Conversation]:
        return nullcontext(_Context(self, setup))

    async def ask(
        self, action: wire.Action, params: dict[str, Any], into: Response
    ) -> AsyncGenerator[Signal]:
        """Sends one request, and adds what comes back to `into`."""
        body = wire.request(
            self.version, action, {"tenant": self.tenant, **params} if self.tenant else params
        )
        headers: dict[str, str] = {"A2A-Version": self.version} if self.version != "0.3" else {}
        if action == "stream":
            headers["Accept"] = "text/event-stream"
        async with RetriedRequest(self.session, "POST", self.endpoint, json=body, headers=headers) as request:
            async for seconds in request.waits():
                yield Backoff(seconds)
            if request.response.status != 200:
                raise await http.status_error(request.response, credentials="the target's headers")
            if request.response.content_type != "text/event-stream":
                into.add(wire.read_update(await http.read_body(request.response)))
                return
            async with aclosing(_read_stream(request.response, into)) as signals:
                async for signal in signals:
                    yield signal


async def _read_stream(stream: aiohttp.ClientResponse, into: Response) -> AsyncGenerator[Signal]:
    has_begun = False
    async with aclosing(read_events(stream)) as events:
        async for event in events:
            if event.name == "error" and b'"jsonrpc"' not in event.data:
                raise wire.reported_error(event.data.decode(errors="replace"))
            into.add(wire.read_update(event.data))
            if not has_begun and any(text_of(each.parts, "") for each in into.outputs.values()):
                has_begun = True
                yield FirstOutput()
            if into.is_over:
                return
    raise OutageError("the stream ended while the agent was still at work", rule="cut-stream")


class _Context(Conversation):
    """The agent keeps the history, under an id that it gives us."""

    def __init__(self, target: A2aTarget, setup: ConversationSetup) -> None:
        self._target, self._setup = target, setup
        self._context_id: str | None = None
        self._waiting: Response | None = None  # The last one, if its task waits for the user.
        self._approvals: list[Approval] = []
        self._call_ids: set[str] = set()
        self._reports_calls = target.settings.calls == "observed"

    async def send(self, message: Message) -> AsyncGenerator[Event | Signal]:
        assert isinstance(message, Utterance)  # It takes no tools, and cannot be asked to greet.
        is_approved = bool(self._approvals) and approves(message.text)
        parts = [each.answer(is_approved=is_approved) for each in self._approvals] or [{"text": message.text}]
        response = Response(message_id := wire.new_id(), self._waiting)
        try:
            async with aclosing(self._read_into(response, self._params(message_id, parts))) as signals:
                async for signal in signals:
                    yield signal
        except OutageError:
            for event in read_response(response, answered=self._approvals, is_approved=is_approved)[0]:
                yield event  # They show how far it got.
            raise
        events, self._approvals = read_response(response, answered=self._approvals, is_approved=is_approved)
        for event in events:
            yield event
        _check_outcome(response, events)
        yield self._finish(response, events)

    def _params(self, message_id: str, parts: list[dict[str, Any]]) -> dict[str, Any]:
        version, params = self._target.version, dict(self._target.settings.options)
        task_id = self._waiting.task_id if self._waiting else None
        params["message"] = wire.user_message(
            version, parts, messageId=message_id, contextId=self._context_id, taskId=task_id
        )
        if self._setup.context:
            params["metadata"] = {**params.get("metadata", {}), **self._setup.context}
        if version == "0.3":
            params["configuration"] = {"blocking": True, **params.get("configuration", {})}
        return params

    async def _read_into(self, response: Response, params: dict[str, Any]) -> AsyncGenerator[Signal]:
        action: wire.Action = "stream" if self._target.settings.stream else "send"
        while True:
            async with aclosing(self._target.ask(action, params, response)) as signals:
                async for signal in signals:
                    yield signal
            if response.is_over:
                return
            await asyncio.sleep(_POLL_SECONDS)
            action, params = "get", {"id": response.task_id}

    def _finish(self, response: Response, events: list[Event]) -> Stop:
        self._context_id = response.context_id or self._context_id
        self._waiting = response if response.state == "input-required" else None
        self._call_ids |= {
            each.id for each in (*events, *self._approvals) if isinstance(each, Call | Approval)
        }
        self._reports_calls |= bool(self._call_ids) or response.is_from_adk
        lacks_call = any(
            isinstance(each, ToolResult) and each.call_id not in self._call_ids for each in events
        )
        reason: Literal["question", "complete"] = "question" if self._waiting else "complete"
        return Stop(reason, *response.tokens(), calls_hidden=lacks_call or not self._reports_calls)


def _check_outcome(response: Response, events: list[Event]) -> None:
    """A task that was rejected with words is a refusal, which a case may well expect."""
    state = response.state
    if state in ("completed", "input-required"):
        return
    if state == "rejected" and any(isinstance(each, Text) for each in events):
        return
    last_words = response.status and response.status.message
    said = excerpt(text_of(last_words.parts) if last_words else "") or "no reason given"
    hint = "give the target the credentials that it wants, in `headers`" if state == "auth-required" else None
    raise OutageError(f'the task ended in the state "{excerpt(state)}": {said}', rule="crashed", hint=hint)
