"""Reads a stream of server-sent events, by the rules of the WHATWG HTML standard.

`id` and `retry` are ignored, since we never reconnect. There are two departures from the standard, both so
that a broken server cannot pass for a working one:

- An error is never dropped. `event: error` is given even with no data, and so is llama.cpp's `error: TEXT`.
- Data stays bytes, so that text which is not UTF-8 is noticed, and not quietly repaired.
"""

import re
from codecs import BOM_UTF8
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing

import aiohttp
from msgspec import Struct
from msgspec.structs import replace

from callsheet.support.http import MAX_REPLY_BYTES, body_chunks

_LINE_END = re.compile(rb"\r\n|\n|\r")
_PINGS = {"ping", "keepalive", "keep-alive", "heartbeat"}


class ServerSentEvent(Struct, frozen=True, gc=False):
    """One event of a stream.

    Attributes:
        name: Its `event` field, or "message" if it has none.
        data: Its `data` lines, joined by newlines. Give JSON to `decode_json`.
        is_finished: False if the stream ended before the event's blank line, so that it may be cut short.
    """

    name: str
    data: bytes
    is_finished: bool = True


async def read_events(
    response: aiohttp.ClientResponse, *, limit: int = MAX_REPLY_BYTES, keep_unfinished: bool = False
) -> AsyncGenerator[ServerSentEvent]:
    """Yield each event of `response` as it arrives. A stream of over `limit` bytes is an OutageError.

    A last event with no blank line after it is dropped, unless `keep_unfinished`. A stream that was cut off
    may end like any other, so check that the protocol's own last event came. An event named `ping`,
    `keepalive` or `heartbeat` is dropped too: it only holds the connection open, with any data.
    """
    parser = EventParser()
    async with aclosing(body_chunks(response, limit)) as chunks:
        async for chunk in chunks:
            for event in parser.feed(chunk):
                if event.name not in _PINGS:
                    yield event
    if keep_unfinished:
        for event in parser.finish():
            if event.name not in _PINGS:
                yield event


class EventParser:
    """Turns pieces of a stream, cut anywhere, into events. It holds only the event that it is reading."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._name = b""
        self._data = bytearray()
        self._is_first_line = True
        self._after_return = False

    def feed(self, piece: bytes) -> Iterator[ServerSentEvent]:
        """Yield the events that `piece` completes."""
        for line in self._lines(piece):
            field, _, value = line.partition(b":")
            value = value.removeprefix(b" ")
            if not line:
                yield from self._dispatch()
            elif field == b"data":
                self._data += value + b"\n"
            elif field == b"event":
                self._name = value
            elif line.startswith(b"error:"):
                yield ServerSentEvent("error", value)

    def finish(self) -> Iterator[ServerSentEvent]:
        """Yield the event that the stream ended in, if there is one."""
        for event in self.feed(b"\r\n\r\n"):
            yield replace(event, is_finished=False)

    def _lines(self, piece: bytes) -> Iterator[bytes]:
        if not piece:
            return
        if self._after_return:  # A CRLF may be split between two pieces.
            piece = piece.removeprefix(b"\n")
        self._after_return = piece.endswith(b"\r")
        *ended, rest = _LINE_END.split(piece)
        for tail in ended:
            line = bytes(self._line + tail)
            self._line.clear()
            yield line.removeprefix(BOM_UTF8) if self._is_first_line else line
            self._is_first_line = False
        self._line += rest

    def _dispatch(self) -> Iterator[ServerSentEvent]:
        name, data = self._name.decode(errors="replace").strip() or "message", self._data
        self._name, self._data = b"", bytearray()
        if data or name == "error":
            yield ServerSentEvent(name, bytes(data[:-1]))
