"""Scripted text to speech. It says 32 bytes of silence, which no test of real speech can accept."""

import io
import wave

from aiohttp import web
from msgspec import Struct

from callsheet.fakes.script import Picker, Script
from callsheet.fakes.service import RefusalError, constant, fake_service, json_body, play

SILENCE = bytes(32)
_RATE, _CHANNELS, _WIDTH = 22050, 1, 2
_FORMAT_HEADERS = {
    "X-Audio-Sample-Rate": str(_RATE),
    "X-Audio-Channels": str(_CHANNELS),
    "X-Audio-Sample-Width": str(_WIDTH),
    "X-Audio-Provider": "fake",
}


class _JarvisRequest(Struct):
    text: str = ""


class _OpenAiRequest(Struct):
    input: str
    response_format: str = "wav"


def tts_app(script: Script) -> web.Application:
    picker = Picker(script.speech)

    async def speak(request: web.Request) -> web.Response:
        text = (await json_body(request, _JarvisRequest)).text
        await play(request, picker.pick(text))
        # Jarvis's service really does answer empty text with a 200.
        return _wav() if text else web.json_response({"error": "no text was given"})

    async def speak_raw(request: web.Request) -> web.Response:
        await play(request, picker.pick((await json_body(request, _JarvisRequest)).text))
        return _pcm("audio/raw")

    async def as_openai(request: web.Request) -> web.Response:
        asked = await json_body(request, _OpenAiRequest)
        if asked.response_format not in ("wav", "pcm"):
            raise RefusalError(400, "this fake makes wav and pcm only")
        await play(request, picker.pick(asked.input))
        return _wav() if asked.response_format == "wav" else _pcm("audio/pcm")

    app = fake_service()
    app.router.add_post("/speak", speak)
    app.router.add_post("/speak/stream", speak_raw)
    app.router.add_post("/v1/audio/speech", as_openai)
    audio_format = {"sample_rate": _RATE, "channels": _CHANNELS, "sample_width": _WIDTH, "provider": "fake"}
    app.router.add_get("/audio/format", constant(audio_format))
    return app


def _pcm(content_type: str) -> web.Response:
    return web.Response(body=SILENCE, content_type=content_type, headers=_FORMAT_HEADERS)


def _wav() -> web.Response:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setnchannels(_CHANNELS)
        file.setsampwidth(_WIDTH)
        file.setframerate(_RATE)
        file.writeframes(SILENCE)
    return web.Response(body=buffer.getvalue(), content_type="audio/wav")
