"""A scripted agent is phoned, healthy and with each fault, and each fault must be red in its own layer."""

import pytest
import soundfile

import callsheet
from benchmarks.servers.scripted_agent import Reply
from tests.scripted import run_suite

HELLO = Reply("Hello, this is the kitchen assistant.", delay=0.3)
SUNNY = "It is sunny in Boston today."
FORECAST = f"{SUNNY} Tomorrow will bring heavy rain and a strong wind from the east. The weekend looks dry."
TIMER = Reply("Your timer is set for five minutes.", call=("set_timer", {"minutes": 5}, {"ok": True}))
ASK = "{utterance: what is the weather in Boston"
BARGE_IN = ASK + "}, {utterance: please set a timer for five minutes, interrupt: 1, reply: {contains: timer}"
MM_HM = ASK + ", reply: {contains: weekend}}, {utterance: okay, interrupt: 1, keeps_talking: true}"
both = pytest.mark.parametrize("protocol", ["pipecat", "twilio"])


def turns_of_the_call():
    return callsheet.read_results("out.json").results[0].detail.attempts[0].transcript.turns


@both
def test_a_healthy_agent_passes_and_its_delays_are_measured(phone, protocol):
    turns = "{wait: 5, reply: {contains: kitchen}}, " + BARGE_IN + ", within: 1.5, stops_within: 0.8}"
    flags = ("--save-audio", "kept")
    ran = phone(turns, Reply(FORECAST), TIMER, greeting=HELLO, protocol=protocol, flags=flags)
    assert (ran.verdict, ran.code) == ("pass", 0)
    greeting, asked, interrupted = (turn.live for turn in turns_of_the_call())
    assert greeting.latency == pytest.approx(0.3, abs=0.04)
    assert [asked.latency, interrupted.latency] == pytest.approx([0.8, 0.8], abs=0.06)
    assert interrupted.time_to_stop == pytest.approx(0.3, abs=0.06)
    sound, rate = soundfile.read(interrupted.recording)
    assert [abs(side[:rate]).max() > 0.1 for side in sound.T] == [False, True]  # The caller is on the left.


def test_a_suite_with_no_call_keys_runs_as_a_call_and_its_greeting_answers_nothing(phone):
    assert phone(ASK + ", reply: {contains: sunny}}", Reply(SUNNY), greeting=HELLO).verdict == "pass"
    ran = phone(ASK + ", reply: {contains: kitchen}}", Reply(SUNNY), greeting=HELLO)
    assert ran.verdict == "fail reply wrong-reply"


@both
def test_rules_hold_for_the_greeting(phone, protocol):
    ran = phone(ASK + "}", Reply(SUNNY), greeting=HELLO, top="never_says: kitchen", protocol=protocol)
    assert ran.verdict == "fail reply forbidden-words"


@pytest.mark.parametrize(
    ("protocol", "reply", "verdict"),
    [
        ("pipecat", None, "fail hearing nothing-heard"),
        ("pipecat", Reply(heard="the leather is a blessing"), "fail hearing misheard"),
        ("pipecat", Reply(heard="what is the weather in Boston"), "fail reply empty-turn"),
        ("pipecat", Reply(SUNNY, sound=[]), "fail speech silent-reply"),
        ("pipecat", Reply(SUNNY, delay=3), "fail latency over-budget"),
        ("pipecat", Reply("Sorry?", heard="the leather is a blessing"), "fail hearing misheard"),
        ("pipecat", Reply(FORECAST, sound=[SUNNY, 15, FORECAST[len(SUNNY) :]]), "fail turn-taking dead-air"),
        ("pipecat", Reply(SUNNY, sound=["We are closed on Mondays and on holidays."]), "fail speech"),
        ("twilio", None, "fail reply empty-turn"),
        ("twilio", Reply(sound=[2]), "fail speech silent-reply"),
        ("twilio", Reply(SUNNY, delay=3), "fail latency over-budget"),
    ],
)
def test_a_fault_in_the_answer(phone, protocol, reply, verdict):
    ran = phone(ASK + ", within: 2, reply: {contains: sunny}}", *filter(None, [reply]), protocol=protocol)
    assert ran.verdict.startswith(verdict)
    assert soundfile.info(turns_of_the_call()[0].live.recording).channels == 2


def test_a_failure_that_rests_on_our_transcript_says_so(phone):
    ran = phone(ASK + ", reply: {contains: rainy}}", Reply(SUNNY), protocol="twilio")
    assert (ran.verdict, "--stt whisper:small" in ran.text) == ("fail reply wrong-reply", True)


@pytest.mark.parametrize(
    ("turn", "greeting", "verdict"),
    [
        ("{wait: 2}", None, "fail turn-taking did-not-speak"),
        ("{wait: 2}", Reply(HELLO.text, delay=2.4), "fail turn-taking did-not-speak"),
        ("{wait: 2}", Reply(HELLO.text, sound=[]), "fail speech silent-reply"),
        (ASK + ", reply: {contains: sunny}}", Reply(HELLO.text, sound=[]), "fail speech silent-reply"),
        ("{wait: 2, silent: true}", None, "pass"),
        ("{wait: 2, silent: true}", HELLO, "fail turn-taking broke-silence"),
    ],
)
def test_greeting_and_silence(phone, turn, greeting, verdict):
    assert phone(turn, Reply(SUNNY), greeting=greeting).verdict == verdict


