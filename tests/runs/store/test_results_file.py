import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from callsheet.conversations.checks.verdict import conclude, judge_transcript
from callsheet.model.case import Briefing, Case, Expectation, ExpectedCall, Tool, Turn
from callsheet.model.errors import UsageError
from callsheet.model.events import Call, Stop, Text, ToolResult
from callsheet.model.results import ConversationDetail, Key, Run
from callsheet.model.transcript import Clock, Transcript, TurnRecord
from callsheet.runs.analysis.derived_sections import derived_sections
from callsheet.runs.analysis.summary import summarize
from callsheet.runs.store.results_file import read_results, write_results

scalars = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
)
values = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=4
)


def run_of(words="hi", arguments="{}", output=None):
    expect = Expectation(calls=(ExpectedCall("lamp", result=output),))
    briefing = Briefing.of([Tool.of("lamp", words, {})], words)
    case = Case("suite.yaml", words, (Turn(expect, words),), briefing=briefing, until="turn_end")
    events = (Call("1", "lamp", arguments), ToolResult("1", "lamp", output), Text(words, 1), Stop(round=1))
    transcript = Transcript(
        "id", Clock(datetime(2026, 1, 1, tzinfo=UTC), "UTC"), (TurnRecord(words, events, 0.5),)
    )
    detail = ConversationDetail(case, "hash", (judge_transcript(case, transcript),))
    results = tuple(conclude(Key("suite.yaml", words, target), 0, detail) for target in "ab")
    return Run(kind="run", results=results)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(words=st.text(), arguments=st.text() | values.map(json.dumps), output=values)
def test_what_is_written_reads_back_whole(tmp_path_factory, words, arguments, output):
    path, run = tmp_path_factory.mktemp("results") / "out.json", run_of(words, arguments, output)
    write_results(path, run, derived_sections(run, summarize(run.results)))
    assert read_results(path) == run
    assert len(json.loads(path.read_bytes())["briefings"]) == 1


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda text: text[:-40], "cut short"),
        (lambda text: "", "cut short"),
        (
            lambda text: text.replace('"policy"', '"summary": {"total_tests": 3}, "policy"'),
            "counts 3 results",
        ),
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "newer format"),
        (lambda text: '{"summary": {}}', "no format_version"),
        (lambda text: text.replace('"test_results"', '"other"'), "not a whole results file"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_by_name(tmp_path, spoil, said):
    path = tmp_path / "out.json"
    write_results(path, run_of(), {})
    path.write_text(spoil(path.read_text()))
    with pytest.raises(UsageError, match=rf"out\.json: .*{said}"):
        read_results(path)


def test_a_byte_order_mark_and_unknown_keys_change_nothing(tmp_path):
    path, run = tmp_path / "out.json", run_of()
    write_results(path, run, {"from_a_later_release": 1})
    path.write_text(json.dumps(json.loads(path.read_text()), indent=1), encoding="utf-8-sig", newline="\r\n")
    assert read_results(path) == run


def test_asserting_a_run_is_refused_because_it_would_always_pass():
    with pytest.raises(TypeError, match="exit_code"):
        assert run_of()
