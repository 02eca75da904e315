import asyncio
import os
import socket
import sys
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web

from callsheet_sample.stack import auth, command_center, config, llm_model, llm_proxy, node_messages
from callsheet_sample.stack.__main__ import main

EXAMPLE = Path(__file__).parents[3] / "examples" / "stack"
ADMIN = "ci-auth-admin-token"
HELLO = {"model": "live", "messages": [{"role": "user", "content": "hello"}]}


async def send(url, body=None, headers=None):
    async with aiohttp.request("GET" if body is None else "POST", url, json=body, headers=headers) as answer:
        return answer.status, await answer.json()


def answering(body, status=200):
    async def answer(request):
        return web.json_response(body, status=status)

    app = web.Application()
    app.router.add_post("/{path:.*}", answer)
    return app


class Core:
    def __init__(self, serve):
        self.serve = serve
        self.config = serve(config.build_app({"CONFIG_ADMIN_TOKEN": ADMIN}))
        self.auth = serve(auth.build_app({"AUTH_ADMIN_TOKEN": ADMIN}))

    async def start(self, **fallbacks):
        app = {"app_id": "cc", "name": "cc"}
        key = (await send(f"{self.auth}/admin/app-clients", app, {"X-Jarvis-Admin-Token": ADMIN}))[1]["key"]
        self.app = {"X-Jarvis-App-Id": "cc", "X-Jarvis-App-Key": key}
        owner = (await send(f"{self.auth}/auth/setup", {}))[1]
        household, self.user = owner["household_id"], {"Authorization": f"Bearer {owner['access_token']}"}
        environment = {
            "JARVIS_CONFIG_URL": self.config,
            "JARVIS_AUTH_BASE_URL": self.auth,
            "JARVIS_APP_ID": "cc",
            "JARVIS_APP_KEY": key,
            "ADMIN_API_KEY": "admin",
        }
        self.center = self.serve(command_center.build_app(environment | fallbacks)) + "/api/v0"
        self.new_node = {"node_id": "n", "household_id": household, "room": "den"}
        self.node = {"X-API-Key": "n:" + (await self.add_node())[1]["node_key"]}

    async def add_node(self, key="admin", **changes):
        return await send(f"{self.center}/admin/nodes", self.new_node | changes, {"X-API-Key": key})

    async def register(self, name, url, token=ADMIN):
        row = {"name": name, "host": "127.0.0.1", "port": int(url.rpartition(":")[2])}
        return (await send(f"{self.config}/services", row, {"X-Admin-Token": token}))[0]

    def proxy(self, model_url=None, **model):
        token = {"MODEL_SERVICE_TOKEN": "inside"}
        model_url = model_url or self.serve(
            llm_model.build_app({"JARVIS_LIVE_MODEL_BACKEND": "MOCK"} | token | model)
        )
        return self.serve(
            llm_proxy.build_app({"JARVIS_AUTH_BASE_URL": self.auth, "MODEL_SERVICE_URL": model_url} | token)
        )

    async def say(self, text):
        start = {"conversation_id": "c", "client_tools": [{"function": {"name": "lamp"}}]}
        await send(f"{self.center}/conversation/start", start, self.node)
        command = {"conversation_id": "c", "voice_command": text}
        return (await send(f"{self.center}/voice/command", command, self.node))[1]


@pytest.fixture
def core(serve):
    return Core(serve)


async def test_a_row_beats_the_environment(core, serve):
    await core.start(JARVIS_TTS_URL=serve(answering("fallback")))
    speak = f"{core.center}/media/tts/speak"
    assert await send(speak, {}, core.node) == (200, "fallback")
    assert await core.register("jarvis-tts", serve(answering("row"))) == 201
    assert await send(speak, {}, core.node) == (200, "row")


async def test_the_seed_takes_rows_from_the_environment_and_else_has_jarvis_defaults(core):
    given = {"CONFIG_URL": core.config, "AUTH_URL": core.auth, "TTS_HOST": "127.0.0.1", "TTS_PORT": "1234"}
    seed = await asyncio.create_subprocess_exec(sys.executable, EXAMPLE / "seed.py", env=given, stdout=-1)
    assert (await seed.communicate())[0].startswith(b"CC_APP_KEY=")
    assert {row["name"]: row["url"] for row in (await send(f"{core.config}/services"))[1]["services"]} == {
        "jarvis-llm-proxy-api": "http://host.docker.internal:7705",
        "jarvis-whisper-api": "http://host.docker.internal:7706",
        "jarvis-tts": "http://127.0.0.1:1234",
    }


async def test_wrong_credentials_and_duplicates_are_refused(core):
    await core.start()
    assert [await core.register("x", core.auth, token) for token in ("wrong", ADMIN, ADMIN)] == [
        401,
        201,
        409,
    ]
    assert (await core.add_node("wrong"))[0] == 401
    assert (await core.add_node())[0] == 400
    assert (await core.add_node(node_id="m", household_id="other"))[0] == 404
    assert (await send(f"{core.auth}/auth/setup", {}))[0] == 409
    for key in ("n:wrong", "n", "nobody:"):
        assert (await send(f"{core.center}/media/tts/speak", {}, {"X-API-Key": key}))[0] == 401
    chat = f"{core.proxy()}/v1/chat/completions"
    for headers in ({}, core.app | {"X-Jarvis-App-Key": "wrong"}):
        assert (await send(chat, HELLO, headers))[0] == 401
    assert (await send(chat, HELLO | {"stream": True}, core.app))[0] == 400


