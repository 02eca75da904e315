"""Channels, search, sync, push and watching."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from msgspec import Struct

from callsheet.gateway.client import Client, Id, payload_of
from callsheet.gateway.codes import Code, DeclinedError, GatewayError
from callsheet.gateway.frames import Frame

SEARCH_LIMIT = 20


class Channel(Struct, frozen=True):
    chat_id: Id
    name: str


class Hit(Struct, frozen=True):
    chat_id: str | None = None
    message_id: str | int | None = None
    text: str = ""


class _Channels(Struct):
    channels: list[Channel]


class _Hits(Struct):
    hits: list[Hit]


class _SyncDone(Struct):
    cursor: int


async def create_channel(client: Client, name: str) -> Channel:
    async with client.waiting(Code.CHANNEL_FAILED, "channel.created"):
        request = await client.send("channel.create", {"name": name})
        frame = await client.answer(request, "channel.created", lambda frame: frame.text("name") == name)
    channel = payload_of(frame, Channel, Code.CHANNEL_FAILED)
    if channel.chat_id == client.reader.default_chat:
        raise DeclinedError(Code.CHANNEL_FAILED, "the new channel has the default chat's id")
    return channel


async def list_channels(client: Client) -> list[Channel]:
    async with client.waiting(Code.CHANNEL_FAILED, "channel.list"):
        frame = await client.answer(await client.send("channel.list", {}), "channel.list")
    return payload_of(frame, _Channels, Code.CHANNEL_FAILED).channels


async def delete_channel(client: Client, chat_id: str) -> None:
    async with client.waiting(Code.DELETE_FAILED, "channel.deleted"):
        request = await client.send("channel.delete", {}, chat_id)
        await client.answer(request, "channel.deleted", lambda frame: frame.chat_id in (None, chat_id))


async def delete_channels(client: Client, prefix: str) -> tuple[list[str], list[str]]:
    """Delete the channels whose names start with `prefix`. Gives the names of those gone and those left."""

    async def matching() -> list[Channel]:
        channels = [each for each in await list_channels(client) if each.name.startswith(prefix)]
        return [each for each in channels if each.chat_id != client.reader.default_chat]

    found = await matching()
    for channel in found:
        with suppress(DeclinedError):  # The second listing shows it.
            await delete_channel(client, channel.chat_id)
    left = await matching() if found else []
    return [each.name for each in found if each not in left], [each.name for each in left]


async def search(client: Client, query: str, scope: str, chat_id: str | None) -> list[Hit]:
    async with client.waiting(Code.SEARCH_FAILED, "search.results"):
        request = await client.send(
            "search", {"query": query, "scope": scope, "limit": SEARCH_LIMIT}, chat_id
        )
        frame = await client.answer(request, "search.results")
    return payload_of(frame, _Hits, Code.SEARCH_FAILED).hits


async def register_push(client: Client, token: str) -> None:
    async with client.waiting(Code.TRANSFER_FAILED, "fcm.registered"):
        await client.answer(await client.send("fcm.register", {"token": token}), "fcm.registered")


@dataclass
class Replay:
    cursor: int
    count: int = 0
    problem: str | None = None

    def add(self, frame: Frame) -> None:
        self.count += 1
        if frame.seq is not None and frame.seq > self.cursor:
            self.cursor = frame.seq
        elif frame.seq is None:
            self.problem = self.problem or "sync replayed a message with no seq"
        else:
            self.problem = self.problem or f"sync replayed seq {frame.seq} after {self.cursor}: it must rise"


async def sync(client: Client, cursor: int, each: Callable[[Frame], None] = lambda _: None) -> Replay:
    """Replay from `cursor`. A history can be long, so its messages go to `each` and are not kept."""
    tagged, untagged = Replay(cursor), Replay(cursor)
    # A gap may be a deleted channel's, so only what we have just seen stored is known to be owed.
    own_turn = (entry.frame.seq for entry in (client.reader.echo, client.reader.final) if entry)
    owed = {seq for seq in own_turn if seq is not None and seq > cursor}
    async with client.waiting(Code.TRANSFER_FAILED, "sync.done"):
        request = await client.send("sync", {"cursor": cursor})
        while True:
            frame = await client.receive(request)
            if frame.id not in (None, request.id):
                continue
            if frame.type == "sync.done":
                break
            if frame.type == "message":
                (untagged if frame.id is None else tagged).add(frame)
                owed -= {frame.seq}
                each(frame)
    # Where the replay carries our id, a message without it is a live one that fell in between.
    replay = tagged if tagged.count else untagged
    done = payload_of(frame, _SyncDone, Code.TRANSFER_FAILED).cursor
    if replay.problem:
        raise GatewayError(Code.TRANSFER_FAILED, replay.problem)
    if owed:
        raise GatewayError(
            Code.TRANSFER_FAILED, f"sync left out seq {min(owed)}, which this turn has just stored"
        )
    if replay.count and done < min(replay.cursor, client.reader.cursor):
        message = f"sync.done gives the cursor {done}, but seq {replay.cursor} was replayed"
        raise GatewayError(Code.TRANSFER_FAILED, message)
    return Replay(done, replay.count)


async def watch(client: Client, chat_id: str, *, answers_only: bool = False) -> Frame:
    """The first new message in a chat since `hello`, other than those of our own turn."""
    reader = client.reader
    own = [entry.frame for entry in (reader.echo, reader.final) if entry]

    def is_news(frame: Frame) -> bool:
        is_message = frame.is_final or (frame.type == "message" and not answers_only)
        is_own = any(frame.message_id == each.message_id for each in own)
        return is_message and reader.chat_of(frame) == chat_id and not reader.is_old(frame) and not is_own

    for entry in client.log.entries:
        if entry.direction == "received" and is_news(entry.frame):
            return entry.frame
    async with client.waiting(Code.WATCH_FAILED, f"message in {chat_id}"):
        while not is_news(frame := await client.receive(Frame("watch", id="", chat_id=chat_id))):
            pass
    return frame


async def listen(client: Client, seconds: float) -> None:
    """Log whatever comes. A connection that breaks meanwhile has not shown a good status."""
    async with client.waiting(Code.BAD_STATUS, "status", seconds + client.endpoint.timeout):
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while True:
                    await client.receive()
