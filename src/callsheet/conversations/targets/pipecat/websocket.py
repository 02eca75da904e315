"""A call to a Pipecat agent over its WebSocket, whose messages are protobuf frames."""

from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import Any

import msgspec
from google.protobuf.message import DecodeError

from callsheet.conversations.targets.call_socket import CallSocket, connect
from callsheet.conversations.targets.pipecat import rtvi
from callsheet.conversations.targets.pipecat.frames import Frame
from callsheet.model.errors import OutageError
from callsheet.model.events import Event
from callsheet.plugins.live_call import (
    AudioChunk,
    AudioFormat,
    CallMessage,
    CallSignal,
    Cleared,
    Dtmf,
    HungUp,
    LiveCall,
)

_SERIALIZER = (
    "give the agent's transport a ProtobufFrameSerializer; for Twilio's messages, use the `twilio` target"
)


@asynccontextmanager
async def dial(
    url: str, headers: Mapping[str, str], rate: int, proxy: str | None = None
) -> AsyncIterator[LiveCall]:
    async with connect(url, headers, proxy=proxy) as socket:
        call = _Call(socket, rate)
        await call.send_rtvi(rtvi.client_ready())
        yield call


class _Call(LiveCall):
    def __init__(self, socket: CallSocket, rate: int) -> None:
        self._socket, self.format = socket, AudioFormat(rate)

    async def send(self, message: CallMessage) -> None:
        if isinstance(message, AudioChunk):
            frame = Frame(audio={"audio": message.pcm, "sample_rate": message.rate, "num_channels": 1})
            await self._socket.send_bytes(frame.SerializeToString())
        elif isinstance(message, Dtmf):
            await self.send_rtvi(rtvi.key_press(message.key))

    async def send_rtvi(self, message: dict[str, Any]) -> None:
        frame = Frame(message={"data": msgspec.json.encode(message).decode()})
        await self._socket.send_bytes(frame.SerializeToString())

    async def events(self) -> AsyncGenerator[CallSignal | Event]:
        reader = rtvi.Reader()
        async with aclosing(self._socket.messages()) as messages:
            async for raw in messages:
                frame = _decoded(raw)
                if frame.HasField("audio"):
                    for event in reader.hear(_chunk(frame.audio)):
                        yield event
                elif frame.HasField("interruption"):
                    yield Cleared()
                elif frame.HasField("message"):
                    for event in reader.read(frame.message.data):
                        yield event
        yield HungUp()


def _decoded(raw: bytes | str) -> Any:
    if isinstance(raw, str):
        raise OutageError("the agent sent text, and not a protobuf frame", hint=_SERIALIZER)
    try:
        return Frame.FromString(raw)
    except DecodeError as error:
        raise OutageError("the agent sent a frame that does not decode", hint=_SERIALIZER) from error


def _chunk(audio: Any) -> AudioChunk:
    if audio.num_channels > 1:
        raise OutageError(
            f"the agent's audio has {audio.num_channels} channels", hint="set audio_out_channels to 1"
        )
    if audio.audio.startswith(b"RIFF"):
        raise OutageError("the agent's audio has a WAV header in each frame", hint="turn add_wav_header off")
    return AudioChunk(audio.audio, audio.sample_rate)