async def test_a_node_is_valid_for_the_app_that_registered_it_and_for_no_other(core):
    await core.start()
    node_id, node_key = core.node["X-API-Key"].split(":")
    for service, is_valid in {"cc": True, "jarvis-command-center": False}.items():
        login = {"node_id": node_id, "node_key": node_key, "service_id": service}
        assert (await send(f"{core.auth}/internal/validate-node", login, core.app))[1]["valid"] is is_valid
    assert (await send(f"{core.center}/conversation/start", {"conversation_id": "c"}, core.node))[0] == 200


async def test_the_mock_backend_echoes_through_the_command_center(core):
    await core.start()
    assert (await core.say("hello."))["stop_reason"] == "error"  # There is no proxy yet.
    await core.register("jarvis-llm-proxy-api", proxy := core.proxy())
    assert (await send(f"{proxy}/health"))[1]["status"] == "healthy"
    message = (await core.say("hello."))["assistant_message"]
    assert message.startswith("[mock-text:mock] ")
    assert message.endswith(" hello.")


async def test_a_proxy_without_its_model_is_degraded(core, dead_port):
    assert await send(f"{core.proxy(f'http://127.0.0.1:{dead_port}')}/health") == (
        503,
        {"status": "degraded"},
    )


async def test_the_rest_backend_sends_the_key_and_model_and_keeps_a_refusal_to_itself(core, serve):
    seen = []

    async def refuse(request):
        seen.append((request.headers["Authorization"], (await request.json())["model"]))
        return web.json_response({"error": "bad key sk-123456"}, status=401)

    server = web.Application()
    server.router.add_post("/v1/chat/completions", refuse)
    await core.start()
    rest = {"LLM_URL": f"{serve(server)}/v1/", "LLM_MODEL": "tiny", "OPENAI_API_KEY": "sk-123456"}
    proxy = core.proxy(JARVIS_LIVE_MODEL_BACKEND="REST", **rest)
    answer = await send(f"{proxy}/v1/chat/completions", HELLO, core.app)
    assert answer == (502, {"detail": "the model's server answered HTTP 401"})
    assert seen == [("Bearer sk-123456", "tiny")]


@pytest.mark.parametrize(
    ("chosen", "sent"),
    [
        ({}, {"model": "gpt-6-luna", "reasoning_effort": "none"}),
        ({"LLM_MODEL": "tiny"}, {"model": "tiny"}),
        ({"LLM_MODEL": "big", "LLM_REASONING_EFFORT": "low"}, {"model": "big", "reasoning_effort": "low"}),
    ],
)
async def test_only_the_default_model_is_told_not_to_reason(core, serve, chosen, sent):
    async def echo(request):
        return web.json_response(await request.json())

    server = web.Application()
    server.router.add_post("/chat/completions", echo)
    await core.start()
    proxy = core.proxy(JARVIS_LIVE_MODEL_BACKEND="REST", LLM_URL=serve(server), **chosen)
    assert await send(f"{proxy}/v1/chat/completions", HELLO, core.app) == (200, HELLO | sent)


@pytest.mark.parametrize(
    "route", ["nodes/{}/settings/requests", "admin/nodes/{}/factory-reset", "nodes/{}/package-install"]
)
async def test_a_message_to_a_node_needs_a_user_that_node_and_a_broker(core, dead_port, route):
    await core.start(JARVIS_MQTT_BROKER_URL=f"mqtt://127.0.0.1:{dead_port}")
    url, package = f"{core.center}/{route}", {"command_name": "a", "github_repo_url": "b"}
    for stranger in ({}, {"Authorization": "Bearer wrong"}, core.node):
        assert (await send(url.format("n"), package, stranger))[0] == 401
    assert (await send(url.format("nobody"), package, core.user))[0] == 404
    status, body = await send(url.format("n"), package, core.user)
    assert (status, "MQTT broker" in body["detail"]) == (502, True), body
    as_admin, _ = await send(url.format("n"), package, {"X-API-Key": "admin"})
    assert as_admin == (502 if "package" in route else 401)


async def test_a_broker_that_never_answers_is_no_success(core, monkeypatch):
    monkeypatch.setattr(node_messages, "_PUBLISH_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        await core.start(JARVIS_MQTT_BROKER_URL=f"mqtt://127.0.0.1:{silent.getsockname()[1]}")
        status, body = await send(f"{core.center}/nodes/n/settings/requests", {}, core.user)
    assert (status, "no answer" in body["detail"]) == (502, True), body


async def test_a_model_that_only_calls_server_tools_is_an_error(core, serve):
    message = {"role": "assistant", "tool_calls": [{"function": {"name": "remember"}}]}
    await core.start(JARVIS_LLM_PROXY_API_URL=serve(answering({"choices": [{"message": message}]})))
    assert "rounds" in (await core.say("hello"))["commands"][0]["errors"]["message"]


@pytest.mark.parametrize(
    ("backend", "words"),
    [({}, "needs the environment variable"), ({"JARVIS_LIVE_MODEL_BACKEND": "x"}, "MOCK or REST")],
)
def test_a_bad_environment_is_one_line(monkeypatch, capsys, backend, words):
    monkeypatch.setattr(os, "environ", {"MODEL_SERVICE_TOKEN": "t"} | backend)
    with pytest.raises(SystemExit, match="2"):
        main(["llm-model"])
    assert words in capsys.readouterr().err
