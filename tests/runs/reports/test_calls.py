"""What the reports show of live calls. tests/conversations/calls/test_reported.py does so on real ones."""

import io
import wave
from base64 import b64decode

import pytest
from msgspec.structs import replace

from callsheet.model.events import Call, Text
from callsheet.model.rules import failure, undecided
from callsheet.runs.analysis.compare import ComparisonVerdict, compare
from callsheet.runs.analysis.summary import summarize
from callsheet.runs.reports.html.audio import Clips
from callsheet.runs.reports.kinds import view_of
from callsheet.runs.reports.overview import time_rows
from callsheet.runs.reports.terminal.comparison import show_comparison
from callsheet.runs.reports.timeline import calls_in, fault_in, marks_of
from tests.runs.reports.runs import barge_in, call_turn, phoned, render_markdown, run_of, stereo, talk

CALLER = ("caller", 1.0, 2.0)


def call_of(result):
    (call,) = calls_in(result.detail.shown.transcript.turns, result.detail.case.turns)
    return call


def test_words_tools_gaps_and_overlaps_are_marked():
    assert [tuple(each) for each in marks_of(call_of(barge_in("sunny")))] == [
        ("assistant", 0.3, 1.5, "Hello."),
        ("caller", 3.0, 4.5, "the weather"),
        ("gap", 4.5, 5.3, "800 ms"),
        ("tool", 4.7, 4.9, "sunny"),
        ("assistant", 5.3, 9.0, "sunny"),
        ("caller", 7.0, 8.5, "sunny"),
        ("overlap", 7.0, 9.0, "2.0 s to stop"),
    ]


@pytest.mark.parametrize(
    ("finding", "speech", "more", "place"),
    [
        (failure("over-budget", ""), [(5, 6)], {}, (2, 5)),
        (failure("empty-turn", ""), [], {}, (2, 12)),
        (failure("nothing-heard", ""), [], {}, (1, 2)),
        (failure("talked-over", ""), [(1.2, 4)], {}, (1.2, 2)),
        (failure("dead-air", ""), [(3, 4), (4.5, 5), (9, 10)], {}, (5, 9)),
        (failure("wrong-reply", ""), [(3, 4), (4.5, 5)], {}, (3, 5)),
        (
            failure("wrong-tool", "", event=0),
            [(3, 4)],
            {"events": (Call("1", "fan", "{}", at=2.5),)},
            (2.5, 2.5),
        ),
        (failure("hung-up", ""), [(3, 4)], {"hung_up": 11}, (11, 12)),
        (failure("did-not-hang-up", ""), [(3, 4)], {}, (4, 12)),
        (failure("stopped-talking", ""), [(0, 1.3)], {"interrupts": True}, (1, 2)),
        (failure("forbidden-words", "before the caller spoke: no"), [(0.1, 0.5), (3, 4)], {}, (0.1, 0.5)),
        (undecided("machine-busy", ""), [(3, 4)], {}, None),
    ],
    ids=lambda each: getattr(each, "rule", ""),
)
def test_each_fault_has_its_place(finding, speech, more, place):
    record = call_turn(0, 12, CALLER, *(("assistant", *each) for each in speech), sent="hi", **more)
    fault = fault_in(call_of(phoned("a", ({}, record))), [replace(finding, turn=0)])
    assert (fault and (fault.start, fault.end)) == place


def test_a_failed_call_is_drawn_in_text_and_a_passing_one_is_not():
    assert view_of(barge_in()).timeline() == [
        "          3.0 s                                             12.0 s",
        "caller    ██████████··············███████████·····················",
        "assistant ··············████████████████████████··················",
        "fault                             ^^^^^^^^^^^^^^ 2.0 s",
    ]
    assert "  assistant ···" in render_markdown(run_of(barge_in()))
    assert view_of(barge_in(stop=0.3)).timeline() == []


def test_the_dialogue_shows_greetings_waits_keys_interruptions_and_the_hang_up():
    result = phoned(
        "a",
        ({"press": "12#"}, call_turn(0, 3, CALLER, sent="12#", before=(Text("Hello."),))),
        ({"wait": 4}, call_turn(3, 6, events=(Text("Still there?"),))),
        ({"interrupt": 1}, call_turn(6, 9, sent="yes", interrupts=True, hung_up=8)),
    )
    assert [(each.speaker, each.text) for each in view_of(result).dialogue()] == [
        ("greets", "Hello."),
        ("keys", "12#"),
        ("waits", "up to 4 s, in silence"),
        ("reply", "Still there?"),
        ("cut-in", "yes"),
        ("hangup", "the assistant ended the call"),
    ]


def test_only_turns_that_measured_a_time_enter_the_figures():
    talking = call_turn(0, 9, CALLER, ("assistant", 0, 6), sent="mm-hm", interrupts=True)
    ended = call_turn(0, 9, CALLER, ("assistant", 0, 1.1), sent="stop", interrupts=True)
    results = [
        barge_in(stop=0.3),
        phoned("mm-hm", ({"interrupt": 1, "keeps_talking": True}, talking)),
        phoned("late", ({"interrupt": 1}, ended), findings=[undecided("nothing-interrupted", "", turn=0)]),
    ]
    rows = time_rows(summarize(results).overall)
    assert {name: (each.count, each.min) for name, each in rows.items()} == {
        "transcription": (1, 0.2),
        "response": (1, 0.6),
        "voice to voice": (1, 0.8),
        "time to stop": (1, 0.3),
    }
    assert time_rows(summarize([*results, talk("as text")]).overall)["whole turn"].count == 2


def test_compare_shows_both_figures(capsys):
    old, new = run_of(barge_in(stop=0.3)), run_of(barge_in(stop=0.9, latency=1.2))
    show_comparison(old, new, compare(old, new), ComparisonVerdict.PASSED)
    shown = capsys.readouterr().out
    assert (
        "Voice to voice: p50 800 ms → 1.2 s, p95 800 ms → 1.2 s\nTime to stop: p50 300 ms → 900 ms" in shown
    )


def test_a_recording_is_taken_up_to_the_last_turn_and_only_if_it_is_that_calls(tmp_path):
    path, clips = stereo(tmp_path / "a.amy.call.wav"), Clips()
    live = call_of(barge_in(recording=path))[1].live
    with wave.open(io.BytesIO(b64decode(clips.embedded[clips.add_call(live)]))) as copy:
        assert (copy.getnchannels(), copy.getnframes()) == (2, 7 * 8000)
    assert "left out" in clips.add_call(replace(live, recording=str(stereo(tmp_path / "music.wav"))))
    stereo(path, seconds=13)  # As a later run would.
    assert "left out" in clips.add_call(live)
