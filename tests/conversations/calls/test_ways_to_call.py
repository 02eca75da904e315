"""Calls under repeats, voices, noise, recordings, pytest, a simulated user and Ctrl-C."""

import json
import selectors
import signal
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import numpy as np
import pytest
import soundfile

import callsheet
from benchmarks.servers.scripted_agent import Reply, Script, application, speech
from callsheet.conversations.voice.caller.quiet import QuietMachine
from tests.conversations.calls.conftest import SkippingSelector
from tests.conversations.calls.test_turn_taking import ASK, HELLO, SUNNY, TIMER
from tests.scripted import run_suite
from tests.waiting import wait_until

ASK_SUNNY = ASK + ", reply: {contains: sunny}}"


@pytest.fixture
def agent(on_our_clock, monkeypatch):
    """An agent's target. Our clock stands still while a speech model works in mid-call."""

    speech_work, select, working = QuietMachine.speech_work, SkippingSelector.select, []

    @asynccontextmanager
    async def noted(machine):
        async with speech_work(machine):
            working.append(machine)
            try:
                yield
            finally:
                working.pop()

    def select_or_stand_still(selector, timeout=None):
        if working and timeout != 0:
            return selectors.DefaultSelector.select(selector, 0.05)
        return select(selector, timeout)

    def start(*replies, **script):
        start.script = Script(list(replies), **script)
        return f"pipecat:{on_our_clock(application(start.script))}/pipecat"

    monkeypatch.setattr(QuietMachine, "speech_work", noted)
    monkeypatch.setattr(SkippingSelector, "select", select_or_stand_still)
    return start


def recordings():
    results = callsheet.read_results("out.json").results
    return [each.transcript.turns[0].live.recording for result in results for each in result.detail.attempts]


def test_each_repeat_is_a_call_with_its_own_recording(phone):
    ran = phone(ASK_SUNNY, Reply(SUNNY), flags=("--repeat", "2", "--save-audio", "kept"))
    assert (ran.verdict, ran.results["summary"]["voice_to_voice"]["count"]) == ("pass", 2)
    assert phone.script.received.count({"closed": True}) == len(set(recordings())) == 2


def test_each_voice_and_noise_level_is_a_call(cli, agent):
    soundfile.write("hum.wav", 0.1 * np.sin(np.arange(32_000) / 8), 16_000)
    flags = ("--voice", "en_US-john-medium", "en_US-ljspeech-medium", "--noise", "hum.wav", "--snr", "40")
    suite = f"cases: [{{turns: [{ASK_SUNNY}]}}]"
    ran = run_suite(cli, suite, "--target", agent(Reply(SUNNY)), *flags, "--save-audio", "kept")
    assert (set(ran.outcomes), ran.code) == ({"pass"}, 0), ran.text
    assert [each["condition"] for each in ran.entries] == [f"{each}, SNR 40 dB" for each in flags[1:3]]
    assert len({soundfile.read(each)[0][:, 0].tobytes() for each in recordings()}) == 2
    for result in callsheet.read_results("out.json").results:
        live = result.detail.attempts[0].transcript.turns[0].live
        sound, rate = soundfile.read(live.recording)
        before_the_words = sound[int((live.begins - 0.2) * rate) : int((live.begins - 0.05) * rate), 0]
        assert 0 < abs(before_the_words).max() < 0.01


def test_a_recording_is_played_into_the_call(phone):
    soundfile.write("ask.wav", np.frombuffer(speech("what is the weather", 22_050), "<i2"), 22_050)
    ran = phone("{audio: ask.wav, reply: {contains: sunny}}", Reply(SUNNY, heard="what is the weather"))
    assert (ran.verdict, ran.entries[0]["response_time_seconds"]) == ("pass", pytest.approx(0.8, abs=0.06))


