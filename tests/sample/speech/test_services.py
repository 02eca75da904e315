"""The sample's speech services, with real Piper and real Whisper."""

import io
import sys
import wave
from urllib.parse import unquote

import aiohttp
import pytest

from callsheet.support.sample_process import sample_process
from callsheet_sample.speech.__main__ import build_app, main, parse
from callsheet_sample.speech.faults import misheard
from tests.sample.talking import sample, serving


def service(*arguments):
    return serving(build_app(parse(arguments)))


def form(content, **fields):
    data = aiohttp.FormData(fields)
    data.add_field("file", content, filename="clip.wav")
    return data


def samples(wav):
    with wave.open(io.BytesIO(wav)) as file:
        return file.readframes(file.getnframes())


async def test_what_one_service_speaks_the_other_hears():
    async with service("tts") as tts, service("whisper") as whisper:
        text = {"text": "Add butter to the shopping list."}
        wav = await (await tts.post("/speak", json=text)).read()
        stream = await tts.post("/speak/stream", json=text)
        layout = await (await tts.get("/audio/format")).json()
        heard = await (await whisper.post("/transcribe", data=form(wav))).json()
        assert await stream.read() == samples(wav)
        assert await (await whisper.get("/ping")).json() == {"message": "pong"}
    assert (stream.content_type, stream.headers["X-Audio-Sample-Rate"]) == ("audio/raw", "22050")
    assert (layout["sample_rate"], layout["channels"], layout["sample_width"]) == (22_050, 1, 2)
    assert "shopping list" in heard["text"].lower()
    assert [segment["text"] for segment in heard["segments"]] == [heard["text"]]
    assert heard["segments"][0]["t1_ms"] > heard["segments"][0]["t0_ms"]
    assert heard["speaker"] == {"user_id": None, "confidence": 0}


async def test_bad_requests_get_jarvis_s_answers():
    async with sample("--speech") as client:
        answers = [
            await client.post("/speak", json={"text": " "}),
            await client.post("/speak", json={"text": "x" * 5001}),
            await client.post("/transcribe", data={"file": "not an upload"}),
            await client.post("/transcribe", data=b"junk", headers={"Content-Type": "multipart/form-data"}),
            await client.post("/transcribe", data=form(b"not audio")),
            await client.post("/transcribe", data=form(b"", language="tlh")),
        ]
        assert [answer.status for answer in answers] == [200, 400, 400, 400, 500, 500]
        assert all(["error" in await answer.json() for answer in answers])
        assert (await client.post("/transcribe", data=form(io.BytesIO(bytes(26 * 2**20))))).status == 413


async def test_mute_speaks_valid_silence():
    async with service("tts", "--fault", "mute") as tts:
        assert set(samples(await (await tts.post("/speak", json={"text": "Hello."})).read())) == {0}


@pytest.mark.parametrize(
    ("text", "heard"),
    [
        ("Five or 6 minutes", "19 or 6 minutes"),
        ("19 eggs", "90 eggs"),
        ("the weather now", "the now"),
        ("", ""),
    ],
)
def test_mishears_always_changes_what_was_said(text, heard):
    assert misheard(text) == heard


async def test_the_command_center_streams_replies_and_guards_its_media_routes(monkeypatch):
    monkeypatch.setenv("JARVIS_NODE_ID", "node")
    monkeypatch.setenv("JARVIS_NODE_KEY", "key")
    async with sample("--speech") as client:

        async def post(path, key="node:key", **body):
            return await client.post(f"/api/v0/{path}", json=body, headers={"X-API-Key": key})

        await post("conversation/start", conversation_id="c")
        reply = await post("voice/command/stream", conversation_id="c", voice_command="what is 2 plus 2")
        assert "4" in unquote(reply.headers["X-Assistant-Message"])
        assert any(await reply.read())
        assert (await post("media/tts/speak", text="Hi.")).status == 200
        assert (await post("media/tts/speak", key="node:other", text="Hi.")).status == 401
        assert (await post("media/whisper/transcribe", key="node:other")).status == 401


async def test_a_service_runs_as_a_process():
    with sample_process("tts", module="callsheet_sample.speech") as url:
        async with aiohttp.request("GET", f"{url}/health") as health:
            assert (await health.json())["status"] == "healthy"


def test_each_service_has_jarvis_s_port():
    assert [parse([name]).port for name in ("whisper", "tts")] == [7706, 7707]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("tts --fault mishears", "the fault of tts is mute"),
        ("whisper --model huge", 'no Whisper model "huge"'),
        ("tts", 'pip install ".[piper]"'),
    ],
)
def test_what_cannot_start_says_why(arguments, problem, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "callsheet_engines.piper", None)
    with pytest.raises(SystemExit) as ended:
        main(arguments.split())
    assert (ended.value.code, problem in capsys.readouterr().err) == (2, True)
