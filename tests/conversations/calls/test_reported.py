"""Real calls, as the results file and the reports show them."""

from pathlib import Path

import pytest

from benchmarks.servers.scripted_agent import Reply
from tests.conversations.calls.test_turn_taking import ASK, BARGE_IN, FORECAST, HELLO, SUNNY, TIMER


def test_a_failed_barge_in_is_drawn_and_timed_in_every_report(phone, cli):
    flags = ("--html", "out.html", "--markdown", "out.md", "--junit", "out.xml")
    replies = Reply(FORECAST, heard="what is the weather in Boston"), TIMER
    ran = phone("{wait: 5}, " + BARGE_IN + "}", *replies, greeting=HELLO, stop_after=2, flags=flags)
    summary = ran.results["summary"]
    assert ran.verdict == "fail turn-taking did-not-stop"
    assert summary["voice_to_voice"]["min"] == pytest.approx(0.8, abs=0.06)
    assert summary["min_response_time"] == summary["voice_to_voice"]["min"]  # The wait is no 0.
    assert summary["time_to_stop"]["p95"] == pytest.approx(2, abs=0.06)
    for text in (ran.text, Path("out.md").read_text(), Path("out.html").read_text()):
        assert all(
            each in text for each in ("voice to voice", "time to stop", "transcription", "barge-in clears")
        )
        assert "was not tested" not in text
    assert all(each in ran.text for each in ("waits  up to 5 s", "cut-in please set", "^^^ 2.0 s"))
    assert "1 clip in this file" in Path("out.html").read_text()
    assert '<property name="time_to_stop_p95"' in Path("out.xml").read_text()
    compared = cli("compare", "out.json", "again.json").text
    assert ("Voice to voice: p50" in compared, "Time to stop: p50 2.0 s → 2.0 s" in compared) == (True, True)
    assert "Latency" not in compared


def test_a_call_with_no_answer_has_no_time(phone):
    ran = phone(ASK + ", tool: null}")
    assert (ran.entries[0]["response_time_seconds"], "voice_to_voice" in ran.results["summary"]) == (
        None,
        False,
    )
    assert "Time for a turn" not in ran.text


@pytest.mark.parametrize(("top", "sound"), [("never_says: kitchen", None), ("", [])])
def test_a_fault_in_the_greeting_is_marked_there(phone, top, sound):
    ran = phone(
        ASK + ", tool: null}", Reply(SUNNY), greeting=Reply(HELLO.text, sound=sound, delay=0.3), top=top
    )
    assert [each for each in ran.text.splitlines() if "✗" in each] == [f"  ✗ greets {HELLO.text}"]
