"""What the `openai`, `responses` and `anthropic` targets share: settings, a session, streams and refusals."""

from abc import ABC
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Any, ClassVar, Literal, Protocol
from urllib.parse import urlsplit

import aiohttp

from callsheet import plugins
from callsheet.conversations.targets.wire.openai_endings import rejected_call
from callsheet.model.errors import OutageError
from callsheet.plugins.target import FirstOutput, Target
from callsheet.support import http
from callsheet.support.refusals import Refusal
from callsheet.support.server_sent_events import ServerSentEvent, read_events

PLACEHOLDER_MODEL = "default"


class Settings(plugins.Settings, frozen=True, kw_only=True):
    """The keys of a target that is a model provider's API.

    Attributes:
        url: The API's base address, such as `http://127.0.0.1:8080/v1`.
        model: The model's name. `--model` sets it too. Without either, the name `default` is sent.
        stream: Asks for a streamed response. `--stream` sets it too.
        headers: Headers to send with each request. An API key among them replaces the environment's.
        proxy: The address of an HTTP proxy.
        options: Values to merge into each request, such as `temperature`.
        calls: Use `"observed"` for an agent that runs its own tools and shows the calls, and `"hidden"` for
            one that does not show them. Neither is sent the suite's tools.
    """

    model: str | None = None
    stream: bool = False
    headers: dict[str, str] = {}
    proxy: str | None = None
    options: dict[str, Any] = {}
    calls: Literal["answered", "observed", "hidden"] = "answered"


class ModelServer(Target, ABC):
    """A model provider's API, which is sent the whole conversation in each request."""

    route: ClassVar[str]
    key_variable: ClassVar[str]
    session: aiohttp.ClientSession

    def __init__(self, settings: Settings, headers: dict[str, str]) -> None:
        self.settings, self._headers = settings, headers
        http.check_proxy(settings.proxy)
        base = urlsplit(http.check_url(settings.url))
        self.url = base._replace(path=base.path.rstrip("/").removesuffix(self.route) + self.route).geturl()

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        # llama.cpp's server closes the connection after a stream, though it says that it will not.
        streams = self.settings.stream or self.settings.options.get("stream")
        session = http.open_session(self._headers, reuse=not streams, proxy=self.settings.proxy)
        async with session as self.session:
            yield

    async def refusal(self, response: aiohttp.ClientResponse, body: dict[str, Any]) -> OutageError:
        """The error for a `response` to `body` whose status is not 200."""
        refusal, credentials = await Refusal.read(response), f"{self.key_variable}, or the target's headers"
        error = rejected_call(refusal.details) or refusal.outage(credentials=credentials)
        if error.rule != "http-status":
            return error
        if hint := self.hint_for(refusal):
            error.hint = hint
        elif body["model"] == PLACEHOLDER_MODEL and "model" in error.message.lower():
            error.hint = "name a model with --model"
        elif response.status == 404 and not error.hint:
            error.hint = f"the address usually ends in /v1, and the server must have /v1{self.route}"
        return error

    def hint_for(self, refusal: Refusal) -> str | None:
        """For a refusal that only this API gives."""
        return None


class Stream(Protocol):
    """Puts a streamed response together."""

    has_output: bool
    is_done: bool

    def add(self, event: ServerSentEvent) -> None: ...


def is_stream(response: aiohttp.ClientResponse, body: dict[str, Any]) -> bool:
    """Some servers ignore the `stream` in `body`, and some send a stream as plain text."""
    content_type = response.headers.get("Content-Type", "")
    return "event-stream" in content_type or (bool(body.get("stream")) and "json" not in content_type)


async def read_stream(response: aiohttp.ClientResponse, into: Stream) -> AsyncGenerator[FirstOutput]:
    """Until `into` is done, or the response ends."""
    async with aclosing(read_events(response, keep_unfinished=True)) as events:
        async for event in events:
            had_output = into.has_output
            into.add(event)
            if into.has_output and not had_output:
                yield FirstOutput()
            if into.is_done:
                return
