"""The `realtime` target: a model behind OpenAI's Realtime protocol. Callsheet plays the application."""

from base64 import b64decode, b64encode
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager
from typing import Any

from yarl import URL

from callsheet.conversations.targets.api_keys import with_api_key
from callsheet.conversations.targets.call_socket import CallSocket, check_socket_url, connect
from callsheet.conversations.targets.wire import realtime as wire
from callsheet.conversations.targets.wire.openai import tool_message
from callsheet.model.errors import OutageError, UsageError
from callsheet.model.events import Call, Event, Stop, Text, raw_arguments
from callsheet.plugins.live_call import (
    AudioChunk,
    AudioFormat,
    CallMessage,
    CallSignal,
    Cleared,
    Heard,
    LiveCall,
    LiveSettings,
    LiveTarget,
    Unplayed,
    Working,
)
from callsheet.plugins.target import Capabilities, ConversationSetup, FirstOutput, Greet, Target, ToolResults
from callsheet.support.config import Config
from callsheet.support.http import check_proxy, decode_json
from callsheet.support.notices import notify
from callsheet.support.text import excerpt

_BYTES_A_MILLISECOND = 2 * wire.RATE // 1000
_TRUNCATION = "truncate_"
_OUR_FORMAT = "Callsheet sends and plays only audio/pcm at 24000 Hz"


class Settings(LiveSettings, frozen=True, kw_only=True):
    """The keys of a target of kind `realtime`.

    Attributes:
        url: The model's WebSocket, such as `ws://127.0.0.1:8765/v1/realtime`.
        model: The model's name, which is added to the address. `--model` sets it too.
        headers: Headers to send when the call is placed. An `Authorization` replaces `OPENAI_API_KEY`.
        proxy: The address of an HTTP proxy.
        options: Values to merge into the session's settings.
    """

    model: str | None = None
    headers: dict[str, str] = {}
    proxy: str | None = None
    options: dict[str, Any] = {}


def create(settings: Settings, config: Config) -> Target:
    url = URL(check_socket_url(settings.url, "realtime:ws://127.0.0.1:8765/v1/realtime"))
    check_proxy(settings.proxy)
    if other := wire.other_audio_format(settings.options):
        raise UsageError(f"in the target's `options`, {other}", hint=f"leave it out: {_OUR_FORMAT}")
    headers = with_api_key(settings.headers, str(url), config, variable="OPENAI_API_KEY")
    model = settings.model or settings.options.get("model")
    return RealtimeTarget(settings, str(url.update_query(model=str(model)) if model else url), headers)


class RealtimeTarget(LiveTarget):
    settings: Settings

    def __init__(self, settings: Settings, url: str, headers: dict[str, str]) -> None:
        self.settings, self._url, self._headers = settings, url, headers
        # The address chooses the model, and a session cannot change it.
        self._options = {key: value for key, value in settings.options.items() if key != "model"}
        self.capabilities = Capabilities(
            calls="answered",
            takes_tools=True,
            takes_system=True,
            takes_history=True,
            has_unseen_tools=True,
            greets=True,
            is_live=True,
            sends_text=True,
            transcribes=bool(wire.setting(settings.options, "audio.input.transcription")),
        )

    @asynccontextmanager
    async def dial(self, setup: ConversationSetup) -> AsyncIterator[LiveCall]:
        session, credentials = (
            wire.session_for(setup, self._options),
            "OPENAI_API_KEY or the target's headers",
        )
        async with (
            connect(self._url, self._headers, credentials=credentials, proxy=self.settings.proxy) as socket,
            aclosing(_server_events(socket)) as incoming,
        ):
            await _start(session, socket, incoming)
            interrupts = wire.setting(session, "audio.input.turn_detection.interrupt_response")
            call = _Call(socket, incoming, can_be_interrupted=interrupts is not False)
            for message in setup.history:
                await call.add_message(message)
            yield call


