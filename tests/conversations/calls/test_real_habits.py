"""What a real Pipecat agent does on a call, played by the scripted one."""

import subprocess
import sys

from benchmarks.servers import scripted_agent
from benchmarks.servers.scripted_agent import Reply, Script, application
from tests.conversations.calls.test_turn_taking import ASK, SUNNY, turns_of_the_call


def reporting(monkeypatch, *, without=(), is_on=True):
    report = scripted_agent.PipecatCall.report

    async def less(self, kind, **data):
        if is_on:
            await report(self, kind, **{name: data[name] for name in data.keys() - without})

    monkeypatch.setattr(scripted_agent.PipecatCall, "report", less)


def test_a_call_whose_result_is_not_reported_does_not_hold_up_the_turn(phone, monkeypatch):
    reporting(monkeypatch, without={"result"})
    assert phone(ASK + ", tool: get_weather}", Reply(SUNNY, call=("get_weather", {}, 1))).verdict == "pass"
    live = turns_of_the_call()[0].live
    assert live.end - live.assistant[-1].end < 2


def test_an_agent_with_no_rtvi_does_not_pass_for_one_that_calls_nothing(phone, monkeypatch):
    reporting(monkeypatch, is_on=False)
    reply = Reply(SUNNY, call=("get_weather", {}, 1))
    assert phone(ASK + ", tool: null}", reply).verdict == "error harness calls-hidden"
    assert phone(ASK + ", reply: {contains: sunny}}", reply).verdict == "pass"


def test_keys_that_come_back_as_a_transcript_are_not_misheard_words(phone):
    ran = phone("{press: '12#', reply: {contains: rainy}}", Reply(SUNNY, heard="DTMF: 12#"))
    assert (ran.verdict, turns_of_the_call()[0].hearing) == ("fail reply wrong-reply", None)


def test_on_a_busy_machine_our_transcript_of_stuttering_audio_proves_nothing(phone, monkeypatch):
    monkeypatch.setattr("psutil.getloadavg", lambda: (10_000, 0, 0))
    turn = ASK + ", reply: {contains: rainy}}"
    assert phone(turn, Reply(SUNNY), protocol="twilio").verdict == "error harness machine-busy"


def test_on_a_busy_machine_the_agents_own_text_still_counts(phone, monkeypatch):
    monkeypatch.setattr("psutil.getloadavg", lambda: (10_000, 0, 0))
    assert phone(ASK + ", reply: {contains: rainy}}", Reply(SUNNY)).verdict == "fail reply wrong-reply"


def test_the_process_leaves_without_a_complaint(serve, tmp_path):
    address = serve(application(Script(greeting=Reply(SUNNY, delay=0)))).replace("http", "ws")
    (tmp_path / "suite.yaml").write_text("- wait: 30")
    command = [sys.executable, "-m", "callsheet", "run", "suite.yaml", "--target", f"twilio:{address}/twilio"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert ("Engines" in done.stdout, "leaked" in done.stderr) == (True, False), done.stderr
