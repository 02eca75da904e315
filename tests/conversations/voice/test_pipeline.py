import math
from pathlib import Path

import numpy as np
import pytest
from aiohttp import web

from callsheet.conversations.voice.audio import decode, read_audio
from callsheet.conversations.voice.options import Condition
from callsheet.model.errors import OutageError, UnreachableError, UsageError
from tests.conversations.voice.sounds import PLAIN, SILENCE, case_of, encoded, hiss, pcm, rig_for, tone

CASE = case_of()


async def test_an_utterance_is_spoken_and_heard_with_its_voice_language_and_key(speech, tmp_path):
    (tmp_path / ".env").write_text("OPENAI_API_KEY=sk-very-secret")
    case = case_of("fünf Minuten", language="de-DE")
    speech.heard = " 5 Minuten. "
    async with rig_for(tmp_path, case, tts=speech.engine + "#kokoro", stt=speech.engine) as pipeline:
        hearing, seconds = await pipeline.hear(case, 0, Condition(voice="nova"))
        reply, to_first_audio, _ = await pipeline.speak("Gern.", case, 0, Condition(voice="nova"))
        assert pipeline.engines == {"tts": speech.engine + "#kokoro", "stt": speech.engine}
    assert (hearing.heard, hearing.reference_words, hearing.word_errors) == ("5 Minuten.", 2, 0)
    assert (reply.active_seconds, seconds > 0, to_first_audio > 0) == (0.5, True, True)
    assert [(each["input"], each["voice"], each["model"], each["key"]) for each in speech.spoken] == [
        ("fünf Minuten", "nova", "kokoro", "Bearer sk-very-secret"),
        ("Gern.", "alloy", "kokoro", "Bearer sk-very-secret"),
    ]
    assert (speech.uploads[0]["language"], speech.uploads[0]["model"]) == ("de", "whisper-1")


async def test_a_second_run_synthesises_no_utterance_and_every_reply(speech, tmp_path):
    speech.sound = encoded(tone(rate=22_050), 22_050)
    for _ in range(2):
        async with rig_for(tmp_path, **speech.both) as pipeline:
            await pipeline.hear(CASE, 0, PLAIN)
            await pipeline.speak("set a timer", CASE, 0, PLAIN)
    assert len(speech.spoken) == 3
    assert speech.uploads[0]["wav"] == speech.uploads[1]["wav"]


async def test_the_cache_tells_text_voice_language_model_and_address_apart(speech, tmp_path):
    ways = [
        (CASE, PLAIN, speech.engine),
        (case_of("another"), PLAIN, speech.engine),
        (case_of(language="fr"), PLAIN, speech.engine),
        (CASE, Condition(voice="nova"), speech.engine),
        (CASE, PLAIN, speech.engine + "#other"),
        (CASE, PLAIN, speech.engine + "?region=2"),
    ]
    for case, condition, tts in ways * 2:
        async with rig_for(tmp_path, case, tts=tts, stt=speech.engine) as pipeline:
            await pipeline.hear(case, 0, condition)
    assert len(speech.spoken) == len(ways)


@pytest.mark.parametrize("damage", [b"", b"junk", SILENCE[:44]])
async def test_a_damaged_cache_is_made_again(speech, tmp_path, damage):
    async with rig_for(tmp_path, **speech.both) as pipeline:
        before, _ = await pipeline.hear(CASE, 0, PLAIN)
        next(tmp_path.glob(".callsheet/utterances/v1/*.wav")).write_bytes(damage)
        after, _ = await pipeline.hear(CASE, 0, PLAIN)
    assert (after, len(speech.spoken)) == (before, 2)


@pytest.mark.parametrize("sound", [SILENCE, b""])
async def test_a_silent_utterance_is_an_outage_that_is_not_cached(speech, tmp_path, sound):
    speech.sound = sound
    async with rig_for(tmp_path, **speech.both) as pipeline:
        with pytest.raises(OutageError, match=f"{speech.engine} gave silence") as raised:
            await pipeline.hear(CASE, 0, PLAIN)
    assert (raised.value.rule, speech.uploads, list(tmp_path.iterdir())) == ("tts-failed", [], [])


