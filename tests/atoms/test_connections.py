import asyncio
import getpass
import json
import re
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import aiohttp
import pytest
from aiohttp import web

from callsheet.atoms import nexus_gateway
from callsheet.atoms.vault import Entry, Vault
from callsheet.fakes.nexus import preset_id
from callsheet.support.config import Config

KEY = "key-0123456789"


def fetch(method, url, body=None):
    async def exchange():
        async with aiohttp.request(method, url, json=body) as response:
            text = await response.text()
            return response.status, json.loads(text) if text else None

    return asyncio.run(exchange())


@pytest.fixture
def scripted(serve):
    """A gateway that gives one answer to every request, and the requests that it got."""

    def start(answer, status=200, delay=0):
        seen = []

        async def handle(request):
            seen.append(request)
            await asyncio.sleep(delay)
            return web.json_response(answer, status=status)

        app = web.Application()
        app.router.add_route("*", "/{path:.*}", handle)
        return serve(app), seen

    return start


def token(kind, config=None, **credentials):
    return {"strategy": {"type": kind, "config": config}, "credentials": credentials}


@pytest.mark.parametrize(
    ("connection_id", "auth_type", "code", "said"),
    [
        (preset_id(1), "oauth2", 0, "PASSED (9 passed)"),
        (preset_id(2), "api_key", 0, "Next: callsheet atom run"),
        (preset_id(3), "basic_auth", 0, "ALL PASSED"),
        (preset_id(2), "oauth2", 1, "is api_key, and the bundle needs oauth2"),
        (preset_id(4), "oauth2", 1, "expired"),
        (preset_id(5), "oauth2", 1, "not active"),
        (preset_id(6), "oauth2", 1, "sign in again"),
        (preset_id(9), "oauth2", 1, "no such connection"),
        ("../../health", "oauth2", 1, "ids are UUIDs"),
        ("", "oauth2", 1, "ids are UUIDs"),
        (preset_id(7), "oauth2", 3, "HTTP 500"),
    ],
)
def test_integration_mode(project, nexus_url, connection_id, auth_type, code, said):
    project.atom()
    project.declare(demo={"auth_type": auth_type})
    finished = project.integration(connection_id, "--nexus-url", nexus_url, "-o", "results.json")
    assert (finished.code, said in finished.out) == (code, True), finished.text
    assert project.results()[0]["outcome"] == {0: "pass", 1: "fail", 3: "error"}[code]
    assert "fake-" not in finished.text + json.dumps(project.results())


def test_the_id_is_resolved_once_by_its_real_route(project, scripted, monkeypatch):
    project.atom()
    project.atom(name="demo_too")
    url, seen = scripted(token("header", api_key=KEY))
    (project.folder / ".env").write_text(f"NEXUS_GATEWAY_URL={url}/\nNEXUS_GATEWAY_API_KEY=gateway-key\n")
    assert project.integration(preset_id(1)).code == 0
    assert [(each.path, each.headers["X-API-Key"]) for each in seen] == [
        (f"/v1/token/{preset_id(1)}", "gateway-key")
    ]


def test_an_atom_that_fails_its_dry_run_asks_nothing(project, scripted):
    project.atom("return missing")
    url, seen = scripted({})
    assert (project.integration(preset_id(1), "--nexus-url", url).code, seen) == (1, [])


@pytest.mark.parametrize(
    ("answer", "status", "code"),
    [
        (token("query_param", {"credential_field": "token"}, token=KEY), 200, 0),
        (token("header"), 200, 1),
        (token("custom", username=KEY, password=KEY), 200, 1),
        (token("header", api_key=KEY, expires_at="2020-01-01T00:00:00Z", expired=False), 200, 1),
        (token("header", api_key=KEY, expires_at="soon"), 200, 3),
        ({"access_token": KEY}, 200, 3),
        ({"message": KEY}, 502, 3),
        ({"message": KEY}, 401, 3),
    ],
)
def test_other_answers(project, scripted, answer, status, code):
    project.atom()
    project.declare(demo={"auth_type": "api_key"})
    finished = project.integration(preset_id(1), "--nexus-url", scripted(answer, status)[0])
    assert (finished.code, KEY in finished.text) == (code, False)


def test_a_dead_or_silent_gateway_is_an_error(project, dead_port, scripted, monkeypatch):
    project.atom()
    assert project.integration(preset_id(1), "--nexus-url", f"http://127.0.0.1:{dead_port}").code == 3
    monkeypatch.setattr(nexus_gateway, "GATEWAY_SECONDS", 0.05)
    finished = project.integration(preset_id(1), "--nexus-url", scripted({}, delay=60)[0])
    assert (finished.code, "no answer" in finished.out) == (3, True)


