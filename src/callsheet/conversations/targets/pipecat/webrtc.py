"""A call to a Pipecat agent over WebRTC: Opus both ways, and RTVI on a data channel."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from fractions import Fraction
from typing import Any, Literal

import msgspec
import numpy as np
from aiortc import (
    MediaStreamTrack,
    RTCBundlePolicy,
    RTCConfiguration,
    RTCIceServer,
    RTCPeerConnection,
    RTCSessionDescription,
)
from aiortc.mediastreams import MediaStreamError
from av import AudioFrame

from callsheet.conversations.targets.pipecat import network, rtvi
from callsheet.model.errors import OutageError
from callsheet.model.events import Event
from callsheet.plugins.live_call import (
    AudioChunk,
    AudioFormat,
    CallMessage,
    CallSignal,
    Dtmf,
    HungUp,
    LiveCall,
)
from callsheet.support import http
from callsheet.support.files import MEGABYTE
from callsheet.support.text import excerpt

RATE = 48_000
CONNECT_SECONDS = 10.0
DROP_SECONDS = 5.0  # Even a silent agent sends a report every second or so. ICE would take 30 s to notice.
_IDLE_PEAK = 4  # Of 32,768. Opus does not give silence back as zeros.
_NO_PATH = "UDP must pass between the two machines; across NAT, name a server in `ice_servers`"


class _Answer(msgspec.Struct):
    sdp: str
    type: Literal["answer"]


@asynccontextmanager
async def dial(
    url: str, headers: Mapping[str, str], ice_servers: Sequence[network.IceServer], proxy: str | None = None
) -> AsyncIterator[LiveCall]:
    # A list, even when empty: given None, aiortc would ask a public STUN server.
    servers = [RTCIceServer(each.url, each.username, each.credential) for each in ice_servers]
    peer = RTCPeerConnection(RTCConfiguration(servers, bundlePolicy=RTCBundlePolicy.MAX_BUNDLE))
    try:
        call, is_local = _Call(peer), network.stays_on_loopback(url)
        if is_local:
            network.bind_to_loopback(call.audio.sender.transport.transport.iceGatherer)
        await peer.setLocalDescription(await peer.createOffer())
        answer = await _exchange(url, headers, peer.localDescription.sdp, proxy)
        await call.accept(answer, is_local=is_local)
        yield call
    finally:
        await asyncio.shield(peer.close())


async def _exchange(url: str, headers: Mapping[str, str], offer: str, proxy: str | None) -> str:
    async with (
        http.open_session(headers, reuse=False, proxy=proxy) as session,
        http.request(session, "POST", url, json={"sdp": offer, "type": "offer"}) as response,
    ):
        if not 200 <= response.status < 300:
            error = await http.status_error(response, credentials="the target's headers")
            error.hint = error.hint or "Pipecat takes offers at /api/offer; for its WebSocket, write ws://"
            raise error
        answer: _Answer = http.decode_json(await http.read_body(response, MEGABYTE), _Answer)
    return answer.sdp


class _Microphone(MediaStreamTrack):
    kind = "audio"

    def __init__(self) -> None:
        super().__init__()
        # So short that an encoder which falls behind makes our frames late, and that is recorded.
        self.waiting: asyncio.Queue[bytes] = asyncio.Queue(1)
        self._samples_sent = 0

    async def recv(self) -> AudioFrame:
        samples = np.frombuffer(await self.waiting.get(), "<i2")
        frame = AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
        frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), self._samples_sent
        self._samples_sent += len(samples)
        return frame


class _Call(LiveCall):
    format = AudioFormat(RATE)

    def __init__(self, peer: RTCPeerConnection) -> None:
        self._peer, self._microphone = peer, _Microphone()
        self._arrivals: asyncio.Queue[str | bytes | AudioChunk | HungUp | OutageError] = asyncio.Queue()
        self._settled = asyncio.Event()
        self.audio = peer.addTransceiver(self._microphone, "sendrecv")
        self._channel = peer.createDataChannel("chat")
        self._channel.on("open", self._settled.set)
        self._channel.on("message", self._arrivals.put_nowait)
        peer.on("connectionstatechange", self._note_state)

    def _note_state(self) -> None:
        if (state := self._peer.connectionState) in ("closed", "failed"):
            self._settled.set()
            self._arrivals.put_nowait(HungUp() if state == "closed" else _dropped())

    async def accept(self, answer: str, *, is_local: bool) -> None:
        usable = network.without_other_machines(answer) if is_local else answer
        if usable != answer and "a=candidate:" not in usable:
            raise OutageError(
                "the agent offers no address on this machine, and a call to loopback stays on it",
                rule="unreachable",
                hint="if it is in a container or behind a tunnel, give its address on the network",
            )
        try:
            await self._peer.setRemoteDescription(RTCSessionDescription(usable, "answer"))
        except Exception as error:  # aiortc's parser raises whatever it trips on.
            reason = excerpt(str(error) or type(error).__name__)
            raise OutageError(f"the agent's answer is not a usable session description: {reason}") from error
        if self.audio.currentDirection != "sendrecv":
            raise OutageError("the agent's answer does not take audio both ways")
        with suppress(TimeoutError):
            await asyncio.wait_for(self._settled.wait(), CONNECT_SECONDS)
        if self._channel.readyState != "open":
            message = "the agent answered the offer, but no connection followed"
            raise OutageError(message, rule="unreachable", hint=_NO_PATH)
        self._send_rtvi(rtvi.client_ready())

    async def send(self, message: CallMessage) -> None:
        if isinstance(message, AudioChunk) and self._peer.connectionState == "connected":
            await self._microphone.waiting.put(message.pcm)
        elif isinstance(message, Dtmf):
            self._send_rtvi(rtvi.key_press(message.key))

    def _send_rtvi(self, message: dict[str, Any]) -> None:
        if self._channel.readyState == "open":
            self._channel.send(msgspec.json.encode(message).decode())

    async def events(self) -> AsyncGenerator[CallSignal | Event]:
        reader = rtvi.Reader()
        tasks = [asyncio.create_task(work) for work in (self._receive_audio(), self._watch_for_a_drop())]
        try:
            while not isinstance(arrival := await self._arrivals.get(), HungUp):
                if isinstance(arrival, OutageError):
                    raise arrival
                for event in (
                    reader.hear(arrival) if isinstance(arrival, AudioChunk) else reader.read(arrival)
                ):
                    yield event
            yield arrival
        finally:
            for task in tasks:
                task.cancel()

    async def _receive_audio(self) -> None:
        with suppress(MediaStreamError):  # The connection's state says why it ended.
            while isinstance(frame := await self.audio.receiver.track.recv(), AudioFrame):
                samples = frame.to_ndarray().reshape(frame.samples, -1).mean(axis=1)
                is_idle = bool(np.abs(samples).max(initial=0) <= _IDLE_PEAK)
                self._arrivals.put_nowait(
                    AudioChunk(samples.astype("<i2").tobytes(), frame.sample_rate, is_idle)
                )

    async def _watch_for_a_drop(self) -> None:
        """Counts looks and not seconds, so that a stall of our own is not taken for one."""
        looks, quiet_looks, packets = 5, 0, None
        while quiet_looks < looks:
            await asyncio.sleep(DROP_SECONDS / looks)
            stats = (await self.audio.sender.getStats()).values()
            before, packets = packets, sum(each.packetsReceived for each in stats if each.type == "transport")
            quiet_looks = quiet_looks + 1 if packets == before else 0
        self._arrivals.put_nowait(_dropped())


def _dropped() -> OutageError:
    return OutageError("the connection dropped in the middle of the call", rule="cut-stream")