async def test_a_recording_needs_no_synthesis_and_arrives_as_16_khz_mono(speech, tmp_path):
    (tmp_path / "my order.flac").write_bytes(encoded(np.tile(tone(1, 44_100)[:, None], 2), 44_100, "FLAC"))
    case = case_of(None, tmp_path / "my order.flac")
    async with rig_for(tmp_path, case, CASE, full=False, tts="piper:absent", stt=speech.engine) as pipeline:
        hearing, _ = await pipeline.hear(case, 0, PLAIN)
        assert pipeline.engines == {"stt": speech.engine}
        (tmp_path / "my order.flac").unlink()
        with pytest.raises(OutageError, match=r"my order\.flac: cannot read it"):
            await pipeline.hear(case, 0, PLAIN)
    sent = decode(speech.uploads[0]["wav"])
    assert (hearing.said, sent.rate, sent.seconds, speech.uploads[0]["name"]) == (
        None,
        16_000,
        1,
        "my-order.wav",
    )


async def test_a_bad_recording_is_refused_at_its_line_before_any_model_loads(tmp_path):
    with pytest.raises(UsageError, match=r"suite\.yaml:3: .*gone\.wav: cannot read it"):
        async with rig_for(tmp_path, case_of(audio=tmp_path / "gone.wav"), stt="whisper:absent"):
            pass


async def test_nothing_is_loaded_for_cases_that_will_not_be_heard(tmp_path):
    skipped = case_of(audio=tmp_path / "gone.wav", skip="not yet")
    async with rig_for(tmp_path, CASE, skipped, full=False, stt="whisper:absent") as pipeline:
        assert pipeline.engines == {}


async def test_noise_is_repeatable_and_does_not_hide_that_a_recording_is_silent(speech, tmp_path):
    (tmp_path / "noise.wav").write_bytes(encoded(hiss()))
    (tmp_path / "quiet.wav").write_bytes(SILENCE)
    case = case_of(None, tmp_path / "quiet.wav")
    async with rig_for(tmp_path, case, noise=tmp_path / "noise.wav", snrs=(5,), **speech.both) as pipeline:
        hearings = [(await pipeline.hear(case, 0, Condition(snr=snr)))[0] for snr in (5, 5, 0, math.inf)]
    first, again, louder, clean = (upload["wav"] for upload in speech.uploads)
    assert first == again
    assert decode(louder).samples.std() > decode(first).samples.std() > decode(clean).samples.std() == 0
    assert {hearing.audio.active_seconds for hearing in hearings} == {0}


async def test_saved_audio_is_named_by_case_and_turn_and_stays_in_its_folder(speech, tmp_path):
    names = ["timer", "../../up", "Twin", "twin", "長" * 200, "?"]
    cases = [case_of(name=name) for name in names] + [case_of(name="twin", suite="other.yaml")]
    async with rig_for(tmp_path, *cases, save_audio=tmp_path / "kept", **speech.both) as pipeline:
        files = [(await pipeline.hear(case, 0, PLAIN))[0].audio.file for case in cases]
        reply, *_ = await pipeline.speak("Done.", cases[0], 0, Condition("a", 5), tag="openai:http://x/v1")
    assert Path(files[0]).name == "timer.turn1.utterance.wav"
    assert Path(reply.file).name == "timer.turn1.a-SNR-5-dB.openai-http-x-v1.reply.wav"
    assert len({file.casefold() for file in files}) == len(cases)
    assert {Path(file).parent for file in files} == {tmp_path / "kept"}
    assert read_audio(Path(reply.file)).seconds == 0.5


async def test_a_file_in_the_way_of_save_audio_is_refused(speech, tmp_path):
    (tmp_path / "kept").touch()
    with pytest.raises(UsageError, match="cannot keep audio there"):
        async with rig_for(tmp_path, save_audio=tmp_path / "kept", **speech.both):
            pass


async def test_an_empty_reply_is_not_sent_to_the_engine(speech, tmp_path):
    async with rig_for(tmp_path, **speech.both) as pipeline:
        stats, *_ = await pipeline.speak(" ", CASE, 0, PLAIN)
    assert (stats.seconds, speech.spoken) == (0, [])


