import asyncio
import threading

import pytest
from aiohttp import web

from callsheet.model.errors import OutageError, UnreachableError
from callsheet.support import http
from tests.conversations.voice.sounds import PLAIN, case_of, encoded, pcm, rig_for, tone

CASE = case_of(language="en-US")
CREDENTIALS = "JARVIS_NODE_ID=n1\nJARVIS_NODE_KEY=node-key\nJARVIS_APP_ID=a1\nJARVIS_APP_KEY=app-key\n"
LAYOUT = {"X-Audio-Sample-Rate": "8000", "X-Audio-Channels": "2", "X-Audio-Sample-Width": "2"}


async def transcribe(request):
    form = await request.post()
    return web.json_response({"text": f"{form['file'].filename} {form['language']}", "segments": []})


async def stream(request):
    return web.Response(body=pcm(tone(1, 16_000)), content_type="audio/raw", headers=LAYOUT)


async def speak(request):
    return web.Response(body=encoded(tone(1)), content_type="audio/wav")


@pytest.fixture
def jarvis(serve):
    """Serves handlers by path, and gives the engines and the requests that reached a handler."""

    def start(routes):
        reached = []

        async def route(request):
            if request.path not in routes:
                raise web.HTTPNotFound
            keys = [request.headers.get(name) for name in ("X-API-Key", "X-Jarvis-App-Key")]
            reached.append((request.path, *keys))
            return await routes[request.path](request)

        app = web.Application()
        app.router.add_route("*", "/{path:.*}", route)
        return dict.fromkeys(("tts", "stt"), f"jarvis:{serve(app)}"), reached

    return start


@pytest.mark.parametrize(
    ("speaking", "hearing", "keys"),
    [
        ("/api/v0/media/tts/speak/stream", "/api/v0/media/whisper/transcribe", ("n1:node-key", None)),
        ("/speak/stream", "/transcribe", (None, "app-key")),
        ("/speak", "/transcribe", (None, "app-key")),
    ],
)
async def test_each_kind_of_route_gets_its_own_credentials(jarvis, tmp_path, speaking, hearing, keys):
    (tmp_path / ".env").write_text(CREDENTIALS)
    engines, reached = jarvis({speaking: stream if "stream" in speaking else speak, hearing: transcribe})
    async with rig_for(tmp_path, CASE, **engines) as pipeline:
        heard, _ = await pipeline.hear(CASE, 0, PLAIN)
        reply, *_ = await pipeline.speak("Done.", CASE, 0, PLAIN)
    assert (heard.heard, reply.seconds) == ("timer.wav en", 1)
    assert reached == [(path, *keys) for path in (speaking, hearing, speaking)]


async def test_a_new_version_of_the_service_empties_the_cache(jarvis, tmp_path):
    versions = ["2", "1", "1"]

    async def health(request):
        return web.json_response({"version": versions.pop(), "uptime": len(versions)})

    engines, reached = jarvis({"/health": health, "/speak": speak, "/transcribe": transcribe})
    for _ in range(3):
        async with rig_for(tmp_path, CASE, **engines) as pipeline:
            await pipeline.hear(CASE, 0, PLAIN)
            await pipeline.hear(CASE, 0, PLAIN)
    assert [path for path, *_ in reached].count("/speak") == 2


async def test_the_clock_stops_at_the_first_audio_and_the_rest_is_still_judged(jarvis, tmp_path, monkeypatch):
    body_chunks, has_audio = http.body_chunks, threading.Event()

    async def watched_chunks(*args):
        async for chunk in body_chunks(*args):
            yield chunk
            has_audio.set()

    async def slow_tail(request):
        response = web.StreamResponse(headers={"Content-Type": "audio/raw"})
        await response.prepare(request)
        await response.write(pcm(tone(1, 22_050)))
        await asyncio.to_thread(has_audio.wait, 50)  # So a slow client cannot miss the pause.
        await asyncio.sleep(0.5)
        await response.write(pcm(tone(1, 22_050)))
        return response

    monkeypatch.setattr(http, "body_chunks", watched_chunks)
    engines, _ = jarvis({"/speak/stream": slow_tail})
    async with rig_for(tmp_path, **engines) as pipeline:
        started = asyncio.get_running_loop().time()
        stats, to_first_audio, _ = await pipeline.speak("Done.", CASE, 0, PLAIN)
        whole = asyncio.get_running_loop().time() - started
    assert stats.seconds == 2
    assert to_first_audio < whole - 0.1


@pytest.mark.parametrize(
    ("answer", "kind", "problem"),
    [
        ({"status": 401}, UnreachableError, "check JARVIS_NODE_ID and JARVIS_NODE_KEY"),
        ({"status": 400, "text": "header -> x-api-key"}, UnreachableError, "set JARVIS_NODE_ID"),
        ({"status": 404}, UnreachableError, "the sample needs --speech"),
        ({"status": 502}, OutageError, "HTTP 502"),
        (
            {"body": b"\0\0", "content_type": "audio/raw", "headers": {"X-Audio-Channels": "two"}},
            OutageError,
            "not a number",
        ),
    ],
)
async def test_a_refusal_is_an_outage_and_never_falls_back(jarvis, tmp_path, answer, kind, problem):
    async def refuse(request):
        return web.Response(**answer)

    engines, _ = jarvis({"/api/v0/media/tts/speak/stream": refuse})
    async with rig_for(tmp_path, **engines) as pipeline:
        with pytest.raises(OutageError, match=problem) as raised:
            await pipeline.hear(CASE, 0, PLAIN)
    assert (type(raised.value), raised.value.rule) == (kind, "tts-failed")
