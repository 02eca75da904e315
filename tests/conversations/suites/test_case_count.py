"""A file that expands past the limit of cases is refused before they are built."""

import json

import pytest

from callsheet.conversations.suites import case_count, cases


def wordings(count):
    return [f"say {n}" for n in range(count)]


SQUARE = {"turns": [{"utterance": wordings(100), "tool": None}] * 2}
LINE = json.dumps(SQUARE)


@pytest.fixture
def built(monkeypatch):
    """The names of the Cases and Turns that the loader makes."""
    made = []
    for kind in (cases.Case, cases.Turn):
        counting = lambda *args, kind=kind, **keys: made.append(kind.__name__) or kind(*args, **keys)  # noqa: E731
        monkeypatch.setattr(cases, kind.__name__, counting)
    return made


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.yaml", f"- {LINE}\n" * 101, 101),
        ("a.yaml", f"- &a {LINE}\n" + "- *a\n" * 200, 101),
        ("a.yaml", f"- &a {LINE}\n" + "- {<<: *a}\n" * 200, 101),
        ("a.yaml", f"x-a: &a {LINE}\ncases: &all\n" + "- *a\n" * 200, 103),
        ("a.yaml", "cases:\n" + f"- {LINE}\n" * 101 + "repeat: 2\n", 102),
        ("a.yaml", f"- &a {{utterance: {wordings(100)}, tool: null}}\n" + "- *a\n" * 10_000, 10_001),
        ("a.yaml", f"x-a: &a {wordings(10_000)}\ncases:\n- turns:\n" + "  - {utterance: *a}\n" * 50, 3),
        ("a.json", "[" + ",\n".join([LINE] * 101) + "]", 101),
        ("a.jsonl", f"{LINE}\n" * 101, 101),
    ],
    ids=["lists", "aliases", "merges", "held", "late-key", "many", "turns", "json", "json-lines"],
)
def test_few_cases_are_built_before_the_refusal(refusal, built, name, text, line):
    error = refusal(text, name)
    assert ("over the limit" in error.message, error.where.line) == (True, line)
    assert len(built) <= 5000


@pytest.mark.parametrize(("aliases", "fits"), [(5999, True), (6000, False)])
def test_aliases_of_a_plain_case_are_counted_too(load, refusal, built, monkeypatch, aliases, fits):
    monkeypatch.setattr(case_count, "MAX_CASES", 6000)
    text = "- &a {utterance: hi, tool: null}\n" + "- *a\n" * aliases
    if fits:
        assert len(load(text)) == 6000
    else:
        assert ("6,000 cases" in refusal(text).message, len(built) <= 5000) == (True, True)


def test_a_file_within_the_limits_loads_whole_after_it_is_counted(load):
    loaded = load(f"cases:\n- {LINE}\n- {{utterance: last, tool: null}}\nrepeat: 2\n")
    assert (len(loaded), loaded[-1].line, loaded[0].repeat) == (10_001, 3, 2)


def test_a_mistake_is_still_reported_as_itself(refusal):
    assert "must be a map" in refusal(f"- {LINE}\n- just words\n- turns: [3]\n- turns: 3\n").message
