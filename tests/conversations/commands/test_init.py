import os
import tomllib
from pathlib import Path

import pytest
import yaml

from callsheet.conversations.targets.home_assistant import draft

FILES = ["callsheet.toml", "suite.yaml", "tools.yaml"]
DRAFT = {"cases": [{"utterance": "turn on the no", "tool": "HassTurnOn", "args": {"name": "no"}}]}


def names(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def config(folder="."):
    return tomllib.loads(Path(folder, "callsheet.toml").read_text(encoding="utf-8"))


@pytest.fixture
def drafted_from(monkeypatch):
    """Stands in for the draft, which tests/home_assistant checks. Gives the addresses that were asked."""
    addresses = []

    async def draft_suite(settings, config):
        addresses.append(settings.url)
        return DRAFT

    monkeypatch.setattr(draft, "draft_suite", draft_suite)
    return addresses


def test_a_bare_run_passes_at_once_with_no_warning(cli, monkeypatch):
    made = cli("init", "new/my tests")

    assert (made.code, names("new/my tests")) == (0, FILES)
    assert "  cd 'new/my tests'\n  callsheet run\n" in made.out
    monkeypatch.chdir("new/my tests")
    assert config()["format_version"] == yaml.safe_load(Path("suite.yaml").read_text())["format_version"] == 1
    ran = cli("run", "--strict")
    assert (ran.code, ran.err) == (0, "")
    assert "5 passed" in ran.out


@pytest.mark.parametrize("name", FILES)
def test_a_file_in_the_way_stops_everything(cli, name):
    Path(name).write_text("# mine")

    made = cli("init")

    assert (made.code, names(), Path(name).read_text()) == (2, [name], "# mine")
    assert f"would replace {name}" in made.err


def test_a_dangling_link_is_in_the_way_too(cli):
    Path("suite.yaml").symlink_to("elsewhere.yaml")

    assert (cli("init").code, names()) == (2, ["suite.yaml"])


def test_a_folder_that_is_a_file_is_refused(cli):
    Path("notes").write_text("mine")

    made = cli("init", "notes")

    assert (made.code, Path("notes").read_text()) == (2, "mine")
    assert "notes: error: cannot write there" in made.err


def test_a_file_that_appears_meanwhile_is_kept_and_ours_are_taken_back(cli, monkeypatch):
    async def draft_suite(settings, config):
        Path("callsheet.toml").write_text("# mine")
        return DRAFT

    monkeypatch.setattr(draft, "draft_suite", draft_suite)

    assert cli("init", "--target", "home-assistant:http://127.0.0.1:8123").code == 2
    assert (names(), Path("callsheet.toml").read_text()) == (["callsheet.toml"], "# mine")


def test_another_target_becomes_the_default(cli, sample_url):
    target = f"openai:{sample_url}/v1"

    assert cli("init", "--target", target).code == 0
    assert config()["run"]["target"] == target
    assert cli("run").code == 0


def test_the_target_stays_text_in_the_config(cli):
    target = 'python:a"b\\c:résumé😀'

    assert cli("init", "--target", target).code == 0
    assert config()["run"]["target"] == target


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("openai:http://me:hunter22@127.0.0.1/v1", "holds a credential"),
        ("openai:http://hunter22@127.0.0.1/v1", "holds a credential"),
        ("gateway:ws://127.0.0.1/ws?token=hunter22", "holds a credential"),
        ("openai:127.0.0.1", "not a valid address"),
        ("opnai:http://127.0.0.1/v1", 'did you mean "openai"'),
        ("python:a:b\x7f", "cannot be printed"),
    ],
)
def test_a_bad_target_writes_nothing(cli, target, message):
    made = cli("init", "--target", target)

    assert (made.code, names()) == (2, [])
    assert message in made.err
    assert "hunter22" not in made.text


def test_home_assistant_gives_a_drafted_suite(cli, drafted_from):
    made = cli("init", "--target", "home-assistant:http://127.0.0.1:8123")

    assert (made.code, names(), drafted_from) == (0, FILES[:2], ["http://127.0.0.1:8123"])
    assert yaml.safe_load(Path("suite.yaml").read_text()) == {"format_version": 1, **DRAFT}
    assert "callsheet run --act" in made.out
    assert "turn on the no" in cli("run", "-l").out


def test_a_configured_name_keeps_its_config(cli, drafted_from):
    mine = '[targets.house]\nkind = "home-assistant"\nurl = "http://127.0.0.1:8124"\n'
    Path("callsheet.toml").write_text(mine)

    made = cli("init", "home", "--target", "house")

    assert (made.code, names("home"), drafted_from) == (0, ["suite.yaml"], ["http://127.0.0.1:8124"])
    assert Path("callsheet.toml").read_text() == mine
    assert f"callsheet run home{os.sep}suite.yaml --target house" in made.out


def test_an_unreachable_home_writes_nothing(cli, dead_port, monkeypatch):
    monkeypatch.setenv("HASS_TOKEN", "a-long-lived-token")

    made = cli("init", "home", "--target", f"home-assistant:http://127.0.0.1:{dead_port}")

    assert (made.code, names()) == (3, [])
    assert "cannot reach" in made.err
