from datetime import UTC, datetime

import pytest

from callsheet.conversations.checks.speech import check_speech
from callsheet.model.events import Text
from callsheet.model.findings import outcome_of
from callsheet.model.process import ProcessDetail
from callsheet.model.results import Attempt, ConversationDetail, Key, Result
from callsheet.model.transcript import AudioStats, Clock, Hearing, Transcript, TurnRecord
from callsheet.runs.analysis.speech import hearing_summary
from tests.conversations.voice.sounds import case_of

SOUND, SILENCE, CLICK = AudioStats(2, 1.5, 0.5), AudioStats(2, 0, 0), AudioStats(2, 0.02, 0.9)


def judged(record, **keys):
    findings = list(check_speech(record, **keys))
    return outcome_of(findings), [(finding.rule, finding.layer) for finding in findings]


@pytest.mark.parametrize(
    ("hearing", "expects_silence", "outcome", "rule"),
    [
        (Hearing("hello", "Yellow.", SOUND), False, "pass", None),
        (Hearing(None, "Bye, everyone.", SILENCE), False, "fail", "words-from-silence"),
        (Hearing(None, "Bye, everyone.", SILENCE), True, "fail", "words-from-silence"),
        (Hearing(None, "[BLANK_AUDIO]", SILENCE), True, "pass", None),
        (Hearing(None, "", SILENCE), False, "error", "silent-utterance"),
        (Hearing("hello", "", SILENCE), True, "error", "silent-utterance"),
        (Hearing("hello", " ...", SOUND), False, "fail", "nothing-heard"),
        (Hearing("hello", "", SOUND), True, "fail", "nothing-heard"),
        (Hearing(None, "(wind blowing)", SOUND), False, "fail", "nothing-heard"),
        (Hearing(None, "(wind blowing)", SOUND), True, "pass", None),
    ],
)
def test_hearing(hearing, expects_silence, outcome, rule):
    record = TurnRecord(hearing.heard, hearing=hearing)
    layer = "harness" if rule == "silent-utterance" else "hearing"
    assert judged(record, expects_silence=expects_silence) == (outcome, [(rule, layer)] if rule else [])


@pytest.mark.parametrize(
    ("audio", "outcome", "rule"),
    [
        (None, "pass", None),
        (SOUND, "pass", None),
        (SILENCE, "fail", "silent-reply"),
        (CLICK, "fail", "silent-reply"),
        (AudioStats(0, 0, 0), "fail", "silent-reply"),
        (AudioStats(2, 1.5, 1, clipped_share=0.0001), "pass", None),
        (AudioStats(2, 1.5, 1, clipped_share=0.05), "pass", "clipped-reply"),
    ],
)
def test_the_spoken_reply(audio, outcome, rule):
    record = TurnRecord("hello", (Text("Hi."),), reply_audio=audio)
    assert judged(record) == (outcome, [(rule, "speech")] if rule else [])


def test_no_reply_is_right_only_where_silence_is_expected():
    record = TurnRecord("hello", reply_audio=AudioStats(0, 0, 0))
    assert judged(record) == ("fail", [("empty-turn", "reply")])
    assert judged(record, expects_silence=True) == ("pass", [])


def result_of(*hearings):
    turns = tuple(TurnRecord("", hearing=hearing) for hearing in hearings)
    attempt = Attempt("pass", Transcript("id", Clock(datetime.now(UTC), "UTC"), turns))
    detail = ConversationDetail(case_of(), "", (attempt,))
    return Result(key=Key("s", "c"), number=0, outcome="pass", detail=detail)


def test_the_rate_is_over_all_words_and_not_a_mean_of_turns():
    slip = ("timer", "time")
    summary = hearing_summary(
        [
            result_of(Hearing("", "", SOUND, 2, 2, (("a", ""), slip)), None),
            result_of(Hearing("", "", SOUND, 18, 1, (slip,)), Hearing(None, "no reference", SOUND)),
        ]
    )
    assert (summary.words, summary.errors, summary.word_error_rate) == (20, 3, 15)
    assert summary.most_misheard == [("timer", "time", 2), ("a", "", 1)]


def test_there_is_no_summary_without_reference_words():
    process = Result(key=Key("s", "p"), number=0, outcome="pass", detail=ProcessDetail())
    assert hearing_summary([process, result_of(None, Hearing(None, "hello", SOUND))]) is None
