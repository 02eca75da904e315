"""A voice agent with known delays and no understanding: it gives scripted replies, in order, in real speech.

It serves Pipecat's protobuf WebSocket at /pipecat, and Twilio Media Streams at /twilio.
"""

import asyncio
import base64
import io
import json
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import soundfile
import soxr
from aiohttp import WSMsgType, web

from callsheet.conversations.targets.pipecat.frames import Frame
from callsheet_engines.piper import load_piper

LOUD = 300  # Of 32,768.
PACKET_SECONDS = 0.04
FRAME_SECONDS = 0.02  # Of what the caller sends.


@dataclass
class Reply:
    text: str = ""
    sound: list | None = None  # Sentences to speak, and seconds of silence. By default, the text.
    delay: float = 0.8  # From the caller's last sound to the reply's first.
    heard: str | None = None
    call: tuple | None = None  # A tool's name, arguments and result.
    hang_up: bool = False
    raw: bytes | str | None = None  # A message to send in place of all that.
    drop: bool = False  # Cut the connection once the reply has begun.


@dataclass
class Timing:
    """What the agent really did for one reply, by its own clock."""

    reply: Reply
    latency: float  # From the caller's last sound to the first audio that was sent.
    time_to_stop: float | None  # From the caller's first sound to the clear, if it cut another reply.


@dataclass
class Script:
    replies: list[Reply] = field(default_factory=list)
    greeting: Reply | None = None
    stop_after: float | None = 0.3  # From the caller's first sound to the clear. None never stops.
    least_speech: float = 0.0  # A shorter sound over its own speech is ignored.
    is_paced: bool = False  # Send audio as it plays, and not all at once.
    received: list = field(default_factory=list)  # Every message but audio.
    timings: list[Timing] = field(default_factory=list)


@cache
def speech(text, rate):
    piper = load_piper("en_US-ljspeech-medium")
    samples = soxr.resample(np.frombuffer(b"".join(piper.sentences(text)), "<i2"), piper.rate, rate)
    loud = np.flatnonzero(np.abs(samples) > LOUD)
    return samples[loud[0] : loud[-1]].tobytes()


def sound_of(reply, rate):
    parts = [reply.text] if reply.sound is None else reply.sound
    return b"".join(
        speech(each, rate) if isinstance(each, str) else bytes(2 * int(each * rate)) for each in parts if each
    )


class Call:
    """What both protocols share. A subclass sends `audio`, `clear` and `report`, and reads messages."""

    rate: int

    def __init__(self, script, request, socket):
        self.script, self.request, self.socket = script, request, socket
        self.replies, self.time = iter(script.replies), asyncio.get_running_loop().time
        self.first_sound = self.last_sound = None  # When their frames arrived.
        self.sound_began = self.sound_ended = self.time_to_stop = None  # To the sample, for the log.
        self.speaking, self.speaking_until, self.answering = None, 0, None

    def greet(self):
        if greeting := self.script.greeting:
            self.speaking = asyncio.create_task(self.say(greeting, self.time() + greeting.delay))

    async def hear(self, pcm):
        now = self.time()
        samples = np.frombuffer(pcm, "<i2").astype(int)
        if (loud := np.flatnonzero(np.abs(samples) > LOUD)).size:
            began, self.sound_ended = now - FRAME_SECONDS * (1 - loud[[0, -1]] / len(samples))
            self.sound_began = self.sound_began if self.first_sound else began
            self.first_sound, self.last_sound = self.first_sound or now, now
        if self.first_sound is None:
            return
        is_long_enough = self.last_sound - self.first_sound >= self.script.least_speech
        is_speaking, stop_after = now < self.speaking_until, self.script.stop_after
        if is_speaking and is_long_enough and stop_after is not None and now >= self.first_sound + stop_after:
            self.speaking.cancel()
            self.speaking_until = 0
            self.time_to_stop = self.time() - self.sound_began
            await self.clear()
        if now - self.last_sound >= 0.5:
            self.first_sound = None
            if not is_speaking:
                self.answer(self.last_sound)

    def answer(self, after):
        if reply := next(self.replies, None):
            self.speaking = asyncio.create_task(self.say(reply, after + reply.delay))

    async def say(self, reply, when):
        if reply.raw is not None:
            await (self.socket.send_bytes if isinstance(reply.raw, bytes) else self.socket.send_str)(
                reply.raw
            )
            return
        if reply.heard:
            await self.report("user-transcription", text=reply.heard, final=True)
        if reply.call:
            name, arguments, result = reply.call
            call = {"tool_call_id": str(when), "function_name": name}
            await self.report("llm-function-call-in-progress", **call, arguments=arguments)
            await self.report("llm-function-call-stopped", **call, result=result)
        if reply.text:
            await self.report("bot-llm-text", text=reply.text)
            await self.report("bot-llm-stopped")
        pcm, size = sound_of(reply, self.rate), 2 * int(PACKET_SECONDS * self.rate)
        await asyncio.sleep(when - self.time())
        self.speaking_until = when + len(pcm) / 2 / self.rate
        if self.sound_ended is not None:
            self.script.timings.append(Timing(reply, self.time() - self.sound_ended, self.time_to_stop))
            self.time_to_stop = None
        for start in range(0, len(pcm), size):
            if self.script.is_paced:
                await asyncio.sleep(when + start / 2 / self.rate - 2 * PACKET_SECONDS - self.time())
            await self.audio(pcm[start : start + size])
        await self.finish(reply)

    async def finish(self, reply):
        if reply.drop:
            await asyncio.sleep(0.7)
            self.request.transport.abort()
        if reply.hang_up:
            await asyncio.sleep(self.speaking_until + 0.2 - self.time())
            await self.socket.close()

    async def report(self, kind, **data):
        pass


