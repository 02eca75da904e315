"""The `gateway` target: an agent behind a streaming chat gateway, which runs its own tools."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from itertools import count
from typing import Literal

from callsheet import plugins
from callsheet.gateway.assertions import tool_index
from callsheet.gateway.client import Client, connect, new_id
from callsheet.gateway.codec import load_codec
from callsheet.gateway.codes import Code, GatewayError
from callsheet.gateway.frames import Frame
from callsheet.gateway.requests import create_channel, delete_channel, delete_channels
from callsheet.gateway.settings import Endpoint, find_token, gateway_settings, gateway_url
from callsheet.model.errors import OutageError, UnreachableError
from callsheet.model.events import Call, Event, Reasoning, Stop, Text, ToolResult, raw_arguments
from callsheet.plugins.target import (
    Capabilities,
    Conversation,
    ConversationSetup,
    FirstOutput,
    Message,
    Target,
    Utterance,
)
from callsheet.support.config import Config
from callsheet.support.http import check_proxy
from callsheet.support.notices import notify
from callsheet.support.text import excerpt

_REQUEST_SECONDS = 15.0  # For all but a turn, whose limit is the runner's.
_DELETE_SECONDS = 2.0
_RULES = {Code.NO_CONNECTION: "unreachable", Code.HELLO_REFUSED: "refused", Code.TURN_CUT: "cut-stream"}


class Settings(plugins.Settings, frozen=True, kw_only=True):
    """The keys of a target of kind `gateway`.

    Attributes:
        url: The gateway's WebSocket, such as `ws://127.0.0.1:8790/ws`.
        token: The gateway's token, in place of `ANDROID_TOKEN`.
        proxy: The address of an HTTP proxy.
        codec: A `python:MODULE` that translates the frames. The default is the `codec` in `[gateway]`.
        device: The device name that Callsheet gives when it connects.
        calls: Use `"hidden"` for a gateway that sends no tool frames.
    """

    token: str | None = None
    proxy: str | None = None
    codec: str | None = None
    device: str = "callsheet"
    calls: Literal["observed", "hidden"] = "observed"


def create(settings: Settings, config: Config) -> Target:
    if settings.codec:
        codec = load_codec(settings.codec, config, "targets")
    else:
        codec = load_codec(gateway_settings(config).codec, config, "gateway", "codec")
    endpoint = Endpoint(
        url=gateway_url(settings.url),
        token=find_token(settings.token, config),
        timeout=_REQUEST_SECONDS,
        device=settings.device,
        codec=codec,
        proxy=check_proxy(settings.proxy),
    )
    return GatewayTarget(endpoint, Capabilities(calls=settings.calls, owns_clock=True, acts=True))


@contextmanager
def _as_outage() -> Iterator[None]:
    try:
        yield
    except GatewayError as error:
        is_lasting = error.code in (Code.NO_CONNECTION, Code.NO_ACK, Code.HELLO_REFUSED)
        kind = UnreachableError if is_lasting else OutageError
        raise kind(error.message, rule=_RULES.get(error.code, "bad-response"), hint=error.hint) from error


class GatewayTarget(Target):
    def __init__(self, endpoint: Endpoint, capabilities: Capabilities) -> None:
        self.capabilities = capabilities
        self._endpoint = endpoint
        self._prefix = f"callsheet-{new_id()}-"
        self._numbers = count(1)
        self._undeleted: set[str] = set()

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        with _as_outage():
            async with connect(self._endpoint):
                pass
        try:
            yield
        finally:
            if self._undeleted:
                await self._sweep()

    async def _sweep(self) -> None:
        """For the channels of cases whose connection broke."""
        try:
            async with connect(self._endpoint) as client:
                _, left = await delete_channels(client, self._prefix)
        except GatewayError as error:
            notify(f"warning: {self._prefix}* channels may be left behind: {error}")
        else:
            if left:
                notify(f"warning: channels left behind: {excerpt(', '.join(left))}")

    @asynccontextmanager
    async def converse(self, setup: ConversationSetup) -> AsyncIterator[Conversation]:
        name = f"{self._prefix}{next(self._numbers)}"
        with _as_outage():
            async with connect(self._endpoint) as client:
                self._undeleted.add(name)
                chat_id = (await create_channel(client, name)).chat_id
                try:
                    yield _GatewayConversation(client, chat_id)
                finally:
                    client.endpoint = replace(self._endpoint, timeout=_DELETE_SECONDS)
                    with suppress(GatewayError):
                        await delete_channel(client, chat_id)
                        self._undeleted.discard(name)


def _is_output(frame: Frame) -> bool:
    has_words = frame.is_final or frame.type in ("message.update", "commentary")
    return frame.type == "tool.start" or (has_words and bool(frame.text().strip()))


class _GatewayConversation(Conversation):
    def __init__(self, client: Client, chat_id: str) -> None:
        self._client = client
        self._chat_id = chat_id
        self._call_numbers = count(1)

    async def send(self, message: Message) -> AsyncGenerator[Event | FirstOutput]:
        assert isinstance(message, Utterance), "observed calls are never answered"
        running: dict[object, Call] = {}
        has_begun = False
        with _as_outage():
            await self._client.begin_turn(message.text, self._chat_id)
            while not (frame := await self._client.next_of_turn()).is_final:
                self._client.check_room()
                if not has_begun and _is_output(frame):
                    has_begun = True
                    yield FirstOutput()
                if event := self._event(frame, running):
                    yield event
        if not has_begun and _is_output(frame):
            yield FirstOutput()
        if reasoning := frame.text("reasoning"):
            yield Reasoning(reasoning)
        if frame.text():
            yield Text(frame.text())
        yield Stop()

    def _event(self, frame: Frame, running: dict[object, Call]) -> Event | None:
        payload = frame.payload
        if frame.type == "commentary" and frame.text():
            return Text(frame.text(), interim=True)
        if frame.type == "tool.start":
            if not frame.text("name"):
                raise OutageError("a tool.start frame has no name")
            call_id, arguments = f"call_{next(self._call_numbers)}", raw_arguments(payload.get("args"))
            running[tool_index(payload)] = call = Call(call_id, frame.text("name"), arguments, observed=True)
            return call
        if frame.type == "tool.end" and (ended := running.pop(tool_index(payload), None)):
            result = payload.get("result")
            if payload.get("ok") is False:
                reason = result.get("error", result) if isinstance(result, dict) else result
                return ToolResult(ended.id, ended.name, error=str(reason or "the tool failed"))
            return ToolResult(ended.id, ended.name, result)
        return None
