"""Targets from other packages, through the real program. The example is that of docs/plugins.md."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from aiohttp import web

from tests.docs.pages import ROOT, blocks
from tests.scripted import run_suite

PAGE = ROOT / "docs/plugins.md"
(EXAMPLE,) = blocks(PAGE, "python")
PYPROJECT, CONFIG = blocks(PAGE, "toml")
KEY = "acme-0123456789"
SUITE = "- {utterance: lamp on, tool: lamp, args: {room: den}, reply: {contains: it is on}}"
ANSWER = (
    ': ping\n\nevent: tool\ndata: {"id": "1", "name": "lamp",\ndata: "args": {"room": "den"}}\n\n'
    'event: text\ndata: "It is"\n\nevent: text\ndata: " on."\n\n'
)
DONE = "event: done\ndata: {}\n\n"


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """In a new process, since one reads the installed packages only once."""
    monkeypatch.chdir(tmp_path)

    def run(*args):
        done = subprocess.run([sys.executable, "-m", "callsheet", *args], capture_output=True, text=True)
        return SimpleNamespace(code=done.returncode, text=done.stdout + done.stderr)

    return run


@pytest.fixture
def acme(install, serve, monkeypatch):
    """Install the example, and serve an assistant that gives `answers` in turn."""
    points = tomllib.loads(PYPROJECT)["project"]["entry-points"]["callsheet.targets"]
    install("callsheet-acme", points, EXAMPLE)
    monkeypatch.setenv("ACME_KEY", KEY)

    def start(*answers):
        asked = []

        async def answer(request):
            text = (await request.json())["text"]
            asked.append((request.match_info["agent"], request.headers["Authorization"], text))
            given = answers[len(asked) - 1]
            is_stream = isinstance(given, str)
            return web.Response(text=given, content_type="text/event-stream") if is_stream else given

        app = web.Application()
        app.router.add_post("/agents/{agent}", answer)
        return serve(app), asked

    return start


def test_the_example_runs_by_kind_and_address_and_waits_for_a_busy_server(cli, acme):
    url, asked = acme(web.Response(status=429, headers={"Retry-After": "0"}), ANSWER + DONE)
    ran = run_suite(cli, SUITE, "--target", f"acme:{url}")
    assert (ran.code, ran.verdict) == (0, "pass"), ran.text
    assert asked == [("default", f"Bearer {KEY}", "lamp on")] * 2


def test_the_example_runs_by_its_name_in_the_config(cli, acme):
    url, asked = acme(ANSWER + DONE)
    Path("callsheet.toml").write_text(CONFIG.replace("http://127.0.0.1:9000", url))
    assert run_suite(cli, SUITE, "--target", "support").verdict == "pass"
    assert asked[0][0] == "support"


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (ANSWER.replace("den", "hall") + DONE, "fail arguments wrong-argument"),
        (ANSWER, "error transport cut-stream"),
        (f"{ANSWER}event: error\ndata: {KEY} has expired\n\n{DONE}", "error transport crashed"),
    ],
    ids=["wrong", "cut", "crashed"],
)
def test_the_example_turns_red_and_shows_no_secret(cli, acme, answer, verdict):
    ran = run_suite(cli, SUITE, "--target", f"acme:{acme(answer)[0]}")
    assert ran.verdict == verdict
    assert KEY not in ran.text + json.dumps(ran.results)


@pytest.mark.parametrize(
    ("config", "target", "said"),
    [
        ("", "acne:x", 'did you mean "acme"'),
        ("", "zzz:x", "sample, acme"),
        ("", "acme", "has no address"),
        ('[targets.a]\nkind = "acne"', "a", 'did you mean "acme"'),
        ('[targets.a]\nkind = "acme"\nurl = "x"\nagnt = "b"', "a", "callsheet.toml:4: error: unknown key"),
    ],
)
def test_a_mistake_gets_the_same_help_as_for_a_built_in(cli, acme, config, target, said):
    Path("callsheet.toml").write_text(config)
    ran = run_suite(cli, SUITE, "--target", target)
    assert ran.code == 2
    assert said in ran.text


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import no_such_library", "No module named 'no_such_library'"),
        ("raise SystemExit(0)", "update or reinstall the package broken"),
        ("from callsheet.plugins import Settings", "broken has no `create`"),
        ("class Settings: ...\ncreate = print", "must be a subclass of callsheet.plugins.Settings"),
        ("from callsheet.plugins import Settings\ndef create(*_): ...", "must return a Target"),
        (EXAMPLE.replace("capabilities =", "abilities ="), "that has `capabilities`"),
    ],
    ids=["import", "exit", "no create", "settings", "no target", "no capabilities"],
)
def test_a_broken_package_is_a_usage_error(cli, install, monkeypatch, dead_port, source, said):
    install("broken", {"broken": "broken"}, source)
    monkeypatch.setenv("ACME_KEY", KEY)
    ran = run_suite(cli, SUITE, "--target", f"broken:http://127.0.0.1:{dead_port}")
    assert ran.code == 2
    assert 'the target "broken" cannot be' in ran.text
    assert said in ran.text


def test_a_kind_that_two_packages_offer_is_refused(cli, acme, install):
    install("other", {"acme": "other"}, EXAMPLE)
    ran = run_suite(cli, SUITE, "--target", "acme:x")
    assert ran.code == 2
    assert "offered by callsheet-acme and other" in ran.text


def test_a_broken_package_harms_no_other_target(cli, acme, install, model):
    install("broken", {"broken": "broken", "openai": "broken"}, "raise SystemExit(9)")
    targets = ["--target", model("It is on.").target, "--target", f"acme:{acme(ANSWER + DONE)[0]}"]
    assert run_suite(cli, "- {utterance: hi, reply: {contains: it is on}}", *targets).outcomes == ["pass"] * 2
