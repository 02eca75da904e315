"""Which layer a spoken case is blamed on, and what a silent recording proves."""

from pathlib import Path

import pytest
from aiohttp import web

from tests.conversations.voice.sounds import SILENCE, encoded, tone
from tests.scripted import call, last_said, run_suite

SAID = "set a timer for five minutes"
TIMER = f"- {{utterance: {SAID}, tool: timer}}"


@pytest.fixture
def run(cli, speech):
    """Runs a suite through the scripted engines, and checks that a replay agrees."""

    def start(suite, target, *flags):
        Path("silence.wav").write_bytes(SILENCE)
        Path("sound.wav").write_bytes(encoded(tone()))
        ran = run_suite(cli, suite, "--target", target, "--full", *speech.flags, *flags)
        again = run_suite(cli, suite, "--replay", "out.json", output="again.json")
        assert again.findings == ran.findings
        return ran

    return start


def literal(other="Pardon?"):
    """An assistant that knows one spelling."""

    def answer(body):
        if body["messages"][-1]["role"] == "tool":
            return "Set."
        return call("timer") if last_said(body) == SAID else other

    return answer


@pytest.mark.parametrize(
    ("heard", "verdict"),
    [
        ("Set a timer for five minutes.", "fail routing missing-call"),
        ("set a timer for 5 minutes", "fail routing missing-call"),
        ("set a time for five minutes", "fail hearing misheard"),
    ],
)
def test_hearing_is_blamed_only_for_a_wrong_word(run, model, speech, heard, verdict):
    speech.heard = heard
    ran = run(TIMER, model(literal()).target)
    assert (ran.verdict, "no word was misheard" in ran.text) == (verdict, "routing" in verdict)


def test_an_outage_in_the_try_as_text_does_not_clear_hearing(run, model, speech):
    speech.heard = "set a time for five minutes"
    ran = run(TIMER, model("Pardon?", web.Response(status=500)).target)
    assert (ran.verdict, "some words were misheard" in ran.text) == ("fail routing missing-call", True)


@pytest.mark.parametrize("heard", ["", "[BLANK_AUDIO]"])
@pytest.mark.parametrize(
    "check", ["reply: {contains: set}", "tool: timer", "asks: true", "reply: set, xfail: known"]
)
def test_a_silent_recording_is_an_error_whatever_the_case_checks(run, model, speech, heard, check):
    speech.heard = heard
    ran = run(f"- {{audio: silence.wav, utterance: {SAID}, {check}}}", model("Pardon?").target)
    assert (ran.verdict, len(ran.findings), ran.code) == ("error harness silent-utterance", 1, 3)


def test_an_assistant_that_was_sent_nothing_is_blamed_for_nothing(run, model, speech):
    speech.heard = ""
    ran = run("- {audio: sound.wav, tool: timer, reply: set}", model("Set.").target)
    assert [each["rule"] for each in ran.findings] == ["nothing-heard"]


@pytest.mark.parametrize("heard", ["", "[BLANK_AUDIO]"])
def test_silence_passes_only_if_the_target_is_there(run, model, speech, dead_port, heard):
    speech.heard, suite = heard, "- {audio: silence.wav, silent: true}"
    assert run(suite, model("Hello.").target).code == 0
    assert run(suite, f"openai:http://127.0.0.1:{dead_port}/v1").verdict == "error transport unreachable"
    assert (
        run(suite, model(lambda _: web.Response(status=502)).target).verdict == "error transport http-status"
    )


def test_silence_after_an_answered_turn_needs_no_further_proof(run, model, speech):
    speech.heard = lambda upload: "" if upload["name"] == "silence.wav" else "hello"
    server = model("Hello.")
    suite = "- turns: [{utterance: hello, tool: null}, {audio: silence.wav, silent: true}]"
    assert (run(suite, server.target).code, len(server.requests)) == (0, 1)
