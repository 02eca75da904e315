"""Broken connections, broken agents, a busy machine, and suites that make no sense."""

import pytest
import soundfile

from benchmarks.servers import scripted_agent
from benchmarks.servers.scripted_agent import Reply
from callsheet.conversations.targets.pipecat.frames import Frame
from tests.conversations.calls.test_turn_taking import ASK, FORECAST, SUNNY, both, turns_of_the_call
from tests.scripted import run_suite

CASE = ASK + ", reply: {contains: sunny}}"


def audio_frame(**fields):
    return Frame(audio={"audio": bytes(640), "sample_rate": 16_000, **fields}).SerializeToString()


@both
def test_a_refused_connection(cli, dead_port, protocol):
    ran = run_suite(cli, f"- {CASE}", "--target", f"{protocol}:ws://127.0.0.1:{dead_port}/ws")
    assert ran.verdict == "error transport unreachable"


@both
def test_a_dropped_connection_keeps_the_recording_so_far(phone, protocol):
    assert phone(CASE, Reply(SUNNY, drop=True), protocol=protocol).verdict == "error transport cut-stream"
    sound, _ = soundfile.read(turns_of_the_call()[0].live.recording)
    assert [abs(side).max() > 0.1 for side in sound.T] == [True, True]


@pytest.mark.parametrize(
    ("protocol", "raw", "words"),
    [
        ("pipecat", b"\xff\xff\xff", "does not decode"),
        ("pipecat", '{"event": "media"}', "`twilio` target"),
        ("pipecat", audio_frame(sample_rate=0), "sample rate of 0 Hz"),
        ("pipecat", audio_frame(audio=bytes(641)), "not 16-bit"),
        ("pipecat", audio_frame(audio=bytes(4_000_000), sample_rate=4000), "minutes of audio ahead"),
        ("twilio", b"\xff", "`pipecat` target"),
        ("twilio", '{"event": "media", "media": {"payload": "!"}}', "wrong shape"),
        ("twilio", '{"event": "clear", "streamSid": "other"}', "Twilio would ignore"),
    ],
    ids=range(8),
)
def test_a_message_that_cannot_be_played(phone, protocol, raw, words):
    ran = phone(CASE, Reply(raw=raw), protocol=protocol)
    assert (ran.verdict, words in ran.text) == ("error transport bad-response", True)


def test_an_agent_that_never_stops_talking(phone):
    ran = phone(CASE, Reply(sound=[FORECAST] * 6), flags=("--timeout", 20))
    assert ran.verdict == "fail turn-taking never-stopped"
    assert turns_of_the_call()[0].live.end == pytest.approx(20, abs=0.1)


def test_calls_that_the_agent_does_not_report_in_full(phone, monkeypatch):
    report = scripted_agent.PipecatCall.report

    async def by_default(self, kind, **data):
        await report(self, kind, **{name: data[name] for name in data.keys() & {"tool_call_id", "text"}})

    monkeypatch.setattr(scripted_agent.PipecatCall, "report", by_default)
    ran = phone(ASK + ", tool: null}", Reply(SUNNY, call=("get_weather", {}, "sunny")))
    assert (ran.verdict, "function_call_report_level" in ran.text) == ("error harness calls-hidden", True)


@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        ("within: 0.5", "error harness machine-busy"),
        ("within: 2", "error harness machine-busy"),
        ("within: 30", "pass"),
        ("reply: {contains: sunny}", "pass"),
    ],
)
def test_a_time_is_not_judged_on_a_machine_that_stalled(phone, on_our_clock, monkeypatch, check, verdict):
    answer = scripted_agent.Call.answer

    def stalling(self, after):
        on_our_clock.clock.now += 0.4
        answer(self, after)

    monkeypatch.setattr(scripted_agent.Call, "answer", stalling)
    assert phone(f"{ASK}, {check}}}", Reply(SUNNY)).verdict == verdict
    assert turns_of_the_call()[0].live.lateness == pytest.approx(0.38, abs=0.03)


@pytest.mark.parametrize(
    ("turns", "message"),
    [
        ("{utterance: a, interrupt: 1}", "no reply before this turn"),
        ("{utterance: a, stops_within: 1}", 'needs "interrupt"'),
        ("{wait: 2, utterance: a}", 'cannot stand beside "wait"'),
        ("{press: 12x, tool: null}", "the keys 0 to 9"),
        ("{wait: 2}, {utterance: a, interrupt: 1, keeps_talking: true, reply: b}", "the turn before"),
        ("{utterance: a, hangs_up: true}, {utterance: b}", "after the assistant has hung up"),
    ],
)
def test_keys_that_make_no_sense_are_refused(cli, turns, message):
    ran = run_suite(cli, f"- turns: [{turns}]", "--target", "twilio:ws://127.0.0.1:1")
    assert (ran.code, message in ran.text) == (2, True), ran.text


@pytest.mark.parametrize(
    ("turns", "outcome", "sent"),
    [
        ("{wait: 30, reply: {contains: hello}}", "pass", [["system"]]),
        ("{utterance: 'five [pause 1.0] minutes', tool: null}", "pass", [["system", "five minutes"]]),
        ("{wait: 2, silent: true}", "skip", []),
        ("{utterance: a}, {wait: 2}", "skip", []),
        ("{utterance: a}, {utterance: b, interrupt: 1}", "skip", []),
        ("{utterance: a, hangs_up: false}", "skip", []),
        ("{press: 1, tool: null}", "skip", []),
    ],
)
def test_on_a_text_target(cli, model, turns, outcome, sent):
    server = model("Hello.")
    ran = run_suite(cli, f"system: system\ncases: [{{turns: [{turns}]}}]", "--target", server.target)
    assert ran.outcomes == [outcome]
    assert [[each["content"] for each in body["messages"]] for body in server.requests] == sent
