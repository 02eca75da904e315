"""What all connections share, and sending frames to them."""

import asyncio
import hmac
import json
import logging
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web

from callsheet_sample.gateway.store import Row, Store

_SEND_SECONDS = 5
_log = logging.getLogger("gateway")

Frame = dict[str, Any]


class RefusalError(Exception):
    """A request that is answered with `error`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.payload = {"code": code, "message": message}


def frame(kind: str, payload: Row | None = None, **envelope: object) -> Frame:
    present = {key: value for key, value in envelope.items() if value is not None}
    return {"v": 1, "type": kind, **present, "payload": payload or {}}


def message_frame(message: Row, request_id: object = None) -> Frame:
    payload = {key: message[key] for key in ("message_id", "role", "text")}
    return frame("message", payload, id=request_id, chat_id=message["chat_id"], seq=message["seq"])


@dataclass
class Hub:
    store: Store
    token: str
    fault: str | None = None
    legacy: bool = False
    devices: dict[web.WebSocketResponse, str] = field(default_factory=dict)  # Those that are connected.
    _tasks: set[asyncio.Task[None]] = field(default_factory=set)

    def admits(self, token: str) -> bool:
        return hmac.compare_digest(token.encode(errors="replace"), self.token.encode(errors="replace"))

    def status(self, state: str, **envelope: object) -> list[Frame]:
        payload = {} if self.fault == "empty-status" else {"state": state}
        return [] if self.legacy else [frame("status", payload, **envelope)]

    async def broadcast(self, *frames: Frame) -> None:
        for each in frames:
            text = json.dumps(each)
            for socket in list(self.devices):
                try:
                    async with asyncio.timeout(_SEND_SECONDS):
                        await socket.send_str(text)
                except (
                    ConnectionError,
                    TimeoutError,
                ):  # One that has stopped reading must not hold the rest.
                    self.devices.pop(socket, None)
                    self.spawn(self.hang_up(socket))

    async def hang_up(self, socket: web.WebSocketResponse, code: int = 1011) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_SEND_SECONDS):
                await socket.close(code=code)

    def push(self, chat_id: str) -> None:
        """There is no push service here, so the notification is a line in the log."""
        for device in {*self.store.devices()} - {*self.devices.values()}:
            _log.info("push to %a: a new message in %s", device, chat_id)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Run work that outlives the connection which asked for it."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await asyncio.gather(*(self.hang_up(socket, 1001) for socket in list(self.devices)))
