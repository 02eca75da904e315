"""The manual stays true: its walk-throughs run, its commands parse, and its links lead somewhere."""

import importlib
import re
import shlex
import sys
import tomllib
from pathlib import Path

import pytest

from callsheet.support.config import SECTIONS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [text for language, text in found if language in languages]


def commands(page):
    lines = "".join(blocks(page, "sh", "console", "")).replace("\\\n", " ").splitlines()
    calls = [match[1] for line in lines if (match := re.match(r"(?:\$ )?callsheet ([^|&>]*)", line))]
    return [shlex.split(call, comments=True) for call in calls if "[" not in call]


def test_the_readmes_suite_fails_as_printed(cli):
    readme = ROOT / "README.md"
    Path("tools.yaml").write_text((ROOT / "src/callsheet/bundled/demo/tools.json").read_text())
    Path("suite.yaml").write_text(blocks(readme, "yaml")[0])
    finished = cli("run", "suite.yaml", "--target", "sample")
    assert finished.out.startswith(blocks(readme, "text")[0])
    assert "2 passed, 1 failed" in finished.out


def test_the_five_minute_start(cli, module):
    page = ROOT / "docs/start.md"
    module("my_app", *blocks(page, "python"))
    Path("mine.yaml").write_text(*blocks(page, "yaml"))
    finished = [cli(*command) for command in commands(page)]
    assert [each.code for each in finished] == [0, 0, 0, 0], [each.text for each in finished]
    assert "duration_seconds: 300" in finished[-1].out
    assert "my_app" in sys.modules


def test_every_command_shown_is_one_that_we_take():
    shown = [command for page in PAGES for command in commands(page) if command[0] != "sample"]
    assert len(shown) > 30
    for name, *tokens in shown:
        importlib.import_module(f"callsheet.cli.{name}").app.parse_args(tokens)


def test_every_config_shown_is_valid_toml_with_known_sections():
    configs = [tomllib.loads(text) for page in PAGES for text in blocks(page, "toml")]
    assert configs
    assert {section for config in configs for section in config} <= set(SECTIONS)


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
