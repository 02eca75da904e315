"""What passed over a connection, kept in bounded memory."""

import time
from collections.abc import Callable
from typing import Literal

import msgspec
from msgspec.structs import replace

from callsheet.gateway.frames import NO_FRAME, Entry, Frame
from callsheet.support.files import MEGABYTE
from callsheet.support.text import excerpt

MAX_FRAMES = 50_000
MAX_BYTES = 20 * MEGABYTE
# Each update repeats the whole text so far, so keeping them whole would take the square of its length.
_KEPT_OF_UPDATE = 200
_BYTES_PER_VALUE = 64  # What a parsed value costs at the least, however short its JSON.


class Log:
    def __init__(self, listener: Callable[[Entry], None] | None = None) -> None:
        self.entries: list[Entry] = []
        self.is_full = False
        self._listener = listener
        self._size = 0
        self._started = time.perf_counter()
        self._kinds_of_status: set[bool] = set()

    def add(
        self, direction: Literal["sent", "received"], frame: Frame = NO_FRAME, *, note: str | None = None
    ) -> Entry:
        entry = Entry(time.perf_counter() - self._started, direction, frame, note)
        if self._listener:
            self._listener(entry)
        if self._is_new_kind_of_status(frame) or not self.is_full:
            self._keep(entry)
        return entry

    def _is_new_kind_of_status(self, frame: Frame) -> bool:
        """Even a full log keeps the first good status and the first empty one, so they can be judged."""
        if frame.type != "status" or bool(frame.payload) in self._kinds_of_status:
            return False
        self._kinds_of_status.add(bool(frame.payload))
        return True

    def _keep(self, entry: Entry) -> None:
        frame = entry.frame
        if frame.type == "message.update" and len(frame.text()) > _KEPT_OF_UPDATE:
            payload = frame.payload | {"text": excerpt(frame.text(), _KEPT_OF_UPDATE)}
            entry = replace(entry, frame=replace(frame, payload=payload))
        self.entries.append(entry)
        encoded = msgspec.json.encode([entry.frame.to_wire(), entry.note])
        self._size += len(encoded) + _BYTES_PER_VALUE * max(encoded.count(b",") - 12, 0)
        self.is_full = self._size > MAX_BYTES or len(self.entries) >= MAX_FRAMES
