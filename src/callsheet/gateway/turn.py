"""Which frames belong to a turn. The live client and the assertions ask the same reader."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from callsheet.gateway.frames import Entry, Frame

_STREAM = ("message.start", "message.update", "message.stop")
_REMEMBERED_ANSWERS = 64


class TurnReader:
    """Is fed every entry of one connection, and follows its latest `message.send`."""

    def __init__(self) -> None:
        self.cursor = 0
        self.default_chat: str | None = None
        self.sent: Entry | None = None
        self.echo: Entry | None = None
        self.final: Entry | None = None
        self._is_greeted = False
        # Hashes of message ids, which may be of any length.
        self._begun_earlier: deque[int] = deque(maxlen=_REMEMBERED_ANSWERS)
        self._answered: deque[int] = deque(maxlen=_REMEMBERED_ANSWERS)

    def chat_of(self, frame: Frame) -> str | None:
        return frame.chat_id or self.default_chat

    def is_old(self, frame: Frame) -> bool:
        return frame.seq is not None and frame.seq <= self.cursor

    def concerns(self, frame: Frame) -> bool:
        """Whether `frame` is in the turn's chat, and answers nobody else's request."""
        if self.sent is None:
            return False
        asked = self.sent.frame
        return self.chat_of(frame) == self.chat_of(asked) and frame.id in (None, asked.id)

    def feed(self, entry: Entry) -> bool:
        """Whether `entry` is part of the turn."""
        frame = entry.frame
        if entry.direction == "sent":
            if frame.type == "message.send":
                self.sent, self.echo, self.final = entry, None, None
            return frame.type == "message.send"
        if frame.type == "hello.ack" and not self._is_greeted:
            cursor = frame.payload.get("cursor")
            self.cursor = cursor if isinstance(cursor, int) else 0
            self.default_chat, self._is_greeted = frame.text("chat_id") or None, True
            return False
        if self.final or not self.echo:
            return self._feed_outside(entry)
        if not self.concerns(frame) or self._is_stale(frame, self.echo.frame):
            return False
        if frame.is_final:
            self.final = entry
            self._answered.append(hash(frame.message_id))
        return frame.type != "read.receipt" or self._is_our_receipt(frame)

    def _feed_outside(self, entry: Entry) -> bool:
        """Before our echo, only the echo itself and a receipt that came too early are ours."""
        frame, key = entry.frame, hash(entry.frame.message_id)
        if frame.is_final:
            self._answered.append(key)
            if key in self._begun_earlier:
                self._begun_earlier.remove(key)
        elif frame.type in _STREAM and key not in self._begun_earlier:
            self._begun_earlier.append(key)
        if self.sent is None or self.final or not self.concerns(frame):
            return False
        if (frame.type, frame.text("role")) == ("message", "user"):
            if frame.message_id == self.sent.frame.message_id:
                self.echo = entry
            return self.echo is not None
        return frame.type == "read.receipt" and self._is_our_receipt(frame)

    def _is_our_receipt(self, frame: Frame) -> bool:
        return self.sent is not None and frame.message_id in (None, self.sent.frame.message_id)

    def _is_stale(self, frame: Frame, echo: Frame) -> bool:
        """An answer to an earlier message: sent again, or still on its way when ours was echoed."""
        if frame.type not in (*_STREAM, "message"):
            return False
        key = hash(frame.message_id)
        if frame.message_id is not None and key in self._begun_earlier:
            return True
        if frame.seq is not None:
            return self.is_old(frame) or (echo.seq is not None and frame.seq < echo.seq)
        return frame.is_final and frame.message_id is not None and key in self._answered


@dataclass(frozen=True)
class Turn:
    span: Sequence[Entry]  # All that passed from the send to the final, ours or not.
    entries: Sequence[Entry]  # Ours.
    echo: Entry | None
    final: Entry | None

    def received(self, *types: str) -> list[Entry]:
        return [entry for entry in self.entries[1:] if entry.frame.type in types]

    @property
    def timings(self) -> dict[str, float]:
        """Seconds from the send to the first frame, the first text and the final, where they came."""
        texts = [
            entry
            for entry in self.entries[1:]
            if (entry is self.final or entry.frame.type == "message.update")
            and entry.frame.text().strip()
            and (self.final is None or entry.frame.message_id == self.final.frame.message_id)
        ]
        marks = {
            "first frame": next(iter(self.entries[1:]), None),
            "first text": next(iter(texts), None),
            "final": self.final,
        }
        return {name: entry.at - self.entries[0].at for name, entry in marks.items() if entry}


def last_turn(entries: Sequence[Entry]) -> Turn | None:
    reader = TurnReader()
    span: list[Entry] = []
    ours: list[Entry] = []
    for entry in entries:
        is_ours = reader.feed(entry)
        if entry is reader.sent:
            span, ours = [], []
        if is_ours or not reader.final:
            span.append(entry)
        if is_ours:
            ours.append(entry)
    return Turn(span, ours, reader.echo, reader.final) if reader.sent else None
