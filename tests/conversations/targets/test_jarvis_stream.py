"""The `jarvis` target with --stream, where a reply comes as the audio that a node would play."""

import asyncio
from pathlib import Path
from urllib.parse import quote

import pytest
from aiohttp import web

from callsheet.conversations.voice.audio import read_audio
from callsheet_sample.__main__ import build_app, build_parser
from tests.conversations.targets.command_center import DONE, GAVE_UP, NO_CALL, calling, scripted_center
from tests.conversations.voice.sounds import ScriptedSpeech, pcm, tone
from tests.scripted import run_suite

SAID = "Your timer is set for ten minutes."
SPEECH = pcm(tone(2, 22_050))
SILENCE = bytes(32)
WHISPER = "media/whisper/transcribe"
TIMER = "- {utterance: go, tool: set_timer, reply: {contains: ten minutes}}"


def accepted(reply):
    return web.json_response(reply, status=202)


def speaking(text, *pieces, **layout):
    """Audio in `pieces`, among which a number is a pause in seconds."""

    async def answer(request):
        headers = {f"X-Audio-{name.replace('_', '-')}": value for name, value in layout.items()}
        response = web.StreamResponse(headers={"X-Assistant-Message": quote(text), **headers})
        response.content_type = "audio/raw"
        await response.prepare(request)
        for piece in pieces:
            await (response.write(piece) if isinstance(piece, bytes) else asyncio.sleep(piece))
        return response

    return answer


@pytest.fixture
def stream(cli, serve):
    """Runs a suite against a center whose own Whisper writes down any sound as `heard`."""

    def run(suite, *replies, heard=SAID, flags=()):
        target, seen = scripted_center(serve, *replies, routes={WHISPER: {"text": heard}})
        ran = run_suite(cli, suite, "--target", target, "--stream", *flags)
        ran.seen, ran.routes = seen, [each.route for each in seen[2:-1]]
        ran.turn = ran.entries[0]["detail"]["attempts"][0]["transcript"]["turns"][0]
        return ran

    return run


def test_a_call_and_its_spoken_reply_take_the_routes_of_a_node(stream, cli):
    ran = stream(TIMER, accepted(calling("set_timer")), speaking("", SPEECH), flags=["--save-audio", "kept"])
    assert (ran.verdict, ran.entries[0]["actual"]["reply"]) == ("pass", SAID)
    assert ran.routes == ["voice/command/stream", "voice/command/continue/stream", WHISPER]
    (kept,) = Path("kept").iterdir()
    assert read_audio(kept).seconds == 2
    assert run_suite(cli, TIMER, "--replay", "out.json", output="again.json").verdict == "pass"


def test_results_go_again_to_the_blocking_route_when_it_says_so(stream):
    fallback = accepted({"fallback": "use_blocking_continue"})
    ran = stream(TIMER, accepted(calling("set_timer")), fallback, DONE | {"assistant_message": SAID})
    assert (ran.verdict, ran.routes[1:]) == (
        "pass",
        ["voice/command/continue/stream", "voice/command/continue"],
    )
    assert ran.seen[3].body == ran.seen[4].body


def test_the_answer_to_a_question_takes_the_blocking_route(stream):
    asking = {"stop_reason": "validation_required", "validation_request": {"question": "Which team?"}}
    suite = "- turns: [{utterance: score, asks: true}, {utterance: ours, tool: null}]"
    ran = stream(suite, accepted(asking), DONE)
    assert (ran.verdict, ran.routes) == ("pass", ["voice/command/stream", "voice/command/continue"])


def test_the_clock_stops_at_the_first_sound_and_not_at_silence_before_it(stream):
    ran = stream(NO_CALL, speaking(SAID, SILENCE, 0.2, SPEECH[:4000], 0.05, SPEECH[4000:]))
    assert (ran.verdict, ran.turn["reply_audio"]["active_seconds"]) == ("pass", 2)
    assert ran.turn["stages"]["routing"] >= 0.2
    assert ran.turn["seconds"] == pytest.approx(ran.turn["first_output"], abs=1e-4)
    assert "synthesis" not in ran.turn["stages"]


