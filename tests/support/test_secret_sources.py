from pathlib import Path

import pytest

from callsheet.conversations.targets.registry import settings_of
from callsheet.support.config import load_config
from callsheet.support.secret_sources import (
    hide_credentials_in,
    hide_in_command,
    hide_in_environment,
    hide_in_inherited,
    hide_in_settings,
)
from callsheet.support.secrets import scrub
from tests.scripted import run_suite

GENERATED = "7Kx2mQ9vL4pTz8wRb3nH5"


@pytest.mark.parametrize(
    ("url", "masked"),
    [
        ("http://abc@host/v1", "http://***@host/v1"),
        ("http://annabelle:pw@host/v1", "http://annabelle:***@host/v1"),
        ("http://annabelle:p@ss:word@host/v1", "http://annabelle:***@host/v1"),
        ("http://annabelle:12ab/cd#ef@host/v1", "http://annabelle:***@host/v1"),
        (f"https://{GENERATED}:x-oauth-basic@host", "https://***:***@host"),
        ("redis://:hunter2@host", "redis://:***@host"),
        ("http://host/?model=gpt-4o-mini&sig=abcdef#access_token=ghijkl", "http://host/?model=gpt-4o-mini&sig=***#access_token=***"),
        ("ssh://deployer@host/repo.git", None),
        ("http://host:8080/users/ana@example.com", None),
        ("http://[::1]:8080/@annabelle", None),
        ("http://host/v1?api-version=2024-10-21-preview&format=verbose&max_tokens=100000", None),
        (f"http://host/agents/{GENERATED}/chat?key={{context.key}}", None),
    ],
)  # fmt: skip
def test_addresses(url, masked):
    hide_credentials_in(url)
    assert scrub(url) == (masked or url)


def test_a_short_password_is_masked_only_where_it_is_one():
    hide_credentials_in("http://me:pw@host")
    assert scrub("Basic bWU6cHc= is for pw") == "Basic *** is for pw"


@pytest.mark.parametrize(
    "settings",
    [
        {"headers": {"Authorization": "swordfish"}},
        {"headers": {"Proxy-Authorization": "Negotiate swordfish"}},
        {"headers": {"Authorization": 'Token token="swordfish", realm="shop"'}},
        {"headers": {"Authorization": "Basic YW5hOnN3b3JkZmlzaA=="}},
        {"headers": {"X-Shop-Token": "Bearer swordfish"}},
        {"headers": {"Ocp-Apim-Subscription-Key": "swordfish"}},
        {"headers": {"cookie": 'a=1; b="swordfish"'}},
        {"cookies": {"visit": "swordfish"}},
        {"options": {"keys": [{"clientSecret": "swordfish"}]}},
        {"options": {"api_keys": ["swordfish"]}},
        {"options": {"database": "Server=db;User Id=ana;Password=swordfish"}},
        {"body": {"token": "swordfish{conversation_id}"}},
        {"command": ["cron", "--token", "swordfish"]},
        {"proxy": "socks5://ana:swordfish@127.0.0.1:1080"},
    ],
    ids=str,
)
def test_a_plain_word_is_a_secret_by_its_place(settings):
    hide_in_settings(settings)
    assert scrub("it is swordfish") == "it is ***"


ORDINARY = {
    "model": "ft:gpt-4o-mini-2024-07-18:acme::9AbCdEf1",
    "headers": {
        "Content-Type": "application/json; charset=iso-8859-1",
        "User-Agent": "callsheet/1.2.3",
        "Accept-Language": "es-419,es;q=0.9",
        "Anthropic-Beta": "tools-2024-04-04",
        "X-Room": "kitchen",
        "X-User-Id": "customer42",
        "X-Forwarded-For": "127.0.0.1",
        "HTTP-Referer": "https://shop.example/app2",
    },
    "options": {
        "temperature": 0.123456,
        "max_tokens": 100000,
        "max_completion_tokens": "100000",
        "eos_token": "<|im_end|>",
        "prompt_cache_key": "weather",
        "keyword": "jarvis",
        "author": "Annabelle",
        "fallback": "meta-llama/Meta-Llama-3.1-8B-Instruct-Q4_K_M",
        "session_id": "test-session",
        "auth": {"type": "bearer", "username": "annabelle"},
    },
    "body": {"token": "{context.token}", "node_id": "0b0e7a52-9c1d-4f7e-8a3b-5d6c7e8f9a0b"},
}


