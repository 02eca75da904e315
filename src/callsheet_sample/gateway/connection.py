"""One client's WebSocket: the greeting, then a handler for each kind of request."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from aiohttp import WSMsgType, web
from msgspec import Meta, Struct

from callsheet_sample.conversation import new_id
from callsheet_sample.gateway.agent import Agent, Request
from callsheet_sample.gateway.hub import RefusalError, frame, message_frame
from callsheet_sample.gateway.store import DEFAULT_CHAT, Row

_AUTH_CLOSE_CODE = 4401
_HELLO_SECONDS = 30
_CHUNK_BYTES = 64 * 1024
_MAX_UPLOAD_BYTES = 2 * 10**9

_Name = Annotated[str, Meta(min_length=1, max_length=255)]
_Shape = TypeVar("_Shape")


class _Envelope(Struct, rename={"kind": "type"}):
    kind: str
    id: str | int | None = None
    chat_id: str | None = None
    payload: dict[str, Any] = {}

    def read(self, shape: type[_Shape]) -> _Shape:
        return msgspec.convert(self.payload, shape)


class _Hello(Struct):
    token: str
    device: _Name = "unknown"
    fcm_token: str | None = None


class _Send(Struct):
    message_id: _Name
    text: Annotated[str, Meta(max_length=100_000)]
    media_ids: list[str] = []


class _Search(Struct):
    query: Annotated[str, Meta(max_length=1000)]
    scope: Literal["all", "chat"] = "all"
    limit: Annotated[int, Meta(ge=1, le=1000)] = 20


class _Sync(Struct):
    cursor: Annotated[int, Meta(ge=0, le=2**63 - 1)]


class _Create(Struct):
    name: _Name


class _Upload(Struct):
    name: _Name
    mime: _Name
    size: Annotated[int, Meta(ge=0, le=_MAX_UPLOAD_BYTES)]
    sha256: str


class _Pull(Struct):
    media_id: str


class _Register(Struct):
    token: Annotated[str, Meta(min_length=1)]


class Connection:
    def __init__(self, socket: web.WebSocketResponse, agent: Agent) -> None:
        self._socket = socket
        self._agent = agent
        self._hub = agent.hub
        self._store = agent.hub.store
        self._device = ""
        self._handlers: dict[str, Callable[[_Envelope], Awaitable[None]]] = {
            "message.send": self._message_send,
            "search": self._search,
            "sync": self._sync,
            "channel.create": self._channel_create,
            "channel.delete": self._channel_delete,
            "channel.list": self._channel_list,
            "media.upload": self._media_upload,
            "media.pull": self._media_pull,
            "fcm.register": self._fcm_register,
        }

    async def serve(self) -> None:
        try:
            with suppress(ConnectionError, TimeoutError):
                if await self._greet():
                    async for message in self._socket:
                        if message.type is WSMsgType.TEXT:  # Stray binary is the rest of a refused upload.
                            await self._handle(message.data)
        finally:
            self._hub.devices.pop(self._socket, None)

    async def _greet(self) -> bool:
        hub, first = self._hub, await self._socket.receive(_HELLO_SECONDS)
        if first.type is not WSMsgType.TEXT or hub.fault == "drops-hello":
            return False
        request, hello = _Envelope(""), None
        with suppress(msgspec.DecodeError, RecursionError):
            request = msgspec.json.decode(first.data, type=_Envelope)
            hello = request.read(_Hello) if request.kind == "hello" else None
        if not hello or not (hub.admits(hello.token) or hub.fault == "any-token"):
            await self._answer(request, "error", {"code": "auth", "message": "the token was not accepted"})
            await hub.hang_up(self._socket, _AUTH_CLOSE_CODE)
            return False
        self._device = hello.device
        if hello.fcm_token:
            self._store.register_device(hello.device, hello.fcm_token)
        if hub.fault == "status-first":
            await self._socket.send_json(frame("status", {"state": "ready"}))
        await self._answer(request, "hello.ack", {"cursor": self._store.cursor(), "chat_id": DEFAULT_CHAT})
        hub.devices[self._socket] = hello.device
        for status in hub.status("ready"):
            await self._socket.send_json(status)
        return True

    async def _handle(self, text: str) -> None:
        request = _Envelope("")
        try:
            request = msgspec.json.decode(text, type=_Envelope)
            if request.kind not in self._handlers:
                raise RefusalError("unknown_type", f"there is no request {request.kind!r}")
            await self._handlers[request.kind](request)
        except RefusalError as refusal:
            await self._answer(request, "error", refusal.payload)
        except (msgspec.DecodeError, RecursionError) as error:
            await self._answer(request, "error", {"code": "bad_request", "message": str(error)})

    async def _answer(self, request: _Envelope, kind: str, payload: Row | None = None) -> None:
        await self._socket.send_json(frame(kind, payload, id=request.id, chat_id=request.chat_id))

    def _chat_of(self, request: _Envelope) -> str:
        chat_id = request.chat_id or DEFAULT_CHAT
        if not self._store.has_chat(chat_id):
            raise RefusalError("not_found", f"there is no chat {chat_id}")
        return chat_id

    def _media(self, media_id: str) -> Row:
        if media := self._store.media(media_id):
            return media
        raise RefusalError("not_found", f"there is no file {media_id}")

    def _refuse_under(self, fault: str) -> None:
        if self._hub.fault == fault:
            raise RefusalError("unavailable", "this is not possible now")

    async def _message_send(self, request: _Envelope) -> None:
        sent, chat_id = request.read(_Send), self._chat_of(request)
        attachments = [self._media(media_id) for media_id in sent.media_ids]
        turn = Request(chat_id, request.id, sent.message_id, sent.text, attachments, self._socket)
        self._hub.spawn(self._agent.take_turn(turn))

    async def _search(self, request: _Envelope) -> None:
        search = request.read(_Search)
        chat_id = self._chat_of(request) if search.scope == "chat" else None
        hits = (
            []
            if self._hub.fault == "empty-search"
            else self._store.search(search.query, chat_id, search.limit)
        )
        await self._answer(request, "search.results", {"hits": hits})

    async def _sync(self, request: _Envelope) -> None:
        cursor = request.read(_Sync).cursor
        while page := self._store.page_after(cursor):
            for message in page:
                for _ in range(2 if self._hub.fault == "repeats-sync" else 1):
                    await self._socket.send_json(message_frame(message, request.id))
            cursor = page[-1]["seq"]
        await self._answer(request, "sync.done", {"cursor": self._store.cursor()})

    async def _channel_create(self, request: _Envelope) -> None:
        self._refuse_under("refuses-create")
        await self._answer(request, "channel.created", self._store.create_channel(request.read(_Create).name))

    async def _channel_delete(self, request: _Envelope) -> None:
        self._refuse_under("refuses-delete")
        chat_id = self._chat_of(request)
        if chat_id == DEFAULT_CHAT:
            raise RefusalError("forbidden", "the default chat cannot be deleted")
        self._store.delete_channel(chat_id)
        self._agent.forget(chat_id)
        await self._answer(request, "channel.deleted")

    async def _channel_list(self, request: _Envelope) -> None:
        await self._answer(request, "channel.list", {"channels": self._store.channels()})

    async def _media_upload(self, request: _Envelope) -> None:
        upload, media_id = request.read(_Upload), new_id("media_")
        self._chat_of(request)
        path = self._store.file_of(media_id)
        try:
            with path.open("wb") as file:
                stored = await self._take_bytes(upload.size, file.write)
            if stored["sha256"] != upload.sha256.lower() and self._hub.fault != "damages-upload":
                raise RefusalError("bad_upload", "the file does not have the announced hash")
            stored["media_id"] = media_id
            self._store.add_media(self._chat_of(request), stored | {"name": upload.name, "mime": upload.mime})
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        await self._answer(request, "media.ack", stored)

    async def _take_bytes(self, size: int, write: Callable[[bytes], int]) -> Row:
        digest, taken, written = hashlib.sha256(), 0, 0
        while taken < size:
            message = await self._socket.receive()
            if message.type is not WSMsgType.BINARY or taken + len(message.data) > size:
                raise RefusalError("bad_upload", f"the binary frames do not add up to {size} bytes")
            chunk = message.data[1:] if self._hub.fault == "damages-upload" and not taken else message.data
            taken += len(message.data)
            written += write(chunk)
            digest.update(chunk)
        return {"size": written, "sha256": digest.hexdigest()}

    async def _media_pull(self, request: _Envelope) -> None:
        media_id = self._media(request.read(_Pull).media_id)["media_id"]
        with self._store.file_of(media_id).open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                is_damaged = self._hub.fault == "damages-download"
                await self._socket.send_bytes(bytes([chunk[0] ^ 1]) + chunk[1:] if is_damaged else chunk)
                await asyncio.sleep(0)
        await self._answer(request, "media.end", {"media_id": media_id})

    async def _fcm_register(self, request: _Envelope) -> None:
        self._refuse_under("refuses-push")
        self._store.register_device(self._device, request.read(_Register).token)
        await self._answer(request, "fcm.registered")
