"""Targets from other packages, through the real program. The example is the manual's."""

import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from aiohttp import web

from tests.docs.pages import ROOT, blocks
from tests.scripted import run_suite

PACKAGE = ROOT / "examples/vercel_ai"
EXAMPLE = (PACKAGE / "callsheet_vercel_ai/__init__.py").read_text()
_, CONFIG = blocks(ROOT / "docs/reference/plugins.md", "toml")
KEY = "shop-0123456789"
SUITE = "- {utterance: lamp on, tool: lamp, args: {room: den}, reply: {contains: it is on}}"
CHUNKS = [
    {"type": "tool-input-available", "toolCallId": "1", "toolName": "lamp", "input": {"room": "den"}},
    {"type": "tool-output-available", "toolCallId": "1", "output": "ok"},
    {"type": "text-start", "id": "t"},
    {"type": "text-delta", "id": "t", "delta": "It is"},
    {"type": "text-delta", "id": "t", "delta": " on."},
]
ANSWER = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in CHUNKS)
DONE = "data: [DONE]\n\n"


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """In a new process, since one reads the installed packages only once."""
    monkeypatch.chdir(tmp_path)

    def run(*args):
        done = subprocess.run([sys.executable, "-m", "callsheet", *args], capture_output=True, text=True)
        return SimpleNamespace(code=done.returncode, text=done.stdout + done.stderr)

    return run


@pytest.fixture
def route(install, serve, monkeypatch, tmp_path):
    """Install the example, and serve a route that gives `answers` in turn."""
    project = tomllib.loads((PACKAGE / "pyproject.toml").read_text())["project"]
    install(project["name"], project["entry-points"]["callsheet.targets"], "")
    module = tmp_path / "site-packages/callsheet_vercel_ai"
    module.with_suffix(".py").unlink()
    shutil.copytree(PACKAGE / module.name, module)
    monkeypatch.setenv("SHOP_KEY", KEY)

    def start(*answers):
        asked = []

        async def answer(request):
            asked.append((request.headers.get("Authorization"), await request.json()))
            given = answers[len(asked) - 1]
            is_stream = isinstance(given, str)
            return web.Response(text=given, content_type="text/event-stream") if is_stream else given

        app = web.Application()
        app.router.add_post("/api/chat", answer)
        url = f"{serve(app)}/api/chat"
        Path("callsheet.toml").write_text(CONFIG.replace("http://127.0.0.1:3000/api/chat", url))
        return url, asked

    return start


def test_the_example_runs_by_kind_and_address_and_waits_for_a_busy_server(cli, route):
    url, asked = route(web.Response(status=429, headers={"Retry-After": "0"}), ANSWER + DONE)
    ran = run_suite(cli, SUITE, "--target", f"vercel-ai:{url}")
    assert (ran.code, ran.verdict) == (0, "pass"), ran.text
    assert [body["messages"][0]["parts"][0]["text"] for _, body in asked] == ["lamp on"] * 2


def test_the_example_runs_by_its_name_in_the_config(cli, route):
    _, asked = route(ANSWER + DONE)
    assert run_suite(cli, SUITE, "--target", "shop").verdict == "pass"
    assert [(key, body["model"]) for key, body in asked] == [(f"Bearer {KEY}", "small")]


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (
            f'{ANSWER}data: {{"type": "error", "errorText": "{KEY} expired"}}\n\n{DONE}',
            "error transport crashed",
        ),
        (f'{ANSWER}data: {{"type": "abort"}}\n\n{DONE}', "error transport crashed"),
        (ANSWER.replace("text-start", "text-end") + DONE, "error transport bad-response"),
        (web.Response(text="It is on."), "error transport bad-response"),
    ],
    ids=["crashed", "aborted", "out of order", "plain text"],
)
def test_the_example_turns_red_and_shows_no_secret(cli, route, answer, verdict):
    route(answer)
    ran = run_suite(cli, SUITE, "--target", "shop")
    assert ran.verdict == verdict
    assert KEY not in ran.text + json.dumps(ran.results)


@pytest.mark.parametrize(
    ("config", "target", "said"),
    [
        ("", "versel-ai:x", 'did you mean "vercel-ai"'),
        ("", "zzz:x", "sample, vercel-ai"),
        ("", "vercel-ai", "has no address"),
        ('[targets.a]\nkind = "versel-ai"', "a", 'did you mean "vercel-ai"'),
        (
            '[targets.a]\nkind = "vercel-ai"\nurl = "x"\nprxy = "b"',
            "a",
            "callsheet.toml:4: error: unknown key",
        ),
    ],
)
def test_a_mistake_gets_the_same_help_as_for_a_built_in(cli, route, config, target, said):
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
def test_a_broken_package_is_a_usage_error(cli, route, install, dead_port, source, said):
    install("broken", {"broken": "broken"}, source)
    ran = run_suite(cli, SUITE, "--target", f"broken:http://127.0.0.1:{dead_port}")
    assert ran.code == 2
    assert 'the target "broken" cannot be' in ran.text
    assert said in ran.text


def test_a_kind_that_two_packages_offer_is_refused(cli, route, install):
    install("other", {"vercel-ai": "other"}, EXAMPLE)
    ran = run_suite(cli, SUITE, "--target", "vercel-ai:x")
    assert ran.code == 2
    assert "offered by callsheet-vercel-ai and other" in ran.text


def test_a_broken_package_harms_no_other_target(cli, route, install, model):
    install("broken", {"broken": "broken", "openai": "broken"}, "raise SystemExit(9)")
    targets = ["--target", model("It is on.").target, "--target", f"vercel-ai:{route(ANSWER + DONE)[0]}"]
    assert run_suite(cli, "- {utterance: hi, reply: {contains: it is on}}", *targets).outcomes == ["pass"] * 2
