import json

import pytest

from callsheet.conversations.suites import load_suites
from callsheet.conversations.suites.schema import suite_schema
from callsheet.model.errors import UsageError

SUITE = "- {utterance: hi, tool: null}"
NOT_SUITES = {
    "tools.json": '[{"type": "function", "function": {"name": "a"}}]',
    "wrapped.yaml": "tools: [{name: a}]",
    "test_results.json": '{"format_version": 1, "kind": "run", "test_results": [',
    "audit.json": '{"format_version": 1, "caught": 1, "survivors": []}',
    "suite.schema.json": json.dumps(suite_schema()),
    "answers.json": '{"id": "simple_0", "ground_truth": []}',
}


def test_a_folder_gives_its_suites_in_order_and_once(write, tmp_path):
    for name, content in NOT_SUITES.items():
        write(name, content)
    for name in (".hidden/a.yaml", "possible_answer/a.json", "~$book.xlsx", "notes.txt"):
        write(name, "{broken")
    clip = write("a/clip.wav", b"RIFF")
    last = write("c.yml", SUITE)
    middle = write("b.csv", "utterance,tool\nhi,none")
    first = write("a/z.yaml", "tools: ../tools.yaml\ncases: [{audio: clip.wav, tool: null}]")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    loaded = load_suites([tmp_path, last], root=tmp_path)
    assert [case.suite for case in loaded.cases] == ["a/z.yaml", "b.csv", "c.yml"]
    assert [path.resolve() for path in loaded.files] == [tmp_path / "tools.yaml", clip, first, middle, last]


@pytest.mark.parametrize(
    "content", ["{broken", "casez: []", "format_version: 1", "", "- {name: a, description: b, utterance: c}"]
)
def test_a_broken_suite_in_a_folder_is_an_error(write, tmp_path, content):
    write("good.yaml", SUITE)
    write("worse.yaml", content)
    with pytest.raises(UsageError, match=r"worse\.yaml"):
        load_suites([tmp_path], root=tmp_path)


@pytest.mark.parametrize("name", NOT_SUITES)
def test_named_outright_another_kind_of_file_says_what_it_is(refusal, name):
    assert "this " in refusal(NOT_SUITES[name], name).message


@pytest.mark.parametrize(
    ("name", "words"), [(".", "holds no suite"), ("tool.yaml", "did you mean"), ("a.txt", "unknown kind")]
)
def test_a_path_without_suites(write, tmp_path, name, words):
    write("a.txt", SUITE)
    with pytest.raises(UsageError, match=words):
        load_suites([tmp_path / name], root=tmp_path)


def test_a_suite_outside_the_project_keeps_its_whole_path(write, tmp_path):
    path = write("a.yaml", SUITE)
    assert load_suites([path], root=tmp_path / "project").cases[0].suite == path.as_posix()


def test_a_tools_file_must_hold_tools(write, tmp_path):
    with pytest.raises(UsageError, match="list of tools"):
        load_suites([write("a.yaml", SUITE)], root=tmp_path, tools=write("t.json", "{}"))
