"""Jarvis's speech routes, as groups that any application can add.

`guard` wraps each handler that needs credentials; health is always open.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Annotated
from urllib.parse import quote

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from callsheet_sample.jarvis_http import malformed, read_body
from callsheet_sample.speech.engines import SAMPLE_WIDTH, Ears, Mouth

Guard = Callable[[Handler], Handler]

MAX_UPLOAD_BYTES = 25 * 2**20
MAX_TEXT_CHARACTERS = 5000
_LONGEST_HEADER = 4000  # Clients refuse a response whose header is much longer.


class _Speech(msgspec.Struct):
    text: Annotated[str, msgspec.Meta(max_length=MAX_TEXT_CHARACTERS)]


def _open(handler: Handler) -> Handler:
    return handler


def add_whisper_routes(app: web.Application, ears: Ears, guard: Guard = _open, prefix: str = "") -> None:
    app.router.add_post(f"{prefix}/transcribe", guard(partial(_transcribe, ears)))


def add_tts_routes(app: web.Application, mouth: Mouth, guard: Guard = _open, prefix: str = "") -> None:
    app.router.add_post(f"{prefix}/speak", guard(partial(_speak, mouth)))
    app.router.add_post(f"{prefix}/speak/stream", guard(partial(_speak_stream, mouth)))
    app.router.add_get(f"{prefix}/audio/format", guard(partial(_audio_format, mouth)))


def add_health_routes(app: web.Application, **facts: str) -> None:
    """For a speech service on a port of its own."""

    async def health(request: web.Request) -> web.Response:
        return web.json_response({"status": "healthy", **facts})

    async def ping(request: web.Request) -> web.Response:
        return web.json_response({"message": "pong"})

    app.add_routes([web.get("/health", health), web.get("/ping", ping)])


async def stream_speech(mouth: Mouth, request: web.Request, text: str) -> web.StreamResponse:
    """Answer with raw audio. With `mouth` bound, this is the command center's `Speak`."""
    message = quote(text)
    response = web.StreamResponse(
        headers={
            "Content-Type": "audio/raw",
            "X-Audio-Sample-Rate": str(mouth.rate),
            "X-Audio-Channels": "1",
            "X-Audio-Sample-Width": str(SAMPLE_WIDTH),
            "X-Audio-Provider": "piper",
            "X-Assistant-Message": message if len(message) <= _LONGEST_HEADER else "",
        }
    )
    with suppress(ConnectionError):  # The listener has gone, so the rest is not worth speaking.
        await response.prepare(request)
        async for pcm in mouth.sentences(text):
            await response.write(pcm)
    return response


async def _transcribe(ears: Ears, request: web.Request) -> web.Response:
    try:
        form = await request.clone(client_max_size=MAX_UPLOAD_BYTES).post()
    except ValueError:
        raise malformed("body", "not a multipart form") from None
    upload, language = form.get("file"), form.get("language") or "en"
    if not isinstance(upload, web.FileField):
        raise malformed("body -> file", "Field required")
    try:
        return web.json_response(await ears.transcribe(upload.file.read(), str(language)))
    except ValueError as error:
        return web.json_response({"error": str(error)}, status=500)
    finally:
        upload.file.close()


async def _text_of(request: web.Request) -> str:
    text = (await read_body(request, _Speech)).text
    if not text.strip():  # Jarvis reports this behind a 200.
        raise web.HTTPOk(text='{"error": "there is no text to speak"}', content_type="application/json")
    return text


async def _speak(mouth: Mouth, request: web.Request) -> web.Response:
    return web.Response(body=await mouth.wav(await _text_of(request)), content_type="audio/wav")


async def _speak_stream(mouth: Mouth, request: web.Request) -> web.StreamResponse:
    return await stream_speech(mouth, request, await _text_of(request))


async def _audio_format(mouth: Mouth, request: web.Request) -> web.Response:
    layout = {"sample_rate": mouth.rate, "channels": 1, "sample_width": SAMPLE_WIDTH}
    return web.json_response(layout | {"provider": "piper", "voice": mouth.voice})