async def test_a_server_that_ignores_the_format_we_asked_for_is_still_understood(speech, tmp_path):
    answers = [
        encoded(tone(1), kind="MP3"),
        web.Response(body=pcm(tone(1, 24_000)), content_type="audio/pcm"),
    ]
    speech.sound = lambda text: answers.pop()
    async with rig_for(tmp_path, **speech.both) as pipeline:
        seconds = [(await pipeline.speak("Hi.", CASE, 0, PLAIN))[0].seconds for _ in range(2)]
    assert seconds == pytest.approx([1, 1], abs=0.1)


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (lambda _: web.Response(status=500, text="out of memory"), "HTTP 500 .*out of memory"),
        (lambda _: web.json_response({"error": "no voice"}), "no voice"),
        (lambda _: web.Response(body=b"\x01\x02" * 2000), "not readable audio|not JSON"),
    ],
)
async def test_a_failing_engine_is_named(speech, tmp_path, answer, problem):
    async with rig_for(tmp_path, **speech.both) as pipeline:
        speech.heard = answer
        with pytest.raises(OutageError, match=f"{speech.engine} .*({problem})") as hearing:
            await pipeline.hear(CASE, 0, PLAIN)
        speech.sound = answer
        with pytest.raises(OutageError, match=f"{speech.engine} .*({problem})") as speaking:
            await pipeline.speak("Hi.", CASE, 0, PLAIN)
    assert (hearing.value.rule, speaking.value.rule) == ("stt-failed", "tts-failed")


@pytest.mark.parametrize("kind", ["openai:http", "jarvis:http", "wyoming:tcp"])
async def test_a_dead_engine_stops_the_run(speech, tmp_path, dead_port, kind):
    dead = f"{kind}://127.0.0.1:{dead_port}"
    for role in ("tts", "stt"):
        async with rig_for(tmp_path, **speech.both | {role: dead}) as pipeline:
            with pytest.raises(UnreachableError, match=f"{dead} failed: .*refused") as raised:
                await pipeline.hear(CASE, 0, PLAIN)
        assert raised.value.rule == f"{role}-failed"


async def test_a_key_that_the_engine_quotes_is_hidden(speech, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    speech.sound = lambda _: web.Response(status=401, text="bad key sk-very-secret")
    async with rig_for(tmp_path, **speech.both) as pipeline:
        with pytest.raises(UnreachableError, match=r"bad key \*\*\* \(check OPENAI_API_KEY\)"):
            await pipeline.speak("Hi.", CASE, 0, PLAIN)


async def test_a_key_cannot_add_a_header(speech, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-one\r\nX-Other: two")
    with pytest.raises(UsageError, match="OPENAI_API_KEY holds a line break"):
        async with rig_for(tmp_path, **speech.both):
            pass


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"tts": "pipper"}, 'did you mean "piper"'),
        ({"tts": "whisper"}, 'unknown text-to-speech engine "whisper"'),
        ({"stt": "http://127.0.0.1:1/v1"}, "put its kind first"),
        ({"stt": "openai"}, "not a valid address"),
        ({"stt": "wyoming:127.0.0.1:1"}, "write it as tcp://"),
        ({"stt": "wyoming:tcp://127.0.0.1"}, "has no port"),
        ({"tts": "jarvis:http://127.0.0.1:1", "voices": ("a",)}, "has no voices"),
        ({"tts": "piper:john"}, 'no Piper voice "john"'),
        ({"tts": "piper:absent.onnx"}, "cannot load absent.onnx"),
        ({"stt": "whisper:huge"}, 'no Whisper model "huge"'),
    ],
)
async def test_a_misnamed_engine_is_refused(speech, tmp_path, options, problem):
    with pytest.raises(UsageError, match=problem):
        async with rig_for(tmp_path, **speech.both | options):
            pass


async def test_a_missing_extra_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setattr("callsheet.support.extras.find_spec", lambda name: None if name == "piper" else name)
    with pytest.raises(UsageError, match=r'pip install "\.\[piper\]"'):
        async with rig_for(tmp_path):
            pass
