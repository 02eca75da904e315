"""`callsheet run --full`, from the command line to the results file."""

import asyncio
import json
import time
from pathlib import Path

import pytest
import yaml
from aiohttp import web

from callsheet.conversations.voice.audio import read_audio
from callsheet.runs.store.results_file import read_results
from callsheet_sample.__main__ import build_app, build_parser
from callsheet_sample.toolbox import SCHEMAS
from tests.conversations.voice.sounds import SILENCE, encoded, hiss, tone
from tests.scripted import ScriptedModel, call

UTTERANCE = "set a timer for five minutes"
TIMER = {"id": "timer", "utterance": UTTERANCE, "tool": "set_timer", "args": {"duration_seconds": 300}}


@pytest.fixture
def run(cli, sample_url):
    """Runs cases against the sample, and gives what was printed and the results."""

    def start(cases, *flags, target=f"openai:{sample_url}/v1"):
        Path("suite.yaml").write_text(
            yaml.safe_dump({"tools": json.loads(json.dumps(SCHEMAS)), "cases": cases})
        )
        finished = cli("run", "suite.yaml", "--target", target, "-o", "out.json", *flags)
        return finished, read_results(Path("out.json")).results if Path("out.json").exists() else ()

    return start


@pytest.fixture
def speech(speech):
    speech.heard = "Set a timer for 5 minutes."
    return speech


def blame(result):
    return result.outcome, result.layer, result.blamed and result.blamed.rule


def first_turn(result):
    return result.detail.attempts[0].transcript.turns[0]


def test_real_piper_and_whisper_carry_a_whole_turn(run):
    finished, (result,) = run([TIMER | {"reply": {"contains": "timer"}}], "--full", "--save-audio", "kept")
    turn = first_turn(result)
    assert (finished.code, turn.hearing.reference_words, turn.hearing.word_errors) == (0, 6, 0)
    assert turn.sent == turn.hearing.heard != UTTERANCE
    assert {"transcription", "routing", "synthesis"} <= set(turn.stages)
    assert "stand-in" in finished.out
    for name in ("utterance", "reply"):
        assert read_audio(Path(f"kept/timer.turn1.{name}.wav")).stats().active_seconds > 0.5


def test_a_sample_that_mishears_is_blamed_for_hearing(run, serve):
    url = serve(build_app(build_parser().parse_args(["--fault", "mishears"])))
    finished, (result,) = run([TIMER], "--full", target=f"jarvis:{url}")
    assert (finished.code, *blame(result)) == (1, "fail", "hearing", "misheard")
    assert first_turn(result).hearing.misheard == (("five", "nineteen"),)
    assert f"jarvis:{url}" in finished.out
    assert "stand-in" not in finished.out


@pytest.mark.parametrize(
    ("target", "flags"),
    [("jarvis:{}", []), ("openai:{}/v1", []), ("openai:{}/v1", ["--stream"])],
    ids=["jarvis", "openai", "streamed"],
)
def test_a_mute_sample_fails_in_speech_for_a_reply_and_for_a_question(run, serve, speech, target, flags):
    url = serve(build_app(build_parser().parse_args(["--fault", "mute"])))
    speech.heard = lambda upload: UTTERANCE if upload["name"] == "timer.wav" else "how did the Panthers do"
    cases = [TIMER, {"utterance": "how did the Panthers do", "asks": True}]
    engines = ["--tts", f"jarvis:{url}", "--stt", speech.engine]
    _, results = run(cases, "--full", *engines, *flags, target=target.format(url))
    assert list(map(blame, results)) == [("fail", "speech", "silent-reply")] * 2


@pytest.mark.parametrize(
    ("target", "layer", "rule"),
    [("sample:jarvis,mute", "speech", "silent-reply"), ("sample:mishears", "hearing", "misheard")],
)
def test_the_sample_target_shows_its_speech_faults(run, target, layer, rule):
    finished, (result,) = run([TIMER], "--full", target=target)
    assert (finished.code, *blame(result)) == (1, "fail", layer, rule)


def test_an_engine_that_cannot_speak_the_utterance_is_named_in_speech(run, speech):
    speech.sound = SILENCE
    finished, (result,) = run([TIMER], "--full", *speech.flags)
    assert (finished.code, *blame(result)) == (3, "error", "speech", "tts-failed")
    assert f"{speech.engine} gave silence" in finished.out


@pytest.mark.parametrize(("flag", "layer"), [("--tts", "speech"), ("--stt", "hearing")])
def test_only_the_engine_that_hangs_is_blamed(run, serve, speech, fast_forward, flag, layer):
    async def hang(_):
        fast_forward(600)
        await asyncio.Event().wait()

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", hang)
    hung, other = f"openai:{serve(app)}/v1", "--stt" if flag == "--tts" else "--tts"
    _, (result,) = run([TIMER], "--full", flag, hung, other, speech.engine, "--timeout", "600")
    assert (result.outcome, result.layer) == ("error", layer)
    assert f"{hung} gave no answer within 600 s" in result.blamed.message


def test_an_assistant_with_nothing_to_say_is_not_the_fault_of_either_engine(run, serve, speech):
    model = ScriptedModel(
        serve,
        lambda body: "" if body["messages"][-1]["role"] == "tool" else call("set_timer", **TIMER["args"]),
    )
    finished, (result,) = run([TIMER], "--full", *speech.flags, target=model.target)
    assert (finished.code, *blame(result)) == (1, "fail", "reply", "empty-turn")


def test_a_reply_must_be_audible_even_where_silence_would_have_done(run, speech):
    speech.heard, speech.sound = "hello", lambda text: encoded(tone()) if text == "hello" else SILENCE
    case = {"utterance": "hello", "either": [{"silent": True}, {"tool": None}]}
    _, (result,) = run([case], "--full", *speech.flags)
    assert blame(result) == ("fail", "speech", "silent-reply")


