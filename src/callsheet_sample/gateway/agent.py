"""The assistant's side of a chat: turns as streams of frames, and scheduled jobs."""

import asyncio
import hashlib
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from aiohttp import web

from callsheet_sample.assistant import run_turn
from callsheet_sample.conversation import (
    Brain,
    BrainError,
    Calls,
    Message,
    Question,
    Reply,
    Result,
    User,
    new_id,
)
from callsheet_sample.gateway.hub import Frame, Hub, frame, message_frame
from callsheet_sample.gateway.store import Row
from callsheet_sample.home import Home

_EXPORT = re.compile(r"\b(send|export|give)\b.{0,40}\b(conversation|chat|transcript)\b", re.IGNORECASE)
_THINKING = re.compile(r"\s*<think>(.*?)</think>\s*", re.DOTALL)
_MOST_UPDATES = 20
_REMEMBERED_MESSAGES = 60
_QUOTED_BYTES = 2000
_TICK_SECONDS = 0.2


@dataclass
class _Chat:
    messages: list[Message]
    home: Home = field(default_factory=Home)
    busy: asyncio.Lock = field(default_factory=asyncio.Lock)


@dataclass
class Request:
    chat_id: str
    id: object
    message_id: str
    text: str
    attachments: Sequence[Row]
    socket: web.WebSocketResponse

    def frame(self, kind: str, payload: Row, seq: int | None = None) -> Frame:
        return frame(kind, payload, id=self.id, chat_id=self.chat_id, seq=seq)


