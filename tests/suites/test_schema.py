import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from callsheet.matchers import KINDS
from callsheet.suites.keys import CASE_KEYS, SUITE_KEYS
from callsheet.suites.schema import suite_schema
from callsheet.suites.yaml_reader import read_yaml
from tests.suites.samples import EVERY_KEY

DOCS = Path(__file__).parents[2] / "docs"


def test_the_command_prints_or_writes_a_valid_schema(cli, tmp_path):
    printed = json.loads(cli("schema").out)
    Draft7Validator.check_schema(printed)
    assert cli("schema", "-o", "s.json").code == 0
    assert json.loads((tmp_path / "s.json").read_text()) == printed


@pytest.mark.parametrize(
    ("suite", "is_valid"),
    [
        (EVERY_KEY, True),
        ("- {utterance: [a, b], tool: t, args: {x: [1, {not: {in: [2]}}], y: {equals: {z: 1}}}}", True),
        ("x-a: 1\ncases: [{utterance: a, tool: null}]", True),
        ("- {utterance: a, tol: t}", False),
        ("- {tool: t}", False),
        ("- {utterance: a, reply: {not: {contain: x}}}", False),
        ("- {utterance: a, reply: {contains: ''}}", False),
        ("system: a", False),
    ],
)
def test_the_schema_agrees_with_the_loader(write, load, refusal, suite, is_valid):
    write("clip.wav", b"RIFF")
    assert Draft7Validator(suite_schema()).is_valid(read_yaml(write("a.yaml", suite))) == is_valid
    assert (load if is_valid else refusal)(suite)


@pytest.mark.parametrize(("page", "names"), [("suites.md", CASE_KEYS | SUITE_KEYS), ("matchers.md", KINDS)])
def test_the_docs_name_everything_and_their_examples_load(load, page, names):
    text = (DOCS / page).read_text(encoding="utf-8")
    assert [name for name in names if f"`{name}`" not in text] == []
    examples = re.findall(r"```(yaml|csv)\n(.*?)```", text, re.DOTALL)
    assert examples
    assert all(load(example, f"example.{kind}") for kind, example in examples)