def test_ordinary_settings_stay():
    hide_in_settings(ORDINARY)
    assert scrub(str(ORDINARY)) == str(ORDINARY)


def test_ordinary_arguments_of_a_command_stay():
    command = (
        "uvx mcp-server-time@2025.9.25 --local-timezone Europe/Paris --key-file /etc/a1b2c3d4e5f6g7h8.pem"
    )
    hide_in_command(command)
    assert scrub(command) == command


def test_the_environment_has_secrets_only_by_name():
    ordinary = {
        "PWD": "/home/ana/shop",
        "SSH_AUTH_SOCK": "/tmp/ssh-a1B2c3D4e5F6/agent.1",
        "GIT_AUTHOR_NAME": "Annabelle Lee",
        "GITHUB_SHA": "3f786850e387550fdab836ed7e6dc881de23001b",
        "POSTGRES_PASSWORD": "postgres",
        "TOKENIZERS_PARALLELISM": "disabled-here",
    }
    hide_in_environment(ordinary | {"ACME_TOKEN": "hunter2", "API_KEY_VOICE": GENERATED})
    assert scrub(f"{ordinary} hunter2 {GENERATED}") == f"{ordinary} *** ***"


def test_dotenv_is_read_whether_or_not_a_setting_names_it(tmp_path):
    (tmp_path / ".env").write_text(
        f"DB_PASSWORD=swordfish\nOPENAI_API_KEY=ollama\nHOOK=https://chat.example/hooks/{GENERATED}\n"
    )
    load_config(tmp_path)
    assert scrub(f"swordfish ollama chat.example/hooks/{GENERATED}") == "*** ollama chat.example/hooks/***"


def test_a_broken_line_of_dotenv_is_an_error_only_if_it_is_needed(cli, model):
    suite, flags = "- {utterance: hi, reply: Hi.}", ("--target", model("Hi.").target)
    Path(".env").write_text('OTHER="swordfish\n')
    assert run_suite(cli, suite, *flags).code == 0
    Path(".env").write_text('A=1\n\nexport OPENAI_API_KEY="swordfish\n')
    ran = run_suite(cli, suite, *flags)
    assert (ran.code, "swordfish" in ran.text) == (2, False)
    assert ".env:3: error: the line of OPENAI_API_KEY cannot be read" in ran.text


@pytest.mark.parametrize(
    ("url", "name", "value", "masked"),
    [
        ("${AUTH_URL}/v1", "AUTH_URL", "http://shop.example", "http://shop.example/v1"),
        ("${HOOK}", "HOOK", f"http://shop.example/{GENERATED}", "http://shop.example/***"),
        ("${SHOP_SECRET}/v1", "SHOP_SECRET", "http://shop.example", "***/v1"),
        ("http://${BOX}/v1", "BOX", "gpu-box-01", "http://gpu-box-01/v1"),
        ("http://${WHO}@host/v1", "WHO", "swordfish", "http://***@host/v1"),
        ("http://host/${STEP}/v1", "STEP", "swordfish", "http://host/***/v1"),
    ],
)
def test_a_variable_in_an_address(tmp_path, monkeypatch, url, name, value, masked):
    (tmp_path / "callsheet.toml").write_text(f'[targets.it]\nkind = "openai"\nurl = "{url}"')
    monkeypatch.setenv(name, value)
    assert scrub(settings_of("it", load_config(tmp_path)).url) == masked


@pytest.mark.parametrize(
    ("name", "value", "masked"),
    [
        ("DB_PASS", "postgres", True),
        ("SSHKEY", "letmein", True),
        ("MYSQL_PWD", "letmein", True),
        ("SECRET_KEY_BASE", "private-base", True),
        ("API_KEY_2", GENERATED, True),
        ("PWD", "/home/ana", False),
        ("AUTH_HOST", "accounts", False),
        ("TOKEN_STORE", "database", False),
    ],
)
def test_the_variables_that_a_command_is_given(name, value, masked):
    hide_in_inherited({name: value})
    assert scrub(value) == ("***" if masked else value)
