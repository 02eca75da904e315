"""The reference pages are up to date, and name every key, setting, kind of target and rule in the code."""

import ast
import re
import shutil

import pytest
from msgspec import Struct

from callsheet.conversations.suites.keys import KEYS, NEEDS
from callsheet.model.findings import LAYER_ORDER
from callsheet.model.rules import LAYERS, RULES
from callsheet.support.config import SECTIONS
from docs import generate
from tests.docs.pages import ROOT

SOURCE = ROOT / "src/callsheet"
# Atoms, scenarios, service tests and lanes name a rule where they report it, by calling one of these.
RULE_POSITIONS = {
    "finding": 0,
    "_failure": 0,
    "_warning": 0,
    "failed": 0,
    "unjudged": 0,
    "caution": 0,
    "_red": 3,
}


def read(name):
    return (generate.FOLDER / name).read_text("utf-8")


def first_column(text):
    return set(re.findall(r"^\| \[?`([^`]+)`", text, re.MULTILINE))


def nodes_in(*folders):
    files = [file for folder in folders for file in (SOURCE / folder).rglob("*.py")]
    return [node for file in files for node in ast.walk(ast.parse(file.read_text("utf-8")))]


def name_called(node):
    return ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else None


def rules_named_by(node):
    is_keyword = isinstance(node, ast.keyword) and node.arg == "rule"
    is_assignment = isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "rule"
    if is_keyword or is_assignment:
        value = node.value
    elif name_called(node) in RULE_POSITIONS and len(node.args) > RULE_POSITIONS[name_called(node)]:
        value = node.args[RULE_POSITIONS[name_called(node)]]
    else:
        return []
    choices = [value.body, value.orelse] if isinstance(value, ast.IfExp) else [value]
    # The gateway's assertions have a `failed` of their own, which takes a sentence.
    return [each.value for each in choices if isinstance(each, ast.Constant) and " " not in each.value]


@pytest.fixture
def copied_pages(tmp_path):
    return shutil.copytree(generate.FOLDER, tmp_path / "reference")


def test_the_pages_are_up_to_date():
    for page, text in generate.current_pages().items():
        assert page.read_text("utf-8") == text, f"{page.name} is out of date: run `make docs`"


def test_every_suite_key_has_a_row_and_every_need_is_explained():
    text = read("suite-keys.md")
    assert first_column(text) == KEYS.keys()
    assert [need for need in NEEDS if f"\n| {need} |" not in text] == []


def test_every_section_of_the_config_is_described():
    text = read("config.md")
    assert [name for name in SECTIONS if not re.search(rf"^## `\[?{name}\b", text, re.MULTILINE)] == []


def test_every_struct_that_is_read_from_the_config_has_a_table():
    shapes = [node.args[0] for node in nodes_in(".") if name_called(node) == "section" and len(node.args) > 1]
    read_by_name = {shape.id for shape in shapes if isinstance(shape, ast.Name)}
    assert read_by_name == {shape.__name__ for shape in generate.SECTIONS.values()}


def test_every_kind_of_target_has_a_row_and_a_section():
    text, kinds = read("targets.md"), generate.built_in_targets()
    assert {"openai", "gateway", "sample"} <= kinds.keys() <= first_column(text)
    assert [kind for kind in kinds if f"## {kind}\n" not in text] == []


def test_every_layer_is_explained_and_lists_its_own_rules():
    text = read("findings.md")
    assert set(LAYER_ORDER) <= first_column(text.partition("\n### ")[0])
    for layer in LAYER_ORDER:
        section = text.split(f"\n### {layer}\n")[1].partition("\n#")[0]
        assert first_column(section) == {rule for rule in LAYERS if LAYERS[rule] == layer}


def test_every_rule_of_the_other_commands_is_listed():
    named = {rule for node in nodes_in("atoms", "gateway", "services") for rule in rules_named_by(node)}
    assert {"atom-raised", "manual-step", "never-red", "case-missing", "unhealthy", "test-errored"} <= named
    text = read("findings.md")
    assert sorted(rule for rule in named if f"`{rule}`" not in text) == []


def test_no_rule_is_listed_that_the_other_commands_have_dropped():
    written = read("findings.md").partition("\n## Atoms\n")[2]
    written = re.sub(r"<!-- generated.*?<!-- end -->", "", written, flags=re.DOTALL)
    named = {rule for node in nodes_in("gateway", "services") for rule in rules_named_by(node)}
    assert set() < first_column(written) <= named


def test_a_new_rule_changes_its_page(monkeypatch):
    monkeypatch.setitem(RULES["reply"], "too-rude", "The reply is rude | curt.")
    text = generate.current_pages()[generate.FOLDER / "findings.md"]
    assert "\n| `too-rude` | The reply is rude \\| curt. |\n" in text


def test_a_table_that_no_page_shows_is_refused(copied_pages):
    (copied_pages / "suite-keys.md").unlink()
    with pytest.raises(LookupError, match="generated: keys of"):
        generate.current_pages(copied_pages)


def test_a_setting_without_a_meaning_is_refused():
    class Unexplained(Struct):
        retries: int = 3

    with pytest.raises(LookupError, match="describe `retries`"):
        dict(generate.settings_tables("new", Unexplained))
