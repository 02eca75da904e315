from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from callsheet_sample.conversation import ModelError, Question, Reply
from callsheet_sample.llm import LlmBrain
from tests.sample.talking import sample, serving, talk


def says(text):
    return {"choices": [{"message": {"role": "assistant", "content": text}}]}


def calls(name, arguments):
    call = {"id": "1", "function": {"name": name, "arguments": arguments}}
    return {"choices": [{"message": {"role": "assistant", "tool_calls": [call]}}]}


@asynccontextmanager
async def model(*answers, status=200):
    """A model's server that gives `answers` in turn. Yields its address and the requests it got."""
    requests = []

    async def complete(request):
        requests.append(await request.json() | {"key": request.headers.get("Authorization")})
        return web.json_response(answers[min(len(requests), len(answers)) - 1], status=status)

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    async with serving(app) as client:
        yield str(client.make_url("/v1/")), requests


async def test_the_model_routes_and_words_the_reply(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    call = calls("calculate", '{"num1": 6, "num2": 7, "operation": "multiply"}')
    async with (
        model(call, says("Forty-two.")) as (url, requests),
        sample("--llm", url, "--llm-model", "m") as client,
    ):
        messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "six sevens"}]
        answer = await (await client.post("/v1/chat/completions", json={"messages": messages})).json()
    assert answer["choices"][0]["message"]["content"] == "Forty-two."
    last = requests[1]
    assert (last["model"], last["key"], len(last["tools"])) == ("m", "Bearer sk-test", 10)
    assert [message["role"] for message in last["messages"]] == ["system", "user", "assistant", "tool"]
    assert last["messages"][0]["content"].endswith("Be brief.")
    assert last["messages"][-1] == {"role": "tool", "tool_call_id": "1", "content": '{"result": 42}'}


@pytest.mark.parametrize("step", [Question("Which city?"), Reply("Hello! How can I help?")])
async def test_only_a_bare_question_waits_for_an_answer(step):
    async with model(says(step.text)) as (url, _):
        assert (await talk("hi", LlmBrain(url)))[1] == step


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ({"choices": []}, "did not send a chat completion"),
        (says(" "), "neither"),
        (calls("calculate", '{"num1": '), "malformed"),
        (calls("fly", {}), "not offered"),
    ],
)
async def test_a_bad_answer(answer, words):
    async with model(answer) as (url, _):
        with pytest.raises(ModelError, match=words):
            await talk("hi", LlmBrain(url))


async def test_a_model_that_hangs_up():
    async def hang_up(request):
        request.transport.close()
        return web.Response()

    app = web.Application()
    app.router.add_post("/chat/completions", hang_up)
    async with serving(app) as client:
        with pytest.raises(ModelError, match="no answer"):
            await talk("hi", LlmBrain(str(client.make_url("/"))))


async def test_a_refusal_is_an_error_in_both_protocols_and_is_not_quoted(monkeypatch):
    monkeypatch.delenv("JARVIS_NODE_ID", raising=False)
    async with model({"error": "bad key sk-test"}, status=401) as (url, _), sample("--llm", url) as client:
        body = {
            "conversation_id": "c",
            "voice_command": "hi",
            "messages": [{"role": "user", "content": "hi"}],
        }
        await client.post("/api/v0/conversation/start", json=body)
        jarvis = await (await client.post("/api/v0/voice/command", json=body)).json()
        openai = await client.post("/v1/chat/completions", json=body)
        assert (jarvis["stop_reason"], jarvis["commands"][0]["errors"]["type"]) == ("error", "llm_error")
        assert openai.status == 502
        assert "sk-test" not in f"{jarvis} {await openai.text()}"
