"""A scripted Realtime server. What it sends and receives is validated against the types of OpenAI's SDK."""

import asyncio
import base64
import json
from dataclasses import dataclass, field
from functools import cache
from itertools import count

import numpy as np
from aiohttp import web
from openai.types.realtime import RealtimeClientEvent, RealtimeServerEvent
from pydantic import BaseModel, TypeAdapter

from benchmarks.servers.scripted_agent import LOUD, speech

RATE = 24_000
PACKET_SECONDS = 0.2
adapter = cache(TypeAdapter)


@dataclass
class Response:
    text: str = ""
    calls: tuple = ()  # Each is a name and its arguments.
    delay: float = 0.2  # Before its first output.
    speed: float = 10  # How much faster than it plays the audio is sent.
    pause: float = 0  # Between its words and its calls.
    status: dict | None = None  # The `status_details` of one that does not complete.
    raw: str | bytes | None = None  # A message to send in place of all that.
    close: bool = False


@dataclass
class Server:
    responses: list
    heard: str | None = None
    cancels: bool = True
    greets: bool = False  # Without being asked to.
    refuses: tuple = ()  # The types of message that it answers with an error.
    received: list = field(default_factory=list)  # Every message but audio.
    faults: list = field(default_factory=list)

    def application(self):
        app = web.Application()
        app.router.add_get("/v1/realtime", self._take_call)
        return app

    def sent(self, kind):
        return [each for each in self.received if each["type"] == kind]

    @property
    def items(self):
        return [each["item"] for each in self.sent("conversation.item.create")]

    def validate(self, shape, message):
        try:
            self.faults += unknown_keys(adapter(shape).validate_python(message))
        except ValueError as error:
            self.faults.append(error)

    async def _take_call(self, request):
        self.request, socket = request, web.WebSocketResponse()
        await socket.prepare(request)
        session = Session(self, socket)
        await session.send("session.created", session={"type": "realtime"})
        try:
            async for message in socket:
                await session.read(json.loads(message.data))
        finally:
            session.cancelled.set()
        return socket


def unknown_keys(value):
    """The SDK's types let these through, and the real server does not."""
    if isinstance(value, BaseModel):
        return [*(value.model_extra or ()), *unknown_keys(list(vars(value).values()))]
    return [key for each in value for key in unknown_keys(each)] if isinstance(value, list) else []


class Session:
    def __init__(self, server, socket):
        self.server, self.socket, self.ids = server, socket, count(1)
        self.responses, self.time = iter(server.responses), asyncio.get_running_loop().time
        self.first_sound = self.last_sound = self.active = None
        self.has_noticed, self.cancelled = False, asyncio.Event()

    async def send(self, kind, **fields):
        message = {"type": kind, "event_id": f"event{next(self.ids)}", **fields}
        self.server.validate(RealtimeServerEvent, message)
        if not self.socket.closed:
            await self.socket.send_json(message)

    async def read(self, message):
        self.server.validate(RealtimeClientEvent, message)
        if (kind := message["type"]) == "input_audio_buffer.append":
            await self.hear(np.frombuffer(base64.b64decode(message["audio"]), "<i2"))
            return
        self.server.received.append(message)
        if kind in self.server.refuses:
            error = {
                "type": "invalid_request_error",
                "message": "Not so.",
                "event_id": message.get("event_id"),
            }
            await self.send("error", error=error)
        elif kind == "session.update":
            self.detection = message["session"]["audio"]["input"]["turn_detection"]
            await self.send("session.updated", session=message["session"])
            if self.server.greets:
                self.respond()
        elif kind == "response.create":
            if self.active or self.has_noticed:
                self.server.faults.append("a response was asked for out of turn")
            self.respond()

    async def hear(self, samples):
        now, item = self.time(), {"item_id": "caller"}
        if np.abs(samples.astype(int)).max() > LOUD:
            self.first_sound, self.last_sound = self.first_sound or now, now
        if self.first_sound and not self.has_noticed and now >= self.first_sound + 0.3:
            self.has_noticed = True
            await self.send("input_audio_buffer.speech_started", **item, audio_start_ms=0)
            if self.server.cancels and self.detection["interrupt_response"]:
                self.cancelled.set()
        elif self.has_noticed and now >= self.last_sound + 0.5:
            self.first_sound, self.has_noticed = None, False
            await self.send("input_audio_buffer.speech_stopped", **item, audio_end_ms=0)
            if heard := self.server.heard:
                details = {
                    "content_index": 0,
                    "transcript": heard,
                    "usage": {"type": "duration", "seconds": 1},
                }
                await self.send("conversation.item.input_audio_transcription.completed", **item, **details)
            if not self.active:
                self.respond()

    def respond(self):
        if response := next(self.responses, None):
            self.cancelled.clear()
            self.active = asyncio.create_task(self.give(response))

    async def wait(self, seconds):
        """Whether the response goes on."""
        try:
            await asyncio.wait_for(self.cancelled.wait(), seconds + 0.001)
        except TimeoutError:
            return True
        return False

    async def give(self, response):
        if response.close:
            await self.socket.close()
        elif isinstance(response.raw, bytes):
            await self.socket.send_bytes(response.raw)
        elif response.raw:
            await self.socket.send_str(response.raw)
        else:
            await self.generate(response, f"response{next(self.ids)}")
        self.active = None

    async def generate(self, response, name):
        await self.send("response.created", response={"id": name, "status": "in_progress"})
        output, place = [], {"response_id": name, "output_index": 0}
        if await self.wait(response.delay) and response.text:
            output.append(await self.say(response, place | {"item_id": f"{name}-words", "content_index": 0}))
        await self.wait(response.pause)
        for tool, args in response.calls:
            arguments = json.dumps(args)[: 4 if self.cancelled.is_set() else None]
            call = {"call_id": f"call{next(self.ids)}", "name": tool, "arguments": arguments}
            await self.send("response.function_call_arguments.done", **place, item_id=call["call_id"], **call)
            output.append({"type": "function_call", **call})
        details = (
            {"type": "cancelled", "reason": "turn_detected"} if self.cancelled.is_set() else response.status
        )
        ending = {"status": details["type"] if details else "completed", "status_details": details}
        usage = {"input_tokens": 100, "output_tokens": 7}
        await self.send("response.done", response={"id": name, "output": output, "usage": usage, **ending})

    async def say(self, response, place):
        pcm, size = speech(response.text, RATE), 2 * int(PACKET_SECONDS * RATE)
        for start in range(0, len(pcm), size):
            audio = base64.b64encode(pcm[start : start + size]).decode()
            await self.send("response.output_audio.delta", **place, delta=audio)
            if self.cancelled.is_set():  # After one more packet, which was on its way.
                break
            await self.wait(PACKET_SECONDS / response.speed)
        await self.send("response.output_audio_transcript.done", **place, transcript=response.text)
        content = [{"type": "output_audio", "transcript": response.text}]
        return {"type": "message", "id": place["item_id"], "role": "assistant", "content": content}
