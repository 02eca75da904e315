"""The `openai` target: any server with OpenAI's chat completions, plain or streamed."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager, nullcontext
from typing import Any, Literal
from urllib.parse import urlsplit

import aiohttp
import msgspec

from callsheet import plugins
from callsheet.conversations.targets.api_keys import with_api_key
from callsheet.conversations.targets.chat_messages import as_messages, opening_messages
from callsheet.conversations.targets.wire.openai import Completion, assistant_message, response_events
from callsheet.conversations.targets.wire.openai_endings import rejected_call
from callsheet.conversations.targets.wire.openai_stream import StreamedResponse
from callsheet.model.case import Briefing
from callsheet.model.errors import OutageError
from callsheet.model.events import Event, Stop
from callsheet.plugins.target import (
    Backoff,
    Capabilities,
    Conversation,
    ConversationSetup,
    FirstOutput,
    Message,
    Signal,
    Target,
)
from callsheet.support import http
from callsheet.support.config import Config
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
    calls: Literal["answered", "hidden"] = "answered"


def create(settings: Settings, config: Config) -> Target:
    http.check_proxy(settings.proxy)
    headers = with_api_key(settings.headers, http.check_url(settings.url), config, variable="OPENAI_API_KEY")
    return OpenAITarget(settings, headers)


class OpenAITarget(Target):
    session: aiohttp.ClientSession

    def __init__(self, settings: Settings, headers: dict[str, str]) -> None:
        self.settings, self._headers = settings, headers
        base = urlsplit(http.check_url(settings.url))
        path = base.path.rstrip("/").removesuffix("/chat/completions")
        self.url = base._replace(path=f"{path}/chat/completions").geturl()
        is_answered = settings.calls == "answered"
        self.capabilities = Capabilities(
            calls=settings.calls,
            takes_tools=is_answered,
            takes_system=True,
            takes_history=True,
            greets=True,
            has_unseen_tools=True,
            acts=not is_answered,
        )
        self._encoded_tools: dict[str, msgspec.Raw] = {}

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        # llama.cpp's server closes the connection after a stream, though it says that it will not.
        streams = self.settings.stream or self.settings.options.get("stream")
        async with http.open_session(
            self._headers, reuse=not streams, proxy=self.settings.proxy
        ) as self.session:
            yield

    def converse(self, setup: ConversationSetup) -> AbstractAsyncContextManager[Conversation]:
        return nullcontext(_Chat(self, setup))

    def request_body(self, messages: list[dict[str, Any]], briefing: Briefing) -> dict[str, Any]:
        settings = self.settings
        body: dict[str, Any] = {"model": _PLACEHOLDER_MODEL}
        if settings.stream:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        if briefing.tools and self.capabilities.takes_tools:
            if briefing.id not in self._encoded_tools:
                specs = [{"type": "function", "function": tool.spec["function"]} for tool in briefing.tools]
                self._encoded_tools[briefing.id] = msgspec.Raw(msgspec.json.encode(specs))
            body["tools"] = self._encoded_tools[briefing.id]
        body |= settings.options
        if settings.model:
            body["model"] = settings.model
        body["messages"] = messages
        return body


class _Chat(Conversation):
    def __init__(self, target: OpenAITarget, setup: ConversationSetup) -> None:
        self._target, self._briefing = target, setup.briefing
        self._messages = opening_messages(setup)

    async def send(self, message: Message) -> AsyncGenerator[Event | Signal]:
        self._messages += as_messages(message)
        target = self._target
        body = target.request_body(self._messages, self._briefing)
        acts = target.capabilities.acts
        try:
            async with RetriedRequest(target.session, "POST", target.url, json=body, acts=acts) as request:
                async for seconds in request.waits():
                    yield Backoff(seconds)
                response = request.response
                if response.status != 200:
                    raise await self._refusal(response, body)
                if _is_stream(response, was_asked_for=bool(body.get("stream"))):
                    stream = StreamedResponse()
                    async with aclosing(_read_into(stream, response)) as signals:
                        async for signal in signals:
                            yield signal
                    completion = stream.completion()
                else:
                    completion = http.decode_json(await http.read_body(response), Completion)
            events = response_events(completion)
        except OutageError as error:
            if error.rule != "rejected-call":
                raise
            yield Stop("rejected_call", detail=error.message)  # The model's fault, and so no outage.
            return
        assert completion.choices
        self._messages.append(assistant_message(events, completion.choices[0].message))
        for event in events:
            yield event

    async def _refusal(self, response: aiohttp.ClientResponse, body: dict[str, Any]) -> OutageError:
        refusal = await Refusal.read(response)
        if rejected := rejected_call(refusal.details):
            return rejected
        error = refusal.outage(credentials="OPENAI_API_KEY, or the target's headers")
        if error.rule != "http-status":
            return error
        if "v1/responses" in (said := refusal.field("message")):
            error.hint = f"test this model with --target responses:{self._target.settings.url}"
            if "reasoning_effort" in said:
                error.hint += ', or give this target `options = { reasoning_effort = "none" }`'
        elif body["model"] == _PLACEHOLDER_MODEL and "model" in error.message.lower():
            error.hint = "name a model with --model"
        elif response.status == 404 and not error.hint:
            error.hint = "the address of an OpenAI-style server usually ends in /v1"
        return error


async def _read_into(
    stream: StreamedResponse, response: aiohttp.ClientResponse
) -> AsyncGenerator[FirstOutput]:
    async with aclosing(read_events(response, keep_unfinished=True)) as events:
        async for event in events:
            had_output = stream.has_output
            stream.add(event)
            if stream.has_output and not had_output:
                yield FirstOutput()
            if stream.is_done:
                return


def _is_stream(response: aiohttp.ClientResponse, *, was_asked_for: bool) -> bool:
    """Some servers ignore `stream`, and some send a stream as plain text."""
    content_type = response.headers.get("Content-Type", "")
    return "event-stream" in content_type or (was_asked_for and "json" not in content_type)
