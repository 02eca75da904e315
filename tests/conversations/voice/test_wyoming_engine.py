"""The Wyoming engines, against servers built on the `wyoming` library."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from wyoming.asr import Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event
from wyoming.info import Attribution, Info, TtsProgram
from wyoming.server import AsyncEventHandler

from callsheet.conversations.voice.options import Condition
from callsheet.model.errors import OutageError
from tests.conversations.voice.sounds import PLAIN, case_of, pcm, rig_for, tone

CASE = case_of(language="en-US")


def info(version="1"):
    return [Info(tts=[TtsProgram("tones", Attribution("", ""), True, None, version, [])]).event()]


def chunk(seconds=0.5):
    return AudioChunk(22_050, 2, 1, pcm(tone(seconds, 22_050))).event()


SCRIPT = {
    "describe": info(),
    "synthesize": [AudioStart(22_050, 2, 1).event(), chunk(), chunk(), AudioStop().event()],
    "audio-stop": [Event("transcript-chunk", {"text": "Set"}), Transcript("Set a timer.").event()],
}


@asynccontextmanager
async def wyoming(script):
    """Answers each type of event with its events or raw bytes. None hangs up."""
    received = []

    class Handler(AsyncEventHandler):
        async def handle_event(self, event):
            received.append(event)
            for answer in script.get(event.type, []):
                if answer is None:
                    return False
                if isinstance(answer, bytes):
                    self.writer.write(answer)
                else:
                    await self.write_event(answer)
            return True

    async def connected(reader, writer):
        try:
            await Handler(reader, writer).run()
        finally:
            writer.close()

    async with await asyncio.start_server(connected, "127.0.0.1", 0) as server:
        yield f"wyoming:tcp://127.0.0.1:{server.sockets[0].getsockname()[1]}", received


async def test_a_turn_goes_through_both_services(tmp_path):
    async with (
        wyoming(SCRIPT) as (engine, received),
        rig_for(tmp_path, CASE, tts=engine, stt=f"{engine}#small") as pipeline,
    ):
        hearing, _ = await pipeline.hear(CASE, 0, Condition(voice="amy"))
        reply, *_ = await pipeline.speak("Done.", CASE, 0, PLAIN)
    sent = {kind: [event for event in received if event.type == kind] for kind in {e.type for e in received}}
    assert (hearing.heard, hearing.word_errors, reply.seconds) == ("Set a timer.", 0, 1)
    utterance, spoken_reply = (event.data["voice"] for event in sent["synthesize"])
    assert (utterance["name"], spoken_reply) == ("amy", {"language": "en-US"})
    assert sent["transcribe"][0].data == {"name": "small", "language": "en"}
    assert sum(len(event.payload) for event in sent["audio-chunk"]) == hearing.audio.seconds * 16_000 * 2


async def test_a_new_version_of_the_server_empties_the_cache(tmp_path):
    script = dict(SCRIPT)
    async with wyoming(script) as (engine, received):
        for version in "112":
            script["describe"] = info(version)
            async with rig_for(tmp_path, tts=engine, stt=engine) as pipeline:
                await pipeline.hear(CASE, 0, PLAIN)
                await pipeline.hear(CASE, 0, PLAIN)
    assert [event.type for event in received].count("synthesize") == 2


async def test_a_server_that_does_not_describe_itself_is_still_used(tmp_path, monkeypatch):
    monkeypatch.setattr("callsheet.conversations.voice.engines.wyoming._DESCRIBE_SECONDS", 0.01)
    async with (
        wyoming(SCRIPT | {"describe": []}) as (engine, _),
        rig_for(tmp_path, tts=engine, stt=engine) as pipeline,
    ):
        assert (await pipeline.hear(CASE, 0, PLAIN))[0].heard == "Set a timer."


async def test_no_chunks_make_an_empty_reply(tmp_path):
    async with (
        wyoming({"synthesize": [AudioStop().event()]}) as (engine, _),
        rig_for(tmp_path, tts=engine, stt=engine) as pipeline,
    ):
        assert (await pipeline.speak("Done.", CASE, 0, PLAIN))[0].seconds == 0


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"describe": [Info().event()]}, "offers no text to speech"),
        ({"synthesize": [Error("no such voice").event()]}, "reported an error: no such voice"),
        ({"synthesize": [chunk(), None]}, "closed the connection before audio-stop"),
        ({"synthesize": [b'{"type": "audio-chunk", "payload_length": 9}\nhalf', None]}, "connection broke"),
        ({"synthesize": [b'{"type": "audio-chunk", "payload_length": 9999999999}\n']}, "over the limit"),
        ({"synthesize": [Event("audio-chunk", {"rate": "fast"}, b"\0\0")]}, "wrong shape"),
        ({"audio-stop": [b"HTTP/1.1 400 Bad Request\r\n"]}, "no Wyoming event: HTTP/1.1 400"),
        ({"audio-stop": [b"[]\n"]}, "no Wyoming event"),
        ({"audio-stop": [Event("transcript", {"text": None})]}, "wrong shape"),
    ],
)
async def test_each_way_of_failing_is_put_into_words(tmp_path, change, problem):
    async with wyoming(SCRIPT | change) as (engine, _), rig_for(tmp_path, tts=engine, stt=engine) as pipeline:
        with pytest.raises(OutageError, match=f"{engine} failed: .*{problem}"):
            await pipeline.hear(CASE, 0, PLAIN)


def offering(*voices, model="Systran/faster-whisper-small"):
    listed = [{"name": name, "languages": [name.partition("-")[0]], "installed": True} for name in voices]
    described = {"tts": [{"voices": listed}], "asr": [{"models": [{"name": model}]}]}
    return SCRIPT | {"describe": [Event("info", described)]}


@pytest.mark.parametrize(
    ("language", "named", "voice"),
    [
        ("pt-PT", "", "pt_PT-b"),
        ("pt", "", "pt_BR-a"),
        ("pt", "#mine", "mine"),
        ("en-US", "", None),
        (None, "", None),
    ],
)
async def test_the_voice_is_one_that_speaks_the_suites_language(tmp_path, language, named, voice):
    case = case_of(language=language)
    async with (
        wyoming(offering("en_US-c", "pt_BR-a", "pt_PT-b")) as (engine, received),
        rig_for(tmp_path, case, tts=engine + named, stt=engine) as pipeline,
    ):
        await pipeline.hear(case, 0, PLAIN)
        await pipeline.speak("Feito.", case, 0, PLAIN)
    asked = [event.data.get("voice", {}).get("name") for event in received if event.type == "synthesize"]
    assert asked == [voice, voice]
    assert (voice or "") in pipeline.engines["tts"]


async def test_a_language_that_no_voice_speaks_is_refused(tmp_path):
    async with wyoming(offering("en_US-c")) as (engine, _):
        with pytest.raises(OutageError, match='no voice for the language "de"'):
            async with rig_for(tmp_path, case_of(language="de"), tts=engine, stt=engine):
                pass


async def test_a_model_that_the_server_does_not_run_is_refused(tmp_path):
    async with wyoming(offering()) as (engine, _):
        for name in ("small", "Systran/faster-whisper-small"):
            async with rig_for(tmp_path, tts=engine, stt=f"{engine}#{name}") as pipeline:
                assert (await pipeline.hear(CASE, 0, PLAIN))[0].heard == "Set a timer."
        with pytest.raises(OutageError, match='runs Systran/faster-whisper-small, not "large-v3"'):
            async with rig_for(tmp_path, tts=engine, stt=f"{engine}#large-v3"):
                pass
