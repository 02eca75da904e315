"""The manual stays true: its walk-throughs run, its suites load, its commands parse, and its links work."""

import importlib
import re
import shlex
import textwrap
import tomllib
from pathlib import Path

import pytest

from callsheet.cli import COMMANDS
from callsheet.conversations.matchers import KINDS
from callsheet.conversations.suites.keys import CASE_KEYS, SUITE_KEYS
from callsheet.fakes.script import read_script
from callsheet.support.config import SECTIONS
from tests.docs.pages import PAGES, ROOT, blocks

SAMPLE_TOOLS = (ROOT / "src/callsheet/conversations/bundled/demo/tools.json").read_text()
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def commands(page):
    lines = "".join(blocks(page, "sh", "console", "")).replace("\\\n", " ").splitlines()
    calls = [match[1] for line in lines if (match := re.match(r"(?:\$ )?callsheet ([^|&>]*)", line))]
    return [shlex.split(call, comments=True) for call in calls if "[" not in call]


def test_every_command_shown_is_one_that_we_take():
    shown = [command for page in PAGES for command in commands(page) if command[0] != "sample"]
    assert len(shown) > 30
    for name, *tokens in shown:
        importlib.import_module(f"callsheet.{COMMANDS[name][0]}.{name}").app.parse_args(tokens)


def test_every_config_shown_is_valid_toml_with_known_sections():
    configs = [tomllib.loads(text) for page in PAGES for text in blocks(page, "toml")]
    ours = [config for config in configs if "project" not in config]  # The rest are pyproject.toml.
    assert ours
    assert {section for config in ours for section in config} <= set(SECTIONS)


def yaml_blocks():
    """Each YAML block of the manual, with its top-level keys. Docker's and GitHub's are left out."""
    for page in PAGES:
        for number, text in enumerate(blocks(page, "yaml"), 1):
            keys = set(re.findall(r"^(\w+):", text, re.MULTILINE))
            if keys != {"services"} and page.name != "ci.md":
                yield pytest.param(text, keys, id=f"{page.name}-{number}")


def as_whole_suite(text, keys):
    """Some blocks show only the keys at the top of a suite, or only those of a case."""
    if "cases" in keys or not keys:
        return text
    if keys & {"given", "state"}:
        return "- utterance: hello\n" + textwrap.indent(text, "  ")
    return text + "cases: [{utterance: hello, tool: null}]\n"


@pytest.mark.parametrize(("text", "keys"), list(yaml_blocks()))
def test_every_yaml_block_loads(cli, text, keys):
    if "responses" in keys:
        Path("canned.yaml").write_text(text)
        assert read_script(Path("canned.yaml")).responses
        return
    for name in ("tools.yaml", "tools.json"):
        Path(name).write_text(SAMPLE_TOOLS)
    for recording in map(Path, re.findall(r"audio: (\S+)", text)):
        recording.parent.mkdir(exist_ok=True)
        recording.touch()
    Path("suite.yaml").write_text(as_whole_suite(text, keys))
    listed = cli("run", "suite.yaml", "-l")
    assert listed.code == 0, listed.text


def test_the_table_shown_passes_on_the_sample(cli, sample_url):
    Path("tools.json").write_text(SAMPLE_TOOLS)
    Path("suite.csv").write_text(*blocks(ROOT / "docs/reference/suites.md", "csv"))
    finished = cli("run", "suite.csv", "--tools", "tools.json", "--target", f"openai:{sample_url}/v1")
    assert finished.code == 0, finished.text
    assert "2 passed" in finished.out


@pytest.mark.parametrize(
    ("page", "names"), [("suite-keys.md", CASE_KEYS | SUITE_KEYS), ("matchers.md", KINDS)]
)
def test_the_reference_names_every_key_and_matcher(page, names):
    text = (ROOT / "docs/reference" / page).read_text("utf-8")
    assert [name for name in names if f"`{name}`" not in text] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
