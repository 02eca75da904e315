from pathlib import Path

import pytest
from aiohttp import web

from callsheet.conversations.targets.api_keys import with_api_key
from callsheet.support.config import Config
from tests.scripted import completion, run_suite

SUITE = "[{utterance: a, tool: null}]"
OPENAI, OWN = "sk-0123456789abc", "own-0123456789abc"


@pytest.fixture(autouse=True)
def _a_key_in_the_environment(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", OPENAI)


def configure(url, header, value=OWN):
    Path("callsheet.toml").write_text(
        f'[targets.far]\nkind = "openai"\nurl = "{url}"\nheaders = {{ {header} = "{value}" }}'
    )


@pytest.mark.parametrize(
    "header", ["Authorization", "authorization", "API-Key", "x-api-key", "x-goog-api-key"]
)
def test_the_users_own_credential_is_the_only_one_sent(cli, model, header):
    server = model("Hi.")
    configure(server.url, header)
    assert run_suite(cli, SUITE, "--target", "far").code == 0
    assert (server.headers[0][header], OPENAI in str(server.headers[0].values())) == (OWN, False)


def test_any_other_header_leaves_the_key_in_place(cli, model):
    server = model("Hi.")
    configure(server.url, "OpenAI-Project", "shop")
    assert run_suite(cli, SUITE, "--target", "far").code == 0
    assert server.headers[0]["Authorization"] == f"Bearer {OPENAI}"


def test_a_login_in_the_address_replaces_the_key(cli, model):
    server = model("Hi.")
    assert run_suite(cli, SUITE, "--target", server.target.replace("//", "//me:hunter2x@")).code == 0
    assert [each.split()[0] for each in server.headers[0].getall("Authorization")] == ["Basic"]


def test_an_azure_deployment_gets_its_version_and_only_its_own_key(cli, serve):
    seen = []

    async def answer(request):
        seen.append((dict(request.query), request.headers["api-key"], request.headers.get("Authorization")))
        return web.json_response(completion(f"Hi, {OWN}."))

    app = web.Application()
    app.router.add_post("/openai/deployments/big/chat/completions", answer)
    configure(f"{serve(app)}/openai/deployments/big?api-version=2024-10-21", "api-key")
    assert run_suite(cli, SUITE, "--target", "far").code == 0
    assert seen == [({"api-version": "2024-10-21"}, OWN, None)]
    assert OWN not in Path("out.json").read_text()


@pytest.mark.parametrize(
    ("variable", "sent"), [("OPENAI_API_KEY", {"x-api-key": OPENAI}), ("OPENAI_UNSET", {})]
)
def test_a_provider_may_name_its_own_header(tmp_path, variable, sent):
    assert (
        with_api_key({}, "http://127.0.0.1", Config(tmp_path), variable=variable, header="x-api-key") == sent
    )
