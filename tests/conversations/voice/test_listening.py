"""The verdict on a spoken reply, from its text and our transcript of its sound."""

import msgspec
import pytest

from callsheet.conversations.checks.speech import check_speech
from callsheet.conversations.voice.word_errors import compare_reply
from callsheet.model.events import Text
from callsheet.model.findings import outcome_of
from callsheet.model.transcript import AudioStats, Hearing, TurnRecord

FORECAST = "It is sunny in Boston today. Tomorrow it will rain, so take an umbrella."
TIMER = "Your timer is set for 25 minutes."


def judged(reply, heard, seconds=None, *, utterance="hello", language=None):
    seconds = seconds or len(reply) / 14
    audio = AudioStats(seconds + 0.2, seconds, 0.5)
    record = TurnRecord(
        utterance,
        (Text(reply),),
        hearing=Hearing(utterance, utterance, audio),
        reply_audio=audio,
        reply_heard=compare_reply(reply, heard, audio, language),
    )
    findings = list(check_speech(msgspec.json.decode(msgspec.json.encode(record), type=TurnRecord)))
    assert all(each.layer == "speech" for each in findings)
    return " ".join([outcome_of(findings), *(each.rule for each in findings)])


@pytest.mark.parametrize(
    ("reply", "heard"),
    [
        (FORECAST, "It is sunny in Boston today."),
        (FORECAST, "Tomorrow it will rain, so take an umbrella."),
        (FORECAST, f"{FORECAST} {FORECAST}"),
        (FORECAST, f"{FORECAST} Thank you for using the trial version."),
        (FORECAST, "Please enter the number of the person whom you would like to be connected with."),
        (FORECAST, "[BLANK_AUDIO]"),
        (FORECAST, "(static)"),
        ("Done.", ""),
        ("Okay, I've stopped all three timers.", "Okay, I stopped all three timers. All three timers."),
        (
            "Add 1/2 cup, and then bake it for an hour.",
            "Add 1/2 cup, and then bake it, and then bake it for an hour.",
        ),
        ("Okay, cancelled.", "Okay."),
        (TIMER, "Your timer is set for minutes."),
        ("Your timer is set for five minutes.", "Your timer is set for minutes."),
        ("Call us on 555-0142 today.", "Call us on today."),
        ("I booked it for 7:45.", "I booked it for"),
    ],
)
def test_speech_that_is_missing_added_or_mostly_wrong_fails(reply, heard):
    assert judged(reply, heard) == "fail garbled-reply"


@pytest.mark.parametrize(
    ("reply", "heard"),
    [
        ("The Bruins won 4-2 last night.", "The Bruins 1-4-2 last night."),
        ("Calling Siobhan Nguyen.", "Calling shove on new yen."),
        ("Done.", "Dawn."),
        ("The wind is at 15 miles per hour.", "The wind is at 15 mph."),
        ("The wind is at 15 mph.", "The wind is at 15 miles per hour."),
        ("The tower is 330 meters.", "The tower is 330m."),
        ("The limit is 50 kilometers per hour.", "The limit is 50 km/h."),
        ("The peak is 5,895 meters high.", "The peak is 5.35m high."),
        ("You have 8 new messages.", "You have a new messages."),
        ("That comes to $89.", "That comes to dollar 89."),
        ("I moved it to Thursday at ten thirty.", "I moved it to Thursday at 10.30."),
        (TIMER, "Your time is set for 29 minutes."),
        ("I put the milk on the list.", "I put milk on the list."),
        ("I set it for 4 minutes.", "I set it for minutes."),
    ],
)
def test_the_slips_of_our_own_ear_only_warn(reply, heard):
    assert judged(reply, heard) == "pass unclear-reply"


@pytest.mark.parametrize(
    ("reply", "heard"),
    [
        (TIMER, "your timer is set for twenty-five minutes"),
        ("It was built in 1889.", "It was built in eighteen eighty-nine."),
        ("Dr. Lee is free at 10:30.", "Doctor Lee is free at 10.30."),
        ("The Wi-Fi is back.", "The WiFi is back."),
        ("Your order (the blue one) is here.", "Your order (the blue one) is here."),
        ('<speak>It is <break time="1s"/> here.</speak>', "It is here."),
    ],
)
def test_another_spelling_passes(reply, heard):
    assert judged(reply, heard) == "pass"


@pytest.mark.parametrize(("seconds", "verdict"), [(1.8, "fail"), (3.5, "pass"), (5.5, "pass"), (10, "fail")])
def test_the_right_words_at_a_speed_that_nobody_speaks_at_fail(seconds, verdict):
    assert judged(FORECAST, FORECAST, seconds).split()[0] == verdict


def test_the_pace_of_other_languages_is_not_judged():
    assert judged("明天北京会下雨，请带上雨伞。", "明天北京会下雨,请带上雨伞", 3, language="zh") == "pass"


def test_half_a_reply_fails_in_a_script_without_spaces():
    assert judged("明天北京会下雨，请带上雨伞。", "明天北京会下雨", 2, language="zh") == "fail garbled-reply"


def test_a_recogniser_that_repeats_the_utterance_cannot_listen():
    assert judged(TIMER, "set a timer", utterance="set a timer") == "pass cannot-listen"
    assert judged("Hello.", "Hello.", utterance="Hello.") == "pass"


@pytest.mark.parametrize(
    ("reply", "heard", "verdict"),
    [
        ("It is **very** hot.", "It is asterisk asterisk very asterisk asterisk hot.", "pass"),
        ("See [the menu](https://example.com/our/long/menu).", "See the menu.", "pass"),
        ("## Today\n- milk\n- eggs", "Today, milk, eggs.", "pass"),
        ('{"temp_c": 21, "sky": "clear"}', "Temp C 21, sky clear.", "pass"),
        ('Here it is: [{"id": 7}]', "Here it is, ID 7.", "pass"),
        (f"**Forecast:** {FORECAST}", "Forecast, it is sunny in Boston today.", "fail"),
    ],
)
def test_markdown_and_json_are_unfit_to_speak(reply, heard, verdict):
    outcome, *rules = judged(reply, heard).split()
    assert (outcome, "unspeakable-reply" in rules) == (verdict, True)


@pytest.mark.parametrize(
    "reply",
    ["5*3 is 15.", "-5 degrees.", "42.", "Press # to go on.", "Mail a_b@example.com.", "AT&amp;T", "- Yes."],
)
def test_ordinary_signs_are_fit_to_speak(reply):
    record = TurnRecord("hello", (Text(reply),), reply_audio=AudioStats(2, 1.5, 0.5))
    assert list(check_speech(record)) == []


def test_an_emoji_may_be_read_out():
    assert judged("It is here 😊", "It is here, smiling face with smiling eyes.", 3).startswith("pass")
