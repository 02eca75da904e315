"""The `twilio` target: a phone agent that takes Twilio Media Streams. Callsheet plays Twilio."""

from base64 import b64encode
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from itertools import count
from typing import Any
from uuid import uuid4

from msgspec import Struct

from callsheet.conversations.targets.call_socket import CallSocket, check_socket_url, connect
from callsheet.model.errors import OutageError
from callsheet.plugins.live_call import (
    AudioChunk,
    AudioFormat,
    CallMessage,
    CallSignal,
    Cleared,
    Dtmf,
    EndSilence,
    HungUp,
    LiveCall,
    LiveSettings,
    LiveTarget,
    Mark,
)
from callsheet.plugins.target import Capabilities, ConversationSetup, Target
from callsheet.support.config import Config
from callsheet.support.extras import require_extra
from callsheet.support.http import check_proxy, decode_json

RATE = 8000


class Settings(LiveSettings, frozen=True, kw_only=True):
    """The keys of a target of kind `twilio`.

    Attributes:
        url: The agent's WebSocket for Media Streams, such as `ws://127.0.0.1:8765/ws`.
        headers: Headers to send when the call is placed.
        proxy: The address of an HTTP proxy.
        parameters: The values that `<Parameter>` would give in TwiML. A case's `context` is added to them.
    """

    headers: dict[str, str] = {}
    proxy: str | None = None
    parameters: dict[str, str] = {}
    # Nothing but silence shows that a reply is over, and a tool may be running.
    end_silence: EndSilence = 2.5


def create(settings: Settings, config: Config) -> Target:
    check_socket_url(settings.url, "twilio:ws://127.0.0.1:8765/ws")
    check_proxy(settings.proxy)
    require_extra("calls", "av")
    return TwilioTarget(settings)


class TwilioTarget(LiveTarget):
    capabilities = Capabilities(calls="hidden", is_live=True, takes_keypad=True, owns_clock=True, acts=True)
    settings: Settings

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @asynccontextmanager
    async def dial(self, setup: ConversationSetup) -> AsyncIterator[LiveCall]:
        parameters = self.settings.parameters | {name: str(value) for name, value in setup.context.items()}
        async with connect(self.settings.url, self.settings.headers, proxy=self.settings.proxy) as socket:
            call = _Call(socket)
            await call.start(parameters)
            try:
                yield call
            finally:
                await call.stop()


class _Media(Struct):
    payload: bytes


class _Message(Struct, rename="camel"):
    event: str
    stream_sid: str | None = None
    media: _Media | None = None
    mark: Mark | None = None


class _Call(LiveCall):
    format = AudioFormat(RATE)

    def __init__(self, socket: CallSocket) -> None:
        from av import CodecContext

        self._socket, self._stream = socket, f"MZ{uuid4().hex}"
        self._ids = {"accountSid": f"AC{'0' * 32}", "callSid": f"CA{uuid4().hex}"}
        self._numbers, self._chunks, self._samples_sent = count(1), count(1), 0
        self._encoder: Any = CodecContext.create("pcm_mulaw", "w")
        self._decoder: Any = CodecContext.create("pcm_mulaw", "r")
        self._encoder.format = "s16"
        for codec in (self._encoder, self._decoder):
            codec.sample_rate, codec.layout = RATE, "mono"

    async def start(self, parameters: dict[str, str]) -> None:
        await self._socket.send_json({"event": "connected", "protocol": "Call", "version": "1.0.0"})
        media_format = {"encoding": "audio/x-mulaw", "sampleRate": RATE, "channels": 1}
        details = {"tracks": ["inbound"], "customParameters": parameters, "mediaFormat": media_format}
        await self._send("start", {"streamSid": self._stream, **self._ids, **details})

    async def stop(self) -> None:
        await self._send("stop", self._ids)

    async def send(self, message: CallMessage) -> None:
        if isinstance(message, AudioChunk):
            timing = {"chunk": str(next(self._chunks)), "timestamp": str(self._samples_sent * 1000 // RATE)}
            self._samples_sent += len(message.pcm) // 2
            await self._send("media", {"track": "inbound", **timing, "payload": self._encoded(message.pcm)})
        elif isinstance(message, Dtmf):
            await self._send("dtmf", {"track": "inbound_track", "digit": message.key})
        elif isinstance(message, Mark):
            await self._send("mark", {"name": message.name})

    async def events(self) -> AsyncGenerator[CallSignal]:
        async with aclosing(self._socket.messages()) as messages:
            async for raw in messages:
                if not isinstance(raw, str):
                    hint = (
                        "Twilio's messages are JSON text; for Pipecat's own frames, use the `pipecat` target"
                    )
                    raise OutageError("the agent sent a binary message", hint=hint)
                message = decode_json(raw.encode(), _Message)
                if message.event in ("media", "mark", "clear") and message.stream_sid != self._stream:
                    hint = "give each message the `streamSid` of `start`"
                    raise OutageError(
                        f"Twilio would ignore this `{message.event}`: its stream is wrong", hint=hint
                    )
                if message.event == "media" and message.media and message.media.payload:
                    yield AudioChunk(self._decoded(message.media.payload), RATE)
                elif message.event == "clear":
                    yield Cleared()
                elif message.event == "mark" and message.mark:
                    yield message.mark
        yield HungUp()

    async def _send(self, event: str, details: dict[str, Any]) -> None:
        envelope = {"event": event, "sequenceNumber": str(next(self._numbers)), "streamSid": self._stream}
        await self._socket.send_json(envelope | {event: details})

    def _encoded(self, pcm: bytes) -> str:
        from av import AudioFrame

        frame = AudioFrame(format="s16", layout="mono", samples=len(pcm) // 2)
        frame.sample_rate = RATE
        frame.planes[0].update(pcm)
        return b64encode(b"".join(map(bytes, self._encoder.encode(frame)))).decode()

    def _decoded(self, payload: bytes) -> bytes:
        from av import Packet

        return b"".join(
            bytes(each.planes[0])[: each.samples * 2] for each in self._decoder.decode(Packet(payload))
        )