@dataclass
class Agent:
    hub: Hub
    brain: Brain
    is_model: bool  # The grammar explains its own steps; a model's reasoning is never made up for it.
    _chats: dict[str, _Chat] = field(default_factory=dict)

    def forget(self, chat_id: str) -> None:
        self._chats.pop(chat_id, None)

    def _chat(self, chat_id: str) -> _Chat:
        if chat_id not in self._chats:
            rows = self.hub.store.history(chat_id)[-_REMEMBERED_MESSAGES:]
            self._chats[chat_id] = _Chat([(User if r["role"] == "user" else Reply)(r["text"]) for r in rows])
        return self._chats[chat_id]

    async def take_turn(self, request: Request) -> None:
        hub, chat = self.hub, self._chat(request.chat_id)
        async with chat.busy:
            if not hub.store.has_chat(request.chat_id):
                return
            await self._acknowledge(request)
            wants_export = bool(_EXPORT.search(request.text))
            try:
                if wants_export:
                    text, reasoning = "Here is this conversation as a file.", "The user wants the transcript."
                else:
                    text, reasoning = await self._think(request, chat)
            except BrainError as error:
                await hub.broadcast(request.frame("error", {"code": "agent", "message": str(error)}))
                return
            if await self._stream(request, text, reasoning) and wants_export:
                await self._offer_transcript(request)
            await hub.broadcast(*hub.status("idle", chat_id=request.chat_id))

    async def _acknowledge(self, request: Request) -> None:
        hub = self.hub
        stored = hub.store.append(request.chat_id, request.message_id, "user", request.text)
        receipts = [] if hub.legacy else [request.frame("read.receipt", {"message_id": request.message_id})]
        frames = [message_frame(stored, request.id), *receipts]
        if hub.fault == "early-receipt":
            frames.reverse()
        if hub.fault == "resends-answer":
            answers = [row for row in hub.store.history(request.chat_id) if row["role"] == "assistant"]
            frames += map(message_frame, answers[-1:])
        await hub.broadcast(*frames, *hub.status("thinking", chat_id=request.chat_id))

    async def _think(self, request: Request, chat: _Chat) -> tuple[str, str]:
        """The reply and the reasoning. Tool frames go out as the tools run."""
        if request.attachments and not self.is_model:
            return " ".join(map(self._describe, request.attachments)), "A file came, so I measured it."
        quoted = [self._quote(each) for each in request.attachments]
        chat.messages.append(User("\n\n".join([request.text, *quoted])))
        calls: list[str] = []
        indexes: dict[str, int] = {}
        text = ""
        async for step in run_turn(self.brain, chat.messages, chat.home):
            if isinstance(step, Calls):
                names = [call.name for call in step.calls]
                await self._send(request, "commentary", {"text": f"Let me use {' and '.join(names)}."})
                for call in step.calls:
                    indexes[call.id] = len(calls)
                    payload = {"index": len(calls), "name": call.name, "args": dict(call.arguments)}
                    calls.append(call.name)
                    await self._send(request, "tool.start", payload)
            elif isinstance(step, Result):
                is_ok = not (isinstance(step.output, dict) and "error" in step.output)
                payload = {"index": indexes[step.call.id], "ok": is_ok, "result": step.output}
                await self._send(request, "tool.end", payload)
            elif isinstance(step, Question | Reply):
                text = step.text
        if self.is_model:
            thought = _THINKING.match(text)
            return (text[thought.end() :], thought[1].strip()) if thought else (text, "")
        return text, f"The request calls for {', then '.join(calls) or 'no tool'}."

    async def _send(self, request: Request, kind: str, payload: Row) -> None:
        if (kind, self.hub.fault) not in _WITHHELD:
            await self.hub.broadcast(request.frame(kind, payload))

    def _describe(self, media: Row) -> str:
        with self.hub.store.file_of(media["media_id"]).open("rb") as file:
            lines = sum(chunk.count(b"\n") for chunk in iter(lambda: file.read(65536), b""))
        return f"{media['name']} has {media['size']} bytes in {lines} lines."

    def _quote(self, media: Row) -> str:
        if not media["mime"].startswith("text/"):
            return f"Attached: {media['name']}, {media['size']} bytes."
        with self.hub.store.file_of(media["media_id"]).open("rb") as file:
            start = file.read(_QUOTED_BYTES).decode(errors="replace")
        return f"Attached: {self._describe(media)} It begins:\n{start}"

    async def _stream(self, request: Request, text: str, reasoning: str) -> bool:
        """Whether the answer was finished."""
        hub, message_id = self.hub, new_id("msg_")
        await self._send(request, "message.start", {"message_id": message_id})
        ends = [word.end() for word in re.finditer(r"\S+", text)] or [0]
        for end in ends[:: -(len(ends) // _MOST_UPDATES + 1)][::-1]:
            await self._send(request, "message.update", {"message_id": message_id, "text": text[:end]})
        if hub.fault == "drops-turn":
            await hub.hang_up(request.socket)
        if hub.fault in ("drops-turn", "never-finishes") or not hub.store.has_chat(request.chat_id):
            return False
        stored = hub.store.append(request.chat_id, message_id, "assistant", text)
        explained = {"reasoning": reasoning} if reasoning and hub.fault != "no-reasoning" else {}
        payload = {"message_id": message_id, "text": text, **explained}
        hub.push(request.chat_id)
        await hub.broadcast(request.frame("message.stop", payload, stored["seq"]))
        return True

    async def _offer_transcript(self, request: Request) -> None:
        store = self.hub.store
        if not store.has_chat(request.chat_id):
            return
        content = "".join(
            f"{row['role']}: {row['text']}\n" for row in store.history(request.chat_id)
        ).encode()
        media: Row = {"media_id": new_id("media_"), "name": "conversation.txt", "mime": "text/plain"}
        media |= {"size": len(content), "sha256": hashlib.sha256(content).hexdigest()}
        store.file_of(media["media_id"]).write_bytes(content)
        store.add_media(request.chat_id, media)
        await self.hub.broadcast(request.frame("media.offer", media))

    async def run_jobs(self) -> None:
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            for job in self.hub.store.take_due_jobs(time.time()):
                self.hub.spawn(self._deliver(job))

    async def _deliver(self, job: Row) -> None:
        hub = self.hub
        try:
            *_, last = [step async for step in run_turn(self.brain, [User(job["prompt"])], Home())]
            assert isinstance(last, Question | Reply)
            text = last.text
        except BrainError as error:
            text = f"The job {job['name']} failed: {error}"
        if hub.fault != "loses-jobs" and hub.store.has_chat(job["chat_id"]):
            stored = hub.store.append(job["chat_id"], new_id("msg_"), "assistant", text)
            hub.push(job["chat_id"])
            await hub.broadcast(message_frame(stored))


_WITHHELD = {("commentary", "no-commentary"), ("tool.end", "no-tool-end"), ("message.update", "no-updates")}