def test_the_clock_does_not_wait_for_the_rest_of_the_audio(stream):
    ran = stream(NO_CALL, speaking(SAID, SPEECH[:4000], 1.5, SPEECH[4000:]))
    took = ran.entries[0]["response_time_seconds"]
    assert (ran.verdict, took) == ("pass", pytest.approx(ran.turn["first_output"], abs=1e-3))
    assert ran.turn["events"][-1]["at"] - ran.turn["events"][0]["at"] < 1.5


def test_silence_that_arrives_at_once_still_takes_its_time_to_play(stream):
    six_seconds = bytes(2 * 22_050 * 6)
    ran = stream("- {utterance: go, tool: null, within: 5}", speaking(SAID, six_seconds + SPEECH))
    assert ran.verdict == "fail latency over-budget"


def test_the_targets_headers_reach_its_own_whisper_and_no_other_server(cli, serve):
    center, seen = scripted_center(serve, *[speaking(SAID, SPEECH)] * 2, routes={WHISPER: {"text": SAID}})
    other, seen_by_other = scripted_center(serve, routes={WHISPER: {"text": SAID}})
    settings = f'kind = "jarvis"\nurl = "{center.removeprefix("jarvis:")}"\nstream = true'
    Path("callsheet.toml").write_text(f'[targets.home]\n{settings}\nheaders = {{ X-API-Key = "node:key" }}')
    assert run_suite(cli, NO_CALL, "--target", "home").verdict == "pass"
    assert {each.route: each.headers["X-API-Key"] for each in seen}[WHISPER] == "node:key"
    assert run_suite(cli, NO_CALL, "--target", "home", "--stt", other).verdict == "pass"
    assert [each.headers.get("X-API-Key") for each in seen_by_other] == [None]


def test_the_text_in_the_header_is_the_reply_however_long(stream):
    text = "Küche: 5 % + " + "é" * 3000
    ran = stream(NO_CALL, speaking(text, SPEECH), flags=["--no-listen"])
    assert (ran.verdict, ran.entries[0]["actual"]["reply"]) == ("pass", text)
    assert WHISPER not in ran.routes


def test_audio_that_says_something_else_fails_in_speech(stream):
    ran = stream(NO_CALL, speaking(SAID, SPEECH), heard="It is raining all over Boston today.")
    assert ran.verdict == "fail speech garbled-reply"


def test_a_wrong_reply_that_came_without_text_says_that_it_rests_on_our_transcript(stream):
    replies = accepted(calling("set_timer")), speaking("", SPEECH)
    ran = stream(TIMER, *replies, heard="Your timer is set for an hour.", flags=["--no-listen"])
    assert (ran.verdict, "our transcript" in ran.findings[0]["hint"]) == ("fail reply wrong-reply", True)


@pytest.mark.parametrize("checks", ["tool: null", "silent: true", "reply: {not: sorry}"])
@pytest.mark.parametrize(
    ("text", "pieces", "verdict"),
    [
        ("", [], "error transport cut-stream"),
        ("", [SILENCE], "fail speech silent-reply"),
        ("", [SPEECH], "fail speech garbled-reply"),
    ],
    ids=["no bytes", "silence", "no words"],
)
def test_a_200_that_says_nothing_is_never_a_pass(stream, checks, text, pieces, verdict):
    ran = stream(f"- {{utterance: go, {checks}}}", speaking(text, *pieces), heard="[BLANK_AUDIO]")
    assert ran.verdict == verdict


@pytest.mark.parametrize("pieces", [[], [SILENCE]], ids=["no bytes", "silence"])
@pytest.mark.parametrize("flags", [[], ["--no-listen"]])
def test_text_with_no_sound_fails_in_speech(stream, pieces, flags):
    assert stream(NO_CALL, speaking(SAID, *pieces), flags=flags).verdict == "fail speech silent-reply"


