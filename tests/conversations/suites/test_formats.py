"""YAML, JSON and JSON Lines: read, as people save them, and written."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from callsheet.conversations.suites.writing import suite_text
from callsheet.support.documents.json_reader import JsonDocument
from callsheet.support.documents.source import Source
from tests.conversations.suites.samples import EVERY_KEY, meaning, read_yaml

CASES = [
    {
        "utterance": 'say "é" 😀\u2028',
        "tool": "a",
        "args": {"x": [1, 2.5, None, True], "y": {"contains": "/"}},
    },
    {"utterance": "hi", "tool": None},
]
RENDERINGS = {
    "a.yaml": suite_text({"cases": CASES}),
    "a.json": json.dumps(CASES, indent="\t"),
    "b.json": json.dumps({"cases": CASES, "format_version": 1}),
    "a.jsonl": "\n\n".join(json.dumps(case, ensure_ascii=False) for case in CASES),
    "array.jsonl": json.dumps(CASES, indent=1),
    "cr.jsonl": "\r".join(map(json.dumps, CASES)),
    "lines.JSON": "\n".join(map(json.dumps, CASES)),
}


@pytest.mark.parametrize("name", RENDERINGS)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff\n" + text.replace("\n", " \r\n") + "\r\n"])
def test_every_format_gives_the_same_cases(load, name, saved):
    cases = load(saved(RENDERINGS[name]), name)
    assert meaning(cases) == meaning(load(json.dumps(CASES), "clean.json"))
    assert cases[0].expected_calls()[0].args == CASES[0]["args"]


@pytest.mark.parametrize("name", ["a.yaml", "a.json", "a.jsonl", "a.csv"])
@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named(refusal, name, encoding):
    assert "UTF-8" in str(refusal("é,x".encode(encoding), name))


@pytest.mark.parametrize(
    "text",
    ["no", "on", "Off", "007", "1_000", "12:30", "2026-03-08", "4-2", "+15550100", "1.2.3", "9" * 5000],
)
def test_what_yaml_1_1_would_convert_stays_text(write, text):
    assert read_yaml(write("a.yaml", f"k: {text}")) == {"k": text}


def test_yaml_1_2_scalars(write):
    path = write("a.yaml", "---\n1: [~, Null, TRUE, -5, 0x1F, 1e3, .5, '5', !!str 5]\n---\n")
    assert repr(read_yaml(path)) == repr({"1": [None, None, True, -5, 31, 1000.0, 0.5, "5", "5"]})
    assert read_yaml(write("b.yaml", "# nothing")) is None


def test_anchors_and_merge_keys_keep_their_lines(load):
    suite = """\
x-timer: &timer
  tool: set_timer
  args: {seconds: 1}
x-top: &top {system: Be brief.}
<<: *top
cases:
  - {<<: *timer, utterance: a, reply: &done {contains: done}}
  - {utterance: b, tool: null}
  - {args: {seconds: 2}, <<: [*timer], utterance: c, reply: *done}
"""
    first, _, third = load(suite)
    assert [(call.args, call.line) for case in (first, third) for call in case.expected_calls()] == [
        ({"seconds": 1}, 2),
        ({"seconds": 2}, 2),
    ]
    assert (third.turns[0].expect.reply, third.briefing.system) == ({"contains": "done"}, "Be brief.")


@pytest.mark.parametrize("top", ["x-all: &all\n{}cases: *all", "cases: &all\n{}", "&all\n{}"])
def test_the_list_of_cases_may_have_an_anchor(load, top):
    assert [(case.id, case.line) for case in load(top.format("- {utterance: a, tool: b}\n"))] == [("a", 2)]


def test_a_merged_blank_is_still_blank(refusal):
    assert "is empty" in str(refusal("x-a: &a\n  tool:\ncases: [{<<: *a, utterance: hi}]"))


@pytest.mark.parametrize(
    ("name", "content", "line", "words"),
    [
        ("a.json", '[\n{"utterance": "a",\n"tool": "b",\n"tool": "c"}]', 4, "duplicate key"),
        ("a.json", '{"cases": [],\n"c\\u0061ses": []}', 2, "duplicate key"),
        ("a.json", '[\n{"utterance": "é",\n"result": NaN}]', 3, "not valid JSON"),
        ("a.json", '[\n{"result": 1e999}]', 2, "not valid JSON"),
        ("a.json", '[\n{"utterance": "\\ud800"}]', 2, "not valid JSON"),
        ("a.json", '[\n{"utterance": "a"},\n]', 3, "trailing comma"),
        ("a.json", '[\n{"utterance": "a"\n', 2, "truncated"),
        ("a.jsonl", '{"utterance": "a", "tool": null}\n\n{"utterance": "b", "tol": 1}', 3, "unknown key"),
        ("a.jsonl", '{"utterance": "a", "tool": null}\n{"utterance"', 2, "not valid JSON"),
    ],
)
def test_bad_json_is_refused_with_its_line(refusal, name, content, line, words):
    error = refusal(content, name)
    assert (error.where.line, words in str(error)) == (line, True)


def test_a_drafted_suite_reads_as_one_written_by_hand(write):
    text = """\
format_version: 1
system: |-
  Two
  lines
cases:
  - utterance: Küche an
    tool: lamp
    args: {state: 'on', code: "1e3"}

  - turns:
      - utterance: hi
        tool: null
"""
    assert suite_text(read_yaml(write("a.yaml", text))) == text


def test_every_key_survives_writing(load, write):
    write("clip.wav", b"RIFF")
    assert meaning(load(suite_text(read_yaml(write("a.yaml", EVERY_KEY))))) == meaning(load(EVERY_KEY))


texts = (
    st.text() | st.text(" \n\t:#-?'\"a1.e<") | st.sampled_from(["<<", "null", "0o7", ".nan", "cases", "a\n"])
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


@settings(
    derandomize=True, database=None, deadline=None, max_examples=120, suppress_health_check=list(HealthCheck)
)
@given(values, st.lists(values, max_size=3))
def test_any_value_survives_writing_and_reading(write, value, cases):
    document = {"before": value, "cases": cases, "after": value}
    path = write("a.yaml", suite_text(document))
    assert repr(read_yaml(path)) == repr(document)
    assert repr(JsonDocument(json.dumps(document, indent=1), Source(path)).whole()) == repr(document)


def test_controls_that_reorder_text_are_written_as_escapes():
    assert suite_text({"system": "a\u202eb"}) == 'system: "a\\u202eb"\n'