async def _server_events(socket: CallSocket) -> AsyncGenerator[wire.ServerEvent]:
    """The protocol has no hang-up, so even a clean close is an error."""
    async with aclosing(socket.messages()) as messages:
        async for raw in messages:
            if not isinstance(raw, str):
                hint = "the Realtime protocol is JSON text; for Pipecat's frames, use the `pipecat` target"
                raise OutageError("the server sent a binary message", hint=hint)
            yield decode_json(raw.encode(), wire.ServerEvent)
    raise OutageError("the server closed the session", rule="cut-stream")


async def _start(
    session: dict[str, Any], socket: CallSocket, incoming: AsyncIterator[wire.ServerEvent]
) -> None:
    """Waits for the server's yes. Without it, the call would test a session that lacks the suite's tools."""
    await socket.send_json({"type": "session.update", "session": session})
    async for event in incoming:
        if event.type == "error":
            hint = "check the target's `model` and `options`, and the suite's tools"
            raise OutageError(f"the server refused the session: {event.error or wire.Problem()}", hint=hint)
        if event.type == "session.updated":
            if other := wire.other_audio_format(event.session):
                raise OutageError(f"the server's {other}", hint=_OUR_FORMAT)
            return


class _Response:
    """Gathers one response. Servers give its parts as they end, or only in `response.done`, or both ways."""

    def __init__(self) -> None:
        self._has_begun = False
        self._said_items: set[str | None] = set()
        self._calls: dict[str | None, Call] = {}

    def begin(self) -> Iterator[FirstOutput]:
        if not self._has_begun:
            self._has_begun = True
            yield FirstOutput()

    def say(self, item_id: str | None, words: str) -> Iterator[Text]:
        if words.strip():
            self._said_items.add(item_id)
            yield Text(words)

    def add_call(self, made: wire.Item | wire.ServerEvent) -> None:
        self._calls[made.call_id] = Call(made.call_id or "", made.name or "", raw_arguments(made.arguments))

    def end(self, response: wire.Response) -> Iterator[Event | Working]:
        was_cancelled = response.status == "cancelled"
        for item in response.output or ():
            if item.type == "function_call":
                self.add_call(item)
            elif item.type == "message" and item.id not in self._said_items:
                yield from self.say(item.id, item.words)
        _raise_if_unfinished(response)
        # A call that the caller cut off halfway was never made.
        calls = [call for call in self._calls.values() if not was_cancelled or call.args is not None]
        yield from calls
        usage = response.usage or wire.Usage()
        yield Stop("tool_calls" if calls else "complete", usage.input_tokens, usage.output_tokens)
        yield Working(bool(calls))


def _raise_if_unfinished(response: wire.Response) -> None:
    details = response.status_details or wire.StatusDetails()
    if response.status == "failed":
        raise OutageError(f"the response failed: {details.error or wire.Problem()}", rule="crashed")
    if response.status == "incomplete":
        is_too_long = details.reason == "max_output_tokens"
        raise OutageError(
            f"the response was cut off: {excerpt(details.reason or 'no reason given')}",
            rule="cut-response",
            hint="raise `max_output_tokens` in the target's `options`" if is_too_long else None,
        )


