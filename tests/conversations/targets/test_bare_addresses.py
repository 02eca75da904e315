"""The hint for a `--target` that is an address with no kind."""

import re

import pytest

from callsheet.conversations.targets.bare_addresses import SCHEMES
from callsheet.conversations.targets.registry import TARGETS, choose_targets
from callsheet.model.errors import UsageError
from callsheet.support.config import load_config
from tests.scripted import run_suite

WEB = {"openai", "responses", "anthropic", "ag-ui", "a2a", "jarvis", "home-assistant", "pipecat"}
SOCKET = {"pipecat", "twilio", "realtime", "gateway", "home-assistant"}


def hint_for(cli, address):
    ran = run_suite(cli, "- {utterance: hi, tool: null}", "--target", address)
    assert (ran.code, "has no kind" in ran.text) == (2, True), ran.text
    return " ".join(ran.text.partition("hint:")[2].split())


@pytest.mark.parametrize(
    ("address", "first", "kinds"),
    [
        ("http://127.0.0.1:1/v1", "openai", WEB),
        ("HTTPS://127.0.0.1:1/v1/responses", "responses", WEB),
        ("http://127.0.0.1:1/v1/messages/?beta=true", "anthropic", WEB),
        ("http://127.0.0.1:1/api/offer", "pipecat", WEB),
        ("ws://127.0.0.1:1/ws", "pipecat", SOCKET),
        ("ws://127.0.0.1:1/v1/messages", "pipecat", SOCKET),
        ("wss://127.0.0.1:1/v1/realtime", "realtime", SOCKET),
        ("ws://[bad", "pipecat", SOCKET),
    ],
)
def test_only_kinds_that_take_its_scheme_are_suggested(cli, address, first, kinds):
    hint = hint_for(cli, address)
    assert f"{first}:{address}" in hint
    assert set(re.findall(r"[\w-]+", hint.replace(address, ""))) & {*WEB, *SOCKET} == kinds


def test_a_scheme_that_no_kind_takes_gets_no_suggestion(cli):
    hint = hint_for(cli, "grpc://127.0.0.1:1")
    assert ("no built-in kind takes grpc://" in hint, "openai" in hint) == (True, False)


@pytest.mark.parametrize("scheme", ["http", "ws"])
@pytest.mark.parametrize("kind", sorted(set(TARGETS.names()) & {*WEB, *SOCKET, *SCHEMES}))
def test_the_table_agrees_with_what_each_kind_takes(tmp_path, monkeypatch, dead_port, kind, scheme):
    monkeypatch.chdir(tmp_path)
    for name in ("JARVIS_NODE_ID", "JARVIS_NODE_KEY", "HASS_TOKEN", "ANDROID_TOKEN"):
        monkeypatch.setenv(name, "a1b2c3d4e5")
    config = load_config()
    (chosen,) = choose_targets([f"{kind}:{scheme}://127.0.0.1:{dead_port}/x"], config)
    if scheme in SCHEMES[kind]:
        assert chosen.create(config).capabilities
    else:
        with pytest.raises(UsageError, match="address"):
            chosen.create(config)
