"""Turns a reply that Jarvis's command center streams as audio into events."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from urllib.parse import unquote

import aiohttp

from callsheet.model.errors import OutageError
from callsheet.model.events import Event, Stop, Text
from callsheet.plugins.target import ReplyAudio
from callsheet.support import http
from callsheet.support.files import MEGABYTE
from callsheet.support.text import excerpt

_MAX_BYTES = 100 * MEGABYTE
_NODE_DEFAULTS = {"Sample-Rate": 22_050, "Sample-Width": 2, "Channels": 1}


async def spoken_reply(response: aiohttp.ClientResponse) -> AsyncGenerator[Event | ReplyAudio]:
    """The header with the text is empty where the model's words went straight to speech."""
    if response.content_type.startswith("text/") or response.content_type.endswith("json"):
        said = excerpt((await http.read_body(response)).decode(errors="replace"))
        raise OutageError(f"it sent text where audio was due: {said or '(empty)'}")
    rate, width, channels = (_number(response, name) for name in _NODE_DEFAULTS)
    if text := unquote(response.headers.get("X-Assistant-Message", "")).strip():
        yield Text(text)
    is_empty = True
    async with aclosing(http.body_chunks(response, _MAX_BYTES)) as pieces:
        async for piece in pieces:
            is_empty = False
            yield ReplyAudio(piece, rate, width, channels)
    if is_empty and not text:
        hint = "its model or its text to speech failed after the response began; see its log"
        raise OutageError("HTTP 200 came with neither audio nor text", rule="cut-stream", hint=hint)
    if is_empty:
        yield ReplyAudio(b"", rate, width, channels)
    yield Stop()


def _number(response: aiohttp.ClientResponse, name: str) -> int:
    written = response.headers.get(f"X-Audio-{name}", _NODE_DEFAULTS[name])
    try:
        return int(written)
    except ValueError:
        raise OutageError(f"the header X-Audio-{name} is not a number: {excerpt(str(written))}") from None
