"""Frames, and the entries of a connection's log."""

import json
from typing import Any, Literal

import msgspec
from msgspec import Struct

from callsheet.support.secrets import scrubbed
from callsheet.support.text import counted, excerpt

MAX_DEPTH = 64
KNOWN_TYPES = frozenset(
    {
        *("hello.ack", "error", "status", "read.receipt", "commentary", "tool.start", "tool.end"),
        *("message", "message.start", "message.update", "message.stop", "search.results", "sync.done"),
        *("channel.created", "channel.deleted", "channel.list", "fcm.registered"),
        *("media.ack", "media.offer", "media.end"),
    }
)


class Frame(Struct, frozen=True):
    type: str
    payload: dict[str, Any] = {}
    id: str | int | None = None
    chat_id: str | None = None
    seq: int | None = None
    extra: dict[str, Any] = {}  # Fields that we do not know: shown, and never judged.

    @classmethod
    def from_wire(cls, data: object) -> "Frame":
        """Raises ValueError, in words that follow "a frame that"."""
        if not isinstance(data, dict) or not isinstance(data.get("type"), str):
            raise ValueError('is not an object with a "type"')
        if _is_too_deep(data):
            raise ValueError(f"is nested more than {MAX_DEPTH} levels deep")
        extra = {key: value for key, value in data.items() if key != "v" and value is not None}
        known = {key: extra.pop(key) for key in ("type", "payload", "id", "chat_id", "seq") if key in extra}
        try:
            return msgspec.convert(known | {"extra": extra}, cls)
        except msgspec.ValidationError as error:
            if known["type"] in KNOWN_TYPES:
                raise ValueError(f"has a wrong envelope ({error})") from error
            return cls(known.pop("type"), extra=known | extra)

    def to_wire(self) -> dict[str, Any]:
        envelope = {"id": self.id, "chat_id": self.chat_id, "seq": self.seq}
        present = {key: value for key, value in envelope.items() if value is not None}
        return {"v": 1, "type": self.type, **present, "payload": self.payload, **self.extra}

    def text(self, key: str = "text") -> str:
        """A field of the payload, or "" where it is missing or not text."""
        value = self.payload.get(key)
        return value if isinstance(value, str) else ""

    @property
    def message_id(self) -> str | int | None:
        value = self.payload.get("message_id")
        return value if isinstance(value, str | int) else None

    @property
    def is_final(self) -> bool:
        return self.type == "message.stop" or (self.type == "message" and self.text("role") == "assistant")


NO_FRAME = Frame("")


def _is_too_deep(data: object) -> bool:
    level = [data]
    for _ in range(MAX_DEPTH):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inner for item in items if isinstance(item, dict | list)]  # type: ignore[attr-defined]
        if not level:
            return False
    return True


class Entry(Struct, frozen=True):
    """A frame, or a note in place of one: a run of binary frames, a close, something unreadable."""

    at: float  # Seconds since connecting.
    direction: Literal["sent", "received"]
    frame: Frame = NO_FRAME
    note: str | None = None

    def is_received(self, frame_type: str) -> bool:
        return self.direction == "received" and self.frame.type == frame_type

    def to_json(self) -> str:
        """One line of ASCII, with secrets hidden."""
        content = {"note": self.note} if self.note else {"frame": self.frame.to_wire()}
        return json.dumps({"at": round(self.at, 6), "direction": self.direction, **scrubbed(content)})

    def describe(self, limit: int = 2000) -> str:
        arrow = "->" if self.direction == "sent" else "<-"
        return f"{self.at:8.3f}s {arrow} {excerpt(self._content(), limit)}"

    def _content(self) -> str:
        if self.note:
            return f"({self.note})"
        frame = scrubbed(self.frame)
        labels = {"chat": frame.chat_id, "seq": frame.seq}
        bodies = [frame.payload, frame.extra] if frame.extra else [frame.payload]
        return " ".join(
            [
                frame.type,
                *(f"{name}={value}" for name, value in labels.items() if value is not None),
                *(json.dumps(body, ensure_ascii=False) for body in bodies),
            ]
        )


def binary_note(frames: int, size: int) -> str:
    return f"{counted(frames, 'binary frame')}, {counted(size, 'byte')}"
