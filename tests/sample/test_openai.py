import json

import pytest

from callsheet_sample.toolbox import SCHEMAS
from tests.sample.talking import sample

PATH = "/v1/chat/completions"


@pytest.fixture
async def client():
    async with sample() as client:
        yield client


def user(text):
    return {"role": "user", "content": text}


async def complete(client, messages, **body):
    response = await client.post(PATH, json={"model": "sample", "messages": messages, **body})
    assert response.status == 200
    return (await response.json())["choices"][0]["message"]


async def test_a_question_a_call_and_a_reply_on_the_prompts_date(client):
    messages = [{"role": "system", "content": "Today is 2026-03-11 in Asia/Tokyo, not Mars/Base."}]
    for text in ("what's the weather tomorrow", [{"type": "text", "text": "Paris"}]):
        messages.append(user(text))
        messages.append(await complete(client, messages, tools=SCHEMAS))
    (call,) = messages[-1]["tool_calls"]
    assert messages[2]["content"] == "For which city?"
    assert json.loads(call["function"]["arguments"]) == {"city": "Paris", "day": "2026-03-12"}
    messages.append({"role": "tool", "tool_call_id": call["id"], "content": '{"sky": "green"}'})
    assert "green" in (await complete(client, messages, tools=SCHEMAS))["content"]


async def test_without_tools_it_runs_its_own_and_keeps_each_conversation_apart(client):
    messages = []
    for text in (
        "buy jam",
        "6 times 7",
        "double that",
        "weather in Boston",
        "and in celsius",
        "read my list",
    ):
        messages.append(user(text))
        messages.append(await complete(client, messages))
    assert messages[5]["content"] == "42 times 2 is 84."
    assert messages[9]["content"] == "50 fahrenheit is 10 celsius."
    assert messages[11]["content"] == "Your shopping list has jam."
    assert "empty" in (await complete(client, [user("read my list")]))["content"]


@pytest.mark.parametrize("text", ["hello", "5 minute timer and buy jam"])
async def test_the_official_client_assembles_a_stream_into_the_plain_answer(client, text):
    openai = pytest.importorskip("openai")
    request = {"model": "sample", "messages": [user(text)], "tools": list(SCHEMAS)}
    async with openai.AsyncOpenAI(base_url=str(client.make_url("/v1")), api_key="none") as api:
        assert [model.id async for model in api.models.list()] == ["sample"]
        plain = await api.chat.completions.create(**request)
        async with api.chat.completions.stream(**request, stream_options={"include_usage": True}) as stream:
            streamed = await stream.get_final_completion()

    def gist(completion):
        choice = completion.choices[0]
        calls = [(call.function.name, call.function.arguments) for call in choice.message.tool_calls or []]
        return choice.message.content, calls, choice.finish_reason, completion.usage.total_tokens

    assert gist(streamed) == gist(plain)
    assert len(gist(plain)[1]) == (0 if text == "hello" else 2)


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b'{"messages": [{"role": "user", "content": "\xff"}]}',
        b'{"messages": []}',
        b'{"messages": [{"role": "tool", "tool_call_id": "x", "content": "1"}]}',
        b'{"messages": [{"role": "user", "content": "hi"}], "tools": [{}]}',
    ],
)
async def test_a_bad_request(client, body):
    response = await client.post(PATH, data=body)
    assert (response.status, (await response.json())["error"]["type"]) == (400, "invalid_request_error")


@pytest.mark.parametrize("stream", [False, True])
async def test_a_crash_is_a_200_with_an_error_and_no_choices(stream):
    async with sample("--fault", "crashes") as client:
        response = await client.post(PATH, json={"messages": [user("hello")], "stream": stream})
        assert (response.status, list(await response.json())) == (200, ["error"])