def test_speech_flags_do_not_pass_for_a_spoken_run(run, speech):
    finished, _ = run([TIMER], "--tts", speech.engine)
    assert (finished.code, "add --full" in finished.text) == (2, True)
    for flag, value in (("--stt", speech.engine), ("--save-audio", "kept")):
        assert f"{flag} has no effect" in run([TIMER], flag, value)[0].text


@pytest.mark.parametrize("reply", [SILENCE, encoded(tone())[:44], b""], ids=["silence", "header", "nothing"])
def test_a_reply_with_no_sound_in_it_fails_in_speech(run, speech, reply):
    speech.sound = lambda text: encoded(tone()) if text == UTTERANCE else reply
    finished, (result,) = run([TIMER], "--full", *speech.flags)
    assert (finished.code, *blame(result)) == (1, "fail", "speech", "silent-reply")


def test_clipping_is_a_warning(run, speech):
    speech.sound = encoded(tone(height=3).clip(-1, 1))
    finished, (result,) = run([TIMER], "--full", "--no-listen", *speech.flags)
    assert (finished.code, [each.rule for each in result.warnings]) == (0, ["clipped-reply"])


def test_words_from_silence_are_flagged_in_hearing(run, speech):
    Path("silence.wav").write_bytes(SILENCE)
    speech.heard = "Bye, everyone."
    finished, (result,) = run([{"audio": "silence.wav", "tool": None}], "--stt", speech.engine)
    assert (finished.code, *blame(result)) == (1, "fail", "hearing", "words-from-silence")
    assert "Bye, everyone." in finished.out


def test_silence_that_is_heard_as_nothing_passes_a_test_of_silence(run, speech):
    Path("silence.wav").write_bytes(SILENCE)
    speech.heard = ""
    finished, _ = run([{"audio": "silence.wav", "silent": True}], "--full", *speech.flags)
    assert finished.code == 0


def test_hearing_nothing_is_no_way_to_pass_a_case_that_wants_no_call(run, speech):
    speech.heard = ""
    _, (result,) = run([{"utterance": "hello", "tool": None}], "--full", *speech.flags)
    assert (result.outcome, result.layer) == ("fail", "hearing")


@pytest.mark.parametrize(
    ("case", "flags", "layer"),
    [
        (TIMER, [], "hearing"),
        (TIMER, ["--no-blame"], "arguments"),
        (TIMER | {"args": {"duration_seconds": 1}}, [], "arguments"),
    ],
    ids=["passes-as-text", "no-blame", "fails-as-text"],
)
def test_hearing_is_blamed_only_when_text_would_have_passed(run, speech, case, flags, layer):
    speech.heard = "Set a timer for 9 minutes."
    finished, (result,) = run([case], "--full", *speech.flags, *flags)
    assert (finished.code, result.outcome, result.layer) == (1, "fail", layer)


def test_each_condition_has_its_own_result_and_rates(run, speech):
    Path("noise.wav").write_bytes(encoded(hiss()))
    flags = ["--voice", "amy", "bob", "--noise", "noise.wav", "--snr", "inf", "-5"]
    speech.heard = lambda upload: (
        UTTERANCE if not any(upload["wav"][44:2000]) else "set a timer for nine minutes"
    )
    finished, results = run([TIMER], "--full", "--no-listen", *speech.flags, *flags)
    assert {result.key.condition: result.outcome for result in results} == {
        "amy, clean": "pass",
        "amy, SNR -5 dB": "fail",
        "bob, clean": "pass",
        "bob, SNR -5 dB": "fail",
    }
    assert "bob, SNR -5 dB" in finished.out
    assert "16.7%" in finished.out


def test_speaking_the_test_utterance_is_off_the_clock(run, speech):
    spans = []

    def slowly(text):
        if text == UTTERANCE:
            time.sleep(0.3)
            spans.append(time.perf_counter())
        return encoded(tone())

    speech.sound = slowly
    _, (result,) = run([TIMER], "--full", *speech.flags)
    assert first_turn(result).seconds < time.perf_counter() - spans[0]


@pytest.mark.parametrize("flag", ["--tts", "--stt"])
def test_a_dead_engine_is_an_error_and_never_a_text_run(run, speech, dead_port, flag):
    dead = f"wyoming:tcp://127.0.0.1:{dead_port}"
    other = "--stt" if flag == "--tts" else "--tts"
    finished, (result,) = run([TIMER], "--full", flag, dead, other, speech.engine)
    assert (finished.code, result.outcome, first_turn(result).calls) == (3, "error", [])
    assert dead in finished.text


def test_a_target_may_name_its_engines(run, speech, sample_url):
    Path("callsheet.toml").write_text(
        f'[targets.home]\nkind = "jarvis"\nurl = "{sample_url}"\n'
        f'tts = "{speech.engine}"\nstt = "{speech.engine}"\n'
    )
    assert run([TIMER], "--full", target="home")[0].code == 0
    assert (len(speech.spoken), len(speech.uploads)) == (2, 2)


def test_an_engine_s_key_reaches_no_output(run, speech, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    speech.heard = lambda _: web.Response(status=401, text="sk-very-secret is wrong")
    finished, _ = run([TIMER], "--full", *speech.flags)
    assert finished.code == 3
    assert "sk-very-secret" not in finished.text + Path("out.json").read_text()


def test_a_replay_does_not_pass_a_text_run_for_a_spoken_one(run, cli):
    assert run([TIMER])[0].code == 0
    for flags in (["--full"], ["--save-audio", "kept"]):
        assert cli("run", "suite.yaml", "--replay", "out.json", *flags).code == 2