class _Call(LiveCall):
    format = AudioFormat(wire.RATE)

    def __init__(
        self, socket: CallSocket, incoming: AsyncIterator[wire.ServerEvent], *, can_be_interrupted: bool
    ) -> None:
        self._socket, self._incoming, self._can_be_interrupted = socket, incoming, can_be_interrupted
        self._response = _Response()
        self._is_responding = self._is_caller_speaking = self._owes_request = False
        self._audio_bytes: dict[str, int] = {}  # By item, in the order of playing, since the last clear.
        self._truncated: set[str] = set()

    async def add_message(self, message: dict[str, Any]) -> None:
        for item in wire.items_of(message):
            await self._socket.send_json({"type": "conversation.item.create", "item": item})

    async def send(self, message: CallMessage) -> None:
        if isinstance(message, AudioChunk):
            audio = b64encode(message.pcm).decode()
            await self._socket.send_json({"type": "input_audio_buffer.append", "audio": audio})
        elif isinstance(message, Unplayed):
            await self._truncate(round(message.seconds * 1000))
        elif isinstance(message, Greet):
            await self._request_response()
        elif isinstance(message, ToolResults):
            for result in message.results:
                await self.add_message(tool_message(result))
            await self._request_response()

    async def _request_response(self) -> None:
        """The server allows one response at a time, and starts one itself when the caller stops."""
        self._owes_request = self._is_responding and not self._is_caller_speaking
        if not (self._is_responding or self._is_caller_speaking):
            await self._socket.send_json({"type": "response.create"})

    async def _truncate(self, unplayed_ms: int) -> None:
        """Tells the server how much of each item was played, or the model would think that all was heard."""
        items, self._audio_bytes = self._audio_bytes, {}
        for item_id, size in reversed(items.items()):
            length_ms = size // _BYTES_A_MILLISECOND
            if unplayed_ms > 0 and item_id not in self._truncated:
                self._truncated.add(item_id)
                cut = {
                    "item_id": item_id,
                    "content_index": 0,
                    "audio_end_ms": max(length_ms - unplayed_ms, 0),
                }
                event_id = f"{_TRUNCATION}{len(self._truncated)}"
                await self._socket.send_json(
                    {"type": "conversation.item.truncate", "event_id": event_id, **cut}
                )
            unplayed_ms -= length_ms

    async def events(self) -> AsyncGenerator[CallSignal | Event]:
        async for event in self._incoming:
            for signal in self._read(event):
                yield signal
            if self._owes_request and event.type == "response.done":
                await self._request_response()

    def _read(self, event: wire.ServerEvent) -> Iterator[CallSignal | Event]:
        match event.type:
            case "input_audio_buffer.speech_started":
                self._is_caller_speaking = True
                if self._can_be_interrupted:
                    yield Cleared()
            case "input_audio_buffer.speech_stopped":
                self._is_caller_speaking = False
            case "conversation.item.input_audio_transcription.completed":
                yield Heard(event.transcript or "")
            case "error":
                self._take_error(event.error or wire.Problem())
            case _:
                yield from self._read_response(event)

    def _read_response(self, event: wire.ServerEvent) -> Iterator[CallSignal | Event]:
        match event.type:
            case "response.created":
                self._is_responding, self._is_caller_speaking = True, False
                yield Working(True)
            case "response.output_audio_transcript.delta" | "response.function_call_arguments.delta":
                yield from self._response.begin()
            case "response.output_audio.delta":
                yield from self._response.begin()
                yield self._audio(event)
            case "response.output_audio_transcript.done":
                yield from self._response.say(event.item_id, event.transcript or "")
            case "response.function_call_arguments.done":
                self._response.add_call(event)
            case "response.done":
                yield from self._end(event.response)
            case "response.audio.delta":
                raise OutageError("the server speaks the beta Realtime protocol", hint="use its current one")

    def _audio(self, event: wire.ServerEvent) -> AudioChunk:
        try:
            pcm = b64decode(event.delta, validate=True)
        except (ValueError, TypeError) as error:
            raise OutageError(f"the server's audio is not base64: {excerpt(str(event.delta))}") from error
        if event.item_id:
            self._audio_bytes[event.item_id] = self._audio_bytes.get(event.item_id, 0) + len(pcm)
        return AudioChunk(pcm, wire.RATE)

    def _end(self, response: wire.Response) -> Iterator[CallSignal | Event]:
        if response.status == "cancelled" and self._audio_bytes:  # It was on its way at the first clear.
            yield Cleared()
        ended, self._response, self._is_responding = self._response, _Response(), False
        yield from ended.end(response)

    def _take_error(self, problem: wire.Problem) -> None:
        """Two errors follow from our own timing, and say nothing about the assistant."""
        if problem.code == "conversation_already_has_active_response":
            self._owes_request = True
        elif (problem.event_id or "").startswith(_TRUNCATION):
            notify(f"the server would not shorten an interrupted reply: {problem}")
        else:
            raise OutageError(f"the server reported an error: {problem}", rule="crashed")
