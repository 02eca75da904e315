"""`nexus register` as a person meets it: a real process on a real pseudo-terminal."""

import json
import os
import re
import select
import shlex
import subprocess
import sys
from contextlib import suppress

import pytest

from callsheet.atoms.placement import Placement
from callsheet.atoms.vault import Vault
from callsheet.support.config import Config
from tests.atoms.test_connections import fetch, request_connection
from tests.atoms.test_nexus_call import write

KEY, PASSPHRASE = "typed-key-0123", "typed passphrase"
UNLOCK = [("NEXUS_SECRET: ", PASSPHRASE), ("NEXUS_SECRET again: ", PASSPHRASE)]
CTRL_C, CTRL_D = "\x03", "\x04"
ON_A_TERMINAL = "import os, sys; os.login_tty(0); os.execv(sys.executable, [sys.executable, *sys.argv[1:]])"


def register(dialogue, *flags):
    """Types each answer once its prompt shows. Gives the exit code, and all that the terminal showed."""
    ours, theirs = os.openpty()
    command = [sys.executable, "-c", ON_A_TERMINAL, "-m", "callsheet", "nexus", "register", "demo", *flags]
    process, screen = subprocess.Popen(command, stdin=theirs), bytearray()
    os.close(theirs)

    def read():
        assert select.select([ours], [], [], 60)[0], f"it waits at: {screen.decode()}"
        with suppress(OSError):  # Linux's way to say that the other end has closed.
            screen.extend(shown := os.read(ours, 4096))
            return shown

    try:
        for prompt, answer in dialogue:
            start = len(screen)
            while prompt.encode() not in screen[start:]:
                assert read(), f"it never asked for {prompt}: {screen.decode()}"
            os.write(ours, (answer if answer in (CTRL_C, CTRL_D) else f"{answer}\n").encode())
        while read():
            pass
        return process.wait(60), screen.decode()
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def stored(project, monkeypatch):
    monkeypatch.setenv("NEXUS_SECRET", PASSPHRASE)
    return Vault(Config(project.folder)).read().get("demo")


@pytest.mark.parametrize(
    ("dialogue", "auth_info"),
    [
        ([("oauth2): ", "API key"), ("api_key: ", KEY)], {"api_key": KEY}),
        (
            [("oauth2): ", "magic"), ("oauth2): ", "basic_auth"), ("username: ", "ann"), ("password: ", KEY)],
            {"username": "ann", "password": KEY},
        ),
        ([("oauth2): ", "oauth2"), ("none): ", KEY)], {"access_token": KEY}),
        (
            [("oauth2): ", "oauth2"), ("none): ", ""), ("client_id: ", "id"), ("client_secret: ", KEY)],
            {"client_id": "id", "client_secret": KEY, "access_token": KEY},
        ),
    ],
)
def test_with_no_flags_it_asks_and_echoes_no_secret(project, monkeypatch, dialogue, auth_info):
    code, screen = register([*dialogue, *UNLOCK])
    assert (code, "Connection id:" in screen) == (0, True), screen
    assert (dialogue[0][1] in screen, "typed" in screen) == (True, False)
    assert stored(project, monkeypatch).auth_info == auth_info


@pytest.mark.parametrize(
    ("typed", "placement"),
    [
        ("", Placement()),
        ("Authorization: Bearer", Placement("Authorization", "Bearer ")),
        ("Authorization: Token token=", Placement("Authorization", "Token token=")),
        ("?key", Placement(param_name="key")),
    ],
)
def test_for_nexus_call_it_asks_where_the_key_goes(project, monkeypatch, typed, placement):
    write(project)
    project.declare(demo={"auth_type": "api_key"})
    code, screen = register([("X-API-Key]: ", typed), ("api_key: ", KEY), *UNLOCK])
    assert (code, stored(project, monkeypatch).placement) == (0, placement), screen


def test_a_script_that_gives_the_key_is_asked_nothing(project, monkeypatch):
    write(project)
    monkeypatch.setenv("NEXUS_SECRET", PASSPHRASE)
    assert register([], "--api-key", KEY)[0] == 0


@pytest.mark.parametrize(("key", "expected"), [(CTRL_C, 130), (CTRL_D, 2)])
@pytest.mark.parametrize("prompt", ["oauth2): ", "api_key: "])
def test_giving_up_stores_nothing(project, monkeypatch, prompt, key, expected):
    before = [("oauth2): ", "api_key")] if prompt == "api_key: " else []
    code, screen = register([*before, (prompt, key)])
    assert (code, "Traceback" in screen, stored(project, monkeypatch)) == (expected, False, None), screen


def test_for_oauth_at_a_gateway_it_asks_for_the_providers_addresses(project, nexus_url):
    dialogue = [
        ("oauth2): ", "oauth2"),
        ("auth_url", "https://p.test/consent"),
        ("token_url", "https://p.test/token"),
        ("scopes", "read, write"),
        ("client_id: ", "id"),
        ("client_secret: ", KEY),
    ]
    code, screen = register(dialogue, "--nexus-url", nexus_url)
    assert (code, KEY in screen, '["read", "write"]' in screen) == (0, False, True), screen
    provider_id = request_connection(nexus_url, "demo")[1]["provider_id"]
    profile = fetch("GET", f"{nexus_url}/v1/providers/{provider_id}")[1]
    assert (profile["auth_url"], profile["token_url"]) == (dialogue[1][1], dialogue[2][1])


@pytest.mark.parametrize("auth_type", ["api_key", "basic_auth"])
def test_the_printed_steps_lead_to_a_connection_at_a_gateway(project, cli, nexus_url, auth_type):
    project.atom()
    out = cli("nexus", "register", "demo", "--auth-type", auth_type, "--nexus-url", nexus_url).out
    request, capture = (shlex.split(line) for line in re.findall(r"curl .*", out))
    _, pending = fetch("POST", request[1], json.loads(request[-1]))
    assert project.integration(pending["connection_id"], "--nexus-url", nexus_url).code == 1
    fetch("POST", capture[1], json.loads(capture[-1].replace("STATE", pending["state"])))
    assert project.integration(pending["connection_id"], "--nexus-url", nexus_url).code == 0