class PipecatCall(Call):
    rate = 24_000

    async def read(self, raw):
        frame = Frame.FromString(raw)
        if frame.HasField("audio"):
            await self.hear(frame.audio.audio)
            return
        self.script.received.append(message := json.loads(frame.message.data))
        if message["type"] == "client-ready":
            self.greet()
        elif message["type"] == "dtmf" and "#" in message["data"]["buttons"]:
            self.answer(self.time())

    async def audio(self, pcm):
        await self.send(audio={"audio": pcm, "sample_rate": self.rate, "num_channels": 1})

    async def clear(self):
        await self.send(interruption={})

    async def report(self, kind, **data):
        await self.send(message={"data": json.dumps({"label": "rtvi-ai", "type": kind, "data": data})})

    async def send(self, **fields):
        await self.socket.send_bytes(Frame(**fields).SerializeToString())


class TwilioCall(Call):
    """Its μ-law is libsndfile's, so that Callsheet's codec is checked against another."""

    rate = 8000
    layout = (("format", "RAW"), ("subtype", "ULAW"))

    async def read(self, raw):
        message = json.loads(raw)
        if message["event"] == "media":
            file = io.BytesIO(base64.b64decode(message["media"]["payload"]))
            samples, _ = soundfile.read(
                file, dtype="int16", samplerate=self.rate, channels=1, **dict(self.layout)
            )
            await self.hear(samples.tobytes())
            return
        self.script.received.append(message | {"early_by": self.speaking_until - self.time()})
        if message["event"] == "start":
            self.stream = message["start"]["streamSid"]
            self.greet()
        elif message["event"] == "dtmf" and message["dtmf"]["digit"] == "#":
            self.answer(self.time())

    async def audio(self, pcm):
        soundfile.write(file := io.BytesIO(), np.frombuffer(pcm, "<i2"), self.rate, **dict(self.layout))
        await self.send("media", media={"payload": base64.b64encode(file.getvalue()).decode()})

    async def clear(self):
        await self.send("clear")

    async def finish(self, reply):
        await self.send("mark", mark={"name": "said"})
        await super().finish(reply)

    async def send(self, event, **fields):
        await self.socket.send_json({"event": event, "streamSid": self.stream, **fields})


PROTOCOLS = {"pipecat": PipecatCall, "twilio": TwilioCall}


def application(script):
    async def take_call(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        call = PROTOCOLS[request.match_info["protocol"]](script, request, socket)
        try:
            async for message in socket:
                if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                    await call.read(message.data)
        finally:
            script.received.append({"closed": True})
            if call.speaking:
                call.speaking.cancel()
        return socket

    app = web.Application()
    app.router.add_get("/{protocol:pipecat|twilio}", take_call)
    return app