def test_a_simulated_user_answers_on_the_call(cli, agent):
    suite = "cases: [{utterance: set a timer, user: {facts: {time: five minutes}}, tool: set_timer}]"
    target = agent(Reply("How long should it run?"), TIMER, greeting=HELLO)
    ran = run_suite(cli, suite, "--target", target)
    turns = callsheet.read_results("out.json").results[0].detail.attempts[0].transcript.turns
    assert (ran.verdict, len(turns), "five minutes" in turns[-1].sent) == ("pass", 2, True), ran.text
    assert [each.seconds for each in turns] == pytest.approx([0.8, 0.8], abs=0.06)
    assert run_suite(cli, suite, "--replay", "out.json", output="again.json").verdict == "pass"


@pytest.fixture
def under_pytest(pytester, monkeypatch):
    """pytester would forget what the inner run imports, and a speech library cannot be loaded twice."""
    monkeypatch.setattr("_pytest.pytester.SysModulesSnapshot.restore", lambda _: None)
    plain = ("--disable-plugin-autoload", "-p", "callsheet.pytest_plugin")
    return lambda target: pytester.runpytest_inprocess(*plain, f"--callsheet-target={target}")


def test_pytest_runs_a_suite_file_as_calls(pytester, under_pytest, agent):
    wrong = ASK_SUNNY.replace("sunny", "rainy")
    Path("a.callsheet.yaml").write_text(
        f"cases: [{{id: a, turns: [{ASK_SUNNY}]}}, {{id: b, turns: [{wrong}]}}]"
    )
    ran = under_pytest(agent(Reply(SUNNY)))
    ran.assert_outcomes(passed=1, failed=1)
    ran.stdout.fnmatch_lines(["*FAIL  b  [[]reply[]]*", "*assistant *█*"])
    assert agent.script.received.count({"closed": True}) == 2


def test_converse_holds_one_call(pytester, under_pytest, agent):
    pytester.makepyfile(
        test_one_call="""
        def test_talk(converse):
            chat = converse()
            assert "kitchen" in chat.wait(3).reply
            assert 0.7 < chat.say("what is the weather", reply={"contains": "sunny"}).seconds < 0.9
            assert chat.press("12#", tool="set_timer").calls[0].args == {"minutes": 5}
            chat.wait(2, silent=True).seconds

        def test_both(converse):
            converse().say("hello", wait=2)

        def test_neither(converse):
            converse().say(None, tool=None)
        """
    )
    ran = under_pytest(agent(Reply(SUNNY), TIMER, greeting=HELLO))
    ran.assert_outcomes(failed=3)
    ran.stdout.fnmatch_lines(
        ["*it reads the time*", '*"utterance" cannot stand beside "wait"*', "*nothing is said*"]
    )
    assert agent.script.received.count({"closed": True}) == 1


def test_ctrl_c_hangs_up_every_call_and_saves_the_results(serve, tmp_path):
    script = Script()  # It never speaks, so only a hang-up ends these calls before the test gives up.
    target = f"pipecat:{serve(application(script)).replace('http', 'ws')}/pipecat"
    cases = [{"id": "skipped", "utterance": "hi", "tool": None, "skip": "not now"}]
    cases += [{"id": name, "wait": 200} for name in "abc"]
    (tmp_path / "suite.json").write_text(json.dumps({"cases": cases}))
    command = [sys.executable, "-m", "callsheet", "run", "suite.json", "--target", target, "-j", "2"]
    with subprocess.Popen([*command, "-o", "out.json"], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        try:
            wait_until(lambda: len(script.received) == 2 or process.poll() is not None, seconds=150)
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=30)
        finally:
            process.kill()
    assert (process.returncode, b"Traceback" in errors) == (130, False), errors
    wait_until(lambda: script.received.count({"closed": True}) == 2)
    run = callsheet.read_results(tmp_path / "out.json")
    assert (run.interrupted, len(run.results), [each.id for each in run.pending]) == (True, 1, list("abc"))