@both
@pytest.mark.parametrize(("stop_after", "is_paced"), [(None, False), (2, True)])
def test_an_agent_that_does_not_stop(phone, protocol, stop_after, is_paced):
    script = {"stop_after": stop_after, "is_paced": is_paced}
    ran = phone(BARGE_IN + "}", Reply(FORECAST), TIMER, protocol=protocol, **script)
    assert ran.verdict == "fail turn-taking did-not-stop"
    assert "made no sound" not in ran.text  # The new reply may follow the old one with no gap.


@pytest.mark.parametrize("reply", ["Sunny.", "It is sunny in Boston."])
def test_a_reply_that_ends_by_itself_tests_nothing(phone, reply):
    ran = phone(BARGE_IN + "}", Reply(reply), TIMER, stop_after=None)
    assert ran.verdict == "error harness nothing-interrupted"


def test_old_speech_that_comes_back(phone):
    stale = Reply(TIMER.text, sound=["Tomorrow will bring heavy rain and a strong wind.", 0.3, TIMER.text])
    assert phone(BARGE_IN + "}", Reply(FORECAST), stale).verdict == "fail turn-taking old-speech"


def test_a_tool_that_runs_twice_after_an_interruption(phone):
    weather = ("get_weather", {"city": "Boston"}, "sunny")
    replies = Reply(FORECAST, call=weather), Reply(TIMER.text, call=weather)
    assert phone(BARGE_IN + "}", *replies).verdict == "fail execution repeated-call"


@both
@pytest.mark.parametrize(
    ("least_speech", "verdict"), [(1.0, "pass"), (0, "fail turn-taking stopped-talking")]
)
def test_mm_hm(phone, protocol, least_speech, verdict):
    turns = MM_HM if verdict == "pass" else MM_HM.replace("weekend", "it")
    ran = phone(turns, Reply(FORECAST), Reply("Yes, go on."), protocol=protocol, least_speech=least_speech)
    assert ran.verdict == verdict


@pytest.mark.parametrize(("pause", "verdict"), [(0.3, "pass"), (1.5, "fail turn-taking talked-over")])
def test_a_pause_in_mid_sentence(phone, pause, verdict):
    turn = f"{{utterance: 'set a timer for five [pause {pause}] minutes', tool: set_timer}}"
    assert phone(turn, TIMER, TIMER).verdict == verdict


@both
def test_keypad(phone, protocol):
    assert (
        phone("{press: '12#', reply: {contains: sunny}}", Reply(SUNNY), protocol=protocol).verdict == "pass"
    )
    presses = [each for each in phone.script.received if "dtmf" in (each.get("type"), each.get("event"))]
    assert [
        each["dtmf"]["digit"] if "dtmf" in each else each["data"]["buttons"][0] for each in presses
    ] == list("12#")


@pytest.mark.parametrize(
    ("turns", "hang_up", "verdict"),
    [
        (ASK + ", hangs_up: true}", True, "pass"),
        (ASK + ", hangs_up: true}", False, "fail turn-taking did-not-hang-up"),
        (ASK + ", hangs_up: false}", False, "pass"),
        (ASK + ", hangs_up: false}", True, "fail turn-taking hung-up"),
        (ASK + "}, {utterance: thanks, tool: null}", True, "fail turn-taking hung-up"),
    ],
)
def test_hanging_up(phone, turns, hang_up, verdict):
    assert phone(turns, Reply(SUNNY, hang_up=hang_up)).verdict == verdict


def test_a_new_conversation_is_a_new_call(phone):
    turns = ASK + "}, " + ASK + ", new_conversation: true, reply: {contains: sunny}}"
    assert phone(turns, Reply(SUNNY), TIMER).verdict == "pass"
    assert phone.script.received.count({"closed": True}) == 2


def test_a_mark_comes_back_once_its_audio_has_played_or_is_cleared(phone):
    phone(BARGE_IN + "}", Reply(FORECAST), TIMER, protocol="twilio")
    cleared, played = (each for each in phone.script.received if each.get("event") == "mark")
    assert cleared["early_by"] < -1  # The agent had forgotten that speech.
    assert played["early_by"] == pytest.approx(0, abs=0.03)


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("interrupt: 1", "interrupt: 2", "error harness stale-replay"),
        ("interrupt: 1", "interrupt: 1, stops_within: 0.1", "fail turn-taking did-not-stop"),
        ("reply: {contains: timer}", "keeps_talking: true", "fail turn-taking stopped-talking"),
    ],
)
def test_a_saved_call_is_judged_again_without_its_audio(phone, cli, old, new, verdict):
    assert phone(BARGE_IN + "}", Reply(FORECAST), TIMER).verdict == "pass"
    changed = phone.suite.replace(old, new)
    assert run_suite(cli, changed, "--replay", "out.json", output="again.json").verdict == verdict
