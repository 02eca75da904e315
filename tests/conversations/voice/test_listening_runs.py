"""Listening to the reply under `--full`, from the command line."""

import io
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

from callsheet.runs.store.results_file import read_results
from callsheet_engines.piper import load_piper
from tests.conversations.voice.sounds import encoded, tone
from tests.scripted import run_suite

UTTERANCE = "how long is left"
REPLY = "There are 25 minutes left. I will ring when the time is up."
SUITE = f"cases: [{{id: left, utterance: {UTTERANCE}, reply: {{contains: minutes}}}}]"


@pytest.fixture
def run(cli, module, speech):
    """The scripted recogniser gives `heard` for the reply, which it knows by its length."""
    module("bot", f"def respond(messages):\n    return {REPLY!r}\n")
    speech.sound = lambda text: encoded(tone(3.5 if text == REPLY else 1))

    def start(heard, *flags, utterance=UTTERANCE, engines=speech.flags):
        def transcript(upload):
            if soundfile.info(io.BytesIO(upload["wav"])).duration < 3:
                return utterance
            return heard() if callable(heard) else heard

        speech.heard = transcript
        return run_suite(cli, SUITE, "--target", "python:bot:respond", "--full", *engines, *flags)

    return start


def first_turn(ran):
    return read_results(Path("out.json")).results[0].detail.attempts[0].transcript.turns[0]


def test_an_engine_that_speaks_only_the_first_sentence_fails_and_so_does_its_replay(run, cli):
    ran = run("There are 25 minutes left.")
    assert ran.verdict == "fail speech garbled-reply"
    assert "i will ring when the time is up" in ran.text
    without_voice = (
        "import sys; sys.modules.update(numpy=None, jiwer=None); from callsheet.cli import program"
    )
    command = [
        sys.executable,
        "-c",
        f"{without_voice}; sys.exit(program())",
        "run",
        "suite.yaml",
        "--replay",
        "out.json",
    ]
    again = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (again.returncode, "leaves out" in again.stdout) == (1, True), again.stderr


def test_listening_is_off_the_clock(run):
    ran = run(lambda: time.sleep(1) or REPLY)
    turn = first_turn(ran)
    assert (ran.verdict, ran.warnings, turn.reply_heard.heard) == ("pass", [], REPLY)
    assert turn.stages["transcription"] < 1


def test_no_listen_turns_it_off(run, speech):
    assert (run("Something else.", "--no-listen").verdict, len(speech.uploads)) == ("pass", 1)


def test_our_own_voice_is_not_listened_to(run, speech):
    ran = run("Something else.", engines=["--stt", speech.engine])
    assert (ran.verdict, len(speech.uploads)) == ("pass", 1)


def test_a_recogniser_that_goes_by_the_files_name_cannot_listen(run, speech):
    ran = run(UTTERANCE)
    assert (ran.verdict, ran.warnings) == ("pass", ["cannot-listen"])
    assert [upload["name"] for upload in speech.uploads] == ["left.wav"] * 2


def test_marks_for_no_speech_are_not_sent(run):
    assert first_turn(run(REPLY, utterance=f"[MUSIC] {UTTERANCE} (silence)")).sent == UTTERANCE
    assert first_turn(run(REPLY, utterance="call (415) 555-0123")).sent == "call (415) 555-0123"


@pytest.mark.parametrize("mark", ["[BLANK_AUDIO]", "(silence)", "*wind*", "<|nospeech|>", "♪♪"])
def test_a_mark_alone_is_nothing_heard(run, mark):
    ran = run(REPLY, utterance=mark)
    assert (ran.verdict, first_turn(ran).sent) == ("fail hearing nothing-heard", "")


def test_the_summaries_say_that_the_assistant_got_text(run, tmp_path):
    ran = run(REPLY, "--markdown", str(tmp_path / "out.md"), "--html", str(tmp_path / "out.html"))
    for text in (ran.text, (tmp_path / "out.md").read_text(), (tmp_path / "out.html").read_text()):
        assert "own audio was not tested" in text


@pytest.mark.parametrize(
    ("spoken", "verdict"),
    [(REPLY, "pass"), (REPLY.replace("25", ""), "fail speech garbled-reply")],
    ids=["whole", "no-number"],
)
def test_real_whisper_listens_to_real_speech(run, speech, spoken, verdict):
    piper = load_piper("en_US-john-medium")

    def sound(text):
        pcm = b"".join(piper.sentences(spoken if text == REPLY else text))
        return encoded(np.frombuffer(pcm, "<i2"), piper.rate)

    speech.sound = sound
    assert run(None, engines=["--tts", speech.engine]).verdict == verdict