def test_no_bytes_after_a_right_call_is_no_pass_either(stream):
    ran = stream(TIMER, accepted(calling("set_timer")), speaking(""))
    assert ran.verdict == "error transport cut-stream"


@pytest.mark.parametrize("text", [GAVE_UP["assistant_message"], ""])
def test_the_loop_limit_fails_when_it_is_spoken(stream, text):
    ran = stream(NO_CALL, speaking(text, SPEECH), heard="Maximum tool execution iterations reached")
    assert ran.verdict == "fail execution too-many-rounds"


def test_the_headers_give_the_audios_layout(stream):
    ran = stream(NO_CALL, speaking(SAID, pcm(tone(2)), Sample_Rate="8000", Channels="2"))
    assert (ran.verdict, ran.turn["reply_audio"]["seconds"]) == ("pass", 2)


async def _cut(request):
    await speaking(SAID, SPEECH)(request)
    request.transport.close()
    return web.Response()


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        (speaking(SAID, SPEECH, Sample_Rate="fast"), "error transport bad-response"),
        (speaking(SAID, SPEECH, Sample_Rate="0"), "error transport bad-response"),
        (web.Response(text="<h1>Sign in</h1>", content_type="text/html"), "error transport bad-response"),
        (accepted({"commands": [], "stop_reason": "error"}), "error transport crashed"),
        (accepted({"fallback": "use_blocking_continue"}), "error transport bad-response"),
        (web.json_response({"detail": "boom"}, status=500), "error transport http-status"),
        (_cut, "error transport cut-stream"),
    ],
)
def test_a_broken_answer_is_an_error(stream, reply, verdict):
    assert stream(NO_CALL, reply).verdict == verdict


def test_a_spoken_run_does_not_speak_a_reply_that_came_as_audio(stream, serve):
    speech = ScriptedSpeech(serve)
    speech.heard = lambda upload: "go" if len(speech.uploads) == 1 else SAID
    ran = stream(NO_CALL, speaking(SAID, SPEECH), flags=["--full", *speech.flags])
    assert (ran.verdict, [each["input"] for each in speech.spoken]) == ("pass", ["go"])


@pytest.mark.parametrize(
    ("reply", "is_own"),
    [(speaking(SAID, SPEECH), True), (speaking("", SPEECH), True), (accepted(DONE), False)],
)
def test_a_spoken_run_says_whether_the_replys_audio_was_the_assistants_own(stream, serve, reply, is_own):
    speech = ScriptedSpeech(serve)
    speech.heard = lambda upload: "go" if len(speech.uploads) == 1 else SAID
    ran = stream(NO_CALL, reply, flags=["--full", "--no-listen", *speech.flags])
    assert ("are its own audio" in ran.text, "own audio was not tested" in ran.text) == (is_own, not is_own)


SAMPLE_SUITE = """
    tools: [{type: function, function: {name: set_timer, parameters: {properties: {duration_seconds: {}}}}}]
    cases: [{utterance: set a timer for five minutes, tool: set_timer, reply: {contains: timer}}]
"""


def test_the_samples_real_voice_is_listened_to(cli, serve):
    url = serve(build_app(build_parser().parse_args(["--speech"])))
    ran = run_suite(cli, SAMPLE_SUITE, "--target", f"jarvis:{url}", "--stream")
    (turn,) = ran.entries[0]["detail"]["attempts"][0]["transcript"]["turns"]
    assert (ran.verdict, "minutes" in turn["reply_heard"]["heard"].lower()) == ("pass", True)


@pytest.mark.parametrize(
    ("target", "verdict"), [("sample:jarvis", "pass"), ("sample:jarvis,mute", "fail speech silent-reply")]
)
def test_the_sample_target_streams_too(cli, target, verdict):
    assert run_suite(cli, SAMPLE_SUITE, "--target", target, "--stream").verdict == verdict