def test_with_no_declared_type_the_keys_read_decide(project, nexus_url):
    project.atom("return {'n': len(auth_info['api_key'])}")
    assert [project.integration(preset_id(n), "--nexus-url", nexus_url).code for n in (1, 2)] == [1, 0]


def test_the_local_file(project, cli, unlocked):
    project.atom()
    connection_id = project.register("--api-key", KEY)
    other_id = project.register("--api-key", KEY, bundle="other")
    path = project.folder / ".callsheet" / "nexus.enc"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert KEY not in path.read_text()
    assert project.integration(connection_id.upper()).code == 0
    assert 'belongs to the bundle "other"' in project.integration(other_id).out
    assert project.register("--api-key", "rotated-key") == connection_id
    assert re.search(rf"demo +api_key +{connection_id}", cli("nexus", "list").out)

    assert cli("nexus", "remove", "demo").code == 0
    assert project.integration(connection_id).code == 1
    assert cli("nexus", "remove", "demo").code == 2
    assert other_id in cli("nexus", "list").out


@pytest.mark.parametrize(
    ("flags", "auth_info"),
    [
        ("--auth-type api_key --client-id abc", {"api_key": "abc"}),
        ("--auth-type basic_auth --username ann --password -pw", {"username": "ann", "password": "-pw"}),
        ("--access-token tok", {"access_token": "tok"}),
        ("--client-id a --client-secret b", {"client_id": "a", "client_secret": "b", "access_token": "b"}),
    ],
)
def test_what_is_stored(project, unlocked, flags, auth_info):
    project.register(*flags.split())
    assert Vault(Config(project.folder)).read()["demo"].auth_info == auth_info


def test_secrets_from_the_environment(project, unlocked, monkeypatch):
    monkeypatch.setenv("NEXUS_API_KEY", KEY)
    project.register()
    assert Vault(Config(project.folder)).read()["demo"].auth_info == {"api_key": KEY}


@pytest.mark.parametrize(("again", "code"), [("open sesame", 0), ("open sesamy", 2)])
def test_secrets_from_a_prompt(project, cli, unlocked, monkeypatch, again, code):
    answers = {"api_key: ": KEY, "NEXUS_SECRET: ": "open sesame", "NEXUS_SECRET again: ": again}
    with monkeypatch.context() as terminal:
        terminal.delenv("NEXUS_SECRET")
        terminal.setattr(sys.stdin, "isatty", lambda: True)
        terminal.setattr(getpass, "getpass", answers.pop)
        assert cli("nexus", "register", "demo", "--auth-type", "api_key").code == code
    assert list(Vault(Config(project.folder)).read()) == ([] if code else ["demo"])


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("demo", "--auth-type"),
        ("demo --auth-type oauth2 --client-id a", "NEXUS_CLIENT_SECRET"),
        ("../demo --api-key abc", "not a bundle's name"),
        ("demo --api-key abc", "NEXUS_SECRET is not set"),
    ],
)
def test_an_incomplete_registration_stores_nothing(project, cli, words, said):
    finished = cli("nexus", "register", *words.split())
    assert (finished.code, said in finished.err) == (2, True)
    assert "none" in cli("nexus", "list").out


@pytest.mark.parametrize(
    ("secret", "content", "said"),
    [
        ("another secret", None, "cannot decrypt"),
        ("open sesame", '{"format_version": 2}', "newer format (2)"),
        ("open sesame", "garbage", "not a credential file"),
    ],
)
def test_a_file_that_cannot_be_read_is_left_as_it_is(
    project, cli, unlocked, monkeypatch, secret, content, said
):
    project.register("--api-key", KEY)
    path = project.folder / ".callsheet" / "nexus.enc"
    path.write_text(before := content or path.read_text())
    monkeypatch.setenv("NEXUS_SECRET", secret)
    finished = cli("nexus", "register", "other", "--api-key", KEY)
    assert (finished.code, said in finished.err, "nexus.enc" in finished.err) == (2, True, True)
    assert path.read_text() == before


def test_parallel_registrations_all_survive(tmp_path, unlocked):
    def register(name):
        with Vault(Config(tmp_path)).editing() as entries:
            entries[name] = Entry(name, "api_key", {"api_key": KEY}, datetime.now(UTC))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(register, "abcdefgh"))
    assert sorted(Vault(Config(tmp_path)).read()) == list("abcdefgh")


