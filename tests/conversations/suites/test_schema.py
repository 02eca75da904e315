import json

import pytest
from jsonschema import Draft7Validator

from callsheet.conversations.suites.schema import suite_schema
from tests.conversations.suites.samples import EVERY_KEY, read_yaml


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