def request_connection(url, name):
    return fetch(
        "POST", f"{url}/v1/request-connection", {"user_id": "me", "provider_name": name, "return_url": url}
    )


def test_from_registration_to_a_connection_at_the_gateway(project, cli, nexus_url, monkeypatch):
    project.atom()
    monkeypatch.setenv("NEXUS_GATEWAY_URL", nexus_url)
    finished = cli("nexus", "register", "my_demo", "--api-key", KEY)
    assert (finished.code, f"{nexus_url}/v1/request-connection" in finished.out) == (0, True)
    assert "already exists" in cli("nexus", "register", "my_demo", "--api-key", KEY).err

    _, pending = request_connection(nexus_url, "my-demo")
    assert project.integration(pending["connection_id"]).code == 1
    assert KEY not in str(fetch("GET", f"{nexus_url}/v1/providers/{pending['provider_id']}"))
    assert fetch("GET", pending["authUrl"])[1]["schema"]["required"] == ["api_key"]
    fetch(
        "POST",
        f"{nexus_url}/v1/capture-credential",
        {"state": pending["state"], "credentials": {"api_key": KEY}},
    )
    assert project.integration(pending["connection_id"]).code == 0

    assert "my-demo  api_key" in cli("nexus", "list").out
    assert [cli("nexus", "remove", "my_demo").code for _ in range(2)] == [0, 2]
    assert not (project.folder / ".callsheet" / "nexus.enc").exists()


def test_oauth_at_the_gateway(project, cli, nexus_url):
    project.atom()
    project.declare(demo={"auth_type": "oauth2"})
    flags = (
        "--client-id",
        "id",
        "--client-secret",
        KEY,
        "--scopes",
        "read",
        "write",
        "--nexus-url",
        nexus_url,
    )
    assert cli("nexus", "register", "demo", *flags).code == 0
    _, pending = request_connection(nexus_url, "demo")
    provider = f"{nexus_url}/v1/providers/{pending['provider_id']}"
    assert fetch("PATCH", provider, {"client_id": "new"})[0] == 200
    assert fetch("GET", provider)[1].items() >= {"client_id": "new", "scopes": ["read", "write"]}.items()
    fetch("GET", pending["authUrl"])
    assert project.integration(pending["connection_id"], "--nexus-url", nexus_url).code == 0


def test_a_dead_gateway_does_not_fall_back_to_the_file(project, cli, unlocked, dead_port):
    flags = ("--api-key", KEY, "--nexus-url", f"http://127.0.0.1:{dead_port}")
    assert cli("nexus", "register", "demo", *flags).code == 3
    assert not (project.folder / ".callsheet" / "nexus.enc").exists()
    assert project.register(*flags, "--local")


def test_the_fake_as_a_command(project):
    project.atom()
    command = [sys.executable, "-m", "callsheet", "fake", "nexus", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as fake:
        try:
            assert (
                project.integration(preset_id(1), "--nexus-url", fake.stdout.readline().split()[-1]).code == 0
            )
        finally:
            fake.terminate()


def test_the_fake_keeps_the_gateways_habits(nexus_url):
    def ask(method, route, body=None):
        return fetch(method, nexus_url + route, body)

    assert ask("GET", "/health") == (200, {"status": "healthy"})
    assert [ask("GET", f"/v1/token/{each}") for each in ("abc123", preset_id(5), preset_id(9))] == [
        (400, None),
        (403, None),
        (404, None),
    ]
    status, expired = ask("GET", f"/v1/token/{preset_id(4)}")
    assert (status, expired["credentials"]["expired"], "expires_at" in expired) == (200, True, False)
    assert expired["access_token"] == expired["credentials"]["access_token"]
    assert ask("GET", f"/v1/token/{preset_id(2)}")[1]["strategy"]["type"] == "header"
    checks = [
        ask("GET", f"/v1/check-connection/{each}")[1]["status"]
        for each in (preset_id(1), "abc", preset_id(7))
    ]
    assert checks == ["active", "failed", "pending"]
    assert [ask("POST", f"/v1/refresh/{preset_id(n)}")[0] for n in (4, 2, 5, 6)] == [200, 400, 404, 409]
    assert ask("GET", f"/v1/token/{preset_id(4)}")[1]["credentials"]["expired"] is False
    assert request_connection(nexus_url, "nobody")[0] == 404
    for route in ("request-connection", "providers", "capture-credential"):
        for body in (None, {}):
            status, refusal = ask("POST", f"/v1/{route}", body)
            assert (status, set(refusal)) == (400, {"error", "message"})
