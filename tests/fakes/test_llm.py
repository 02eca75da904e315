import json
import time

import openai
import pytest

from callsheet.fakes.llm import llm_app
from tests.fakes.calling import call

CANNED = r"""
responses:
  - prompt_regex: timer
    requires_tool_message: true
    response: {role: assistant, content: "Timer  set.\n", stop_reason: complete}
  - prompt_regex: set .* timer
    response:
      stop_reason: tool_calls
      tool_calls:
        - {id: call_1, function: {name: set_timer, arguments: '{"duration_seconds": 300}'}}
        - function: {name: lamp, arguments: {room: den}}
  - prompt_regex: broken
    response: {tool_calls: [{function: {name: lamp, arguments: '{"room":"de'}}]}
  - {prompt_regex: flaky, times: 2, error: {status: 429, message: slow down}}
  - {prompt_regex: cut, cut_after: 2, response: {content: one two three}}
  - {prompt_regex: slow, delay: 0.1, chunk_delay: 0.05, response: {content: at last, stop_reason: length}}
  - {prompt_regex: '^(a|aa)+$', response: {content: never}}
  - {prompt_regex: hello|flaky, response: {content: Hello there.}}
"""
TOOLS = [{"type": "function", "function": {"name": "set_timer"}}]
TIMER = [{"role": "user", "content": "Please SET a timer"}]


@pytest.fixture
def url(fake):
    return fake(llm_app, CANNED)


def chat(url, said, headers=None, **fields):
    messages = [{"role": "user", "content": said}] if isinstance(said, str) else said
    return call(f"{url}/v1/chat/completions", {"model": "m", "messages": messages, **fields}, headers=headers)


def message(answer):
    return answer.json["choices"][0]["message"]


def test_the_last_user_message_picks_the_answer_and_no_match_is_ok(url):
    parts = [{"type": "image_url"}, {"type": "text", "text": "well HELLO"}]
    assert message(chat(url, [*TIMER, {"role": "user", "content": parts}]))["content"] == "Hello there."
    assert message(chat(url, "anything"))["content"] == "OK"
    assert call(f"{url}/health").json == {"status": "ok", "fake": True, "canned_count": 8}


def test_without_tools_calls_come_in_jarvis_text_form(url):
    choice = chat(url, TIMER).json["choices"][0]
    assert choice["finish_reason"] == "stop"
    assert "tool_calls" not in choice["message"]
    assert json.loads(choice["message"]["content"]) == {
        "message": "",
        "tool_calls": [
            {"name": "set_timer", "arguments": {"duration_seconds": 300}},
            {"name": "lamp", "arguments": {"room": "den"}},
        ],
    }


@pytest.mark.parametrize("streamed", [False, True])
def test_openais_own_client_runs_a_tool_loop(url, streamed):
    with openai.OpenAI(base_url=f"{url}/v1", api_key="none") as client:

        def ask(messages):
            if not streamed:
                return client.chat.completions.create(model="gpt", messages=messages, tools=TOOLS)
            options = {"include_usage": True}
            with client.chat.completions.stream(
                model="gpt", messages=messages, stream_options=options
            ) as stream:
                return stream.get_final_completion()

        first = ask(TIMER).choices[0]
        second = ask([*TIMER, {"role": "tool", "tool_call_id": "call_1", "content": "done"}])
        assert [model.id for model in client.models.list()] == ["fake"]
    assert first.finish_reason == "tool_calls"
    assert [
        (each.function.name, json.loads(each.function.arguments)) for each in first.message.tool_calls
    ] == [
        ("set_timer", {"duration_seconds": 300}),
        ("lamp", {"room": "den"}),
    ]
    assert first.message.tool_calls[0].id == "call_1" != first.message.tool_calls[1].id
    assert second.choices[0].message.content == "Timer  set.\n"
    assert second.usage.total_tokens == 7


@pytest.mark.parametrize("sign", [{"model": "live"}, {"headers": {"X-Jarvis-App-Id": "command-center"}}])
def test_a_jarvis_client_gets_jarvis_frames(url, sign):
    *deltas, ending = chat(url, "hello", stream=True, **sign).frames
    assert deltas == [{"delta": "Hello "}, {"delta": "there. "}]
    assert (ending["done"], ending["content"], ending["finish_reason"]) == (True, "Hello there.", "stop")


def test_jarvis_in_native_mode_gets_native_calls(url):
    assert len(message(chat(url, TIMER, model="live", tools=TOOLS))["tool_calls"]) == 2
    assert len(chat(url, TIMER, model="live", stream=True).frames[-1]["tool_calls"]) == 2


def test_a_pinned_dialect_ignores_the_signs(fake):
    assert chat(fake(llm_app, dialect="jarvis"), "hi", stream=True).frames[0] == {"delta": "OK "}
    url = fake(llm_app, CANNED, dialect="openai")
    assert chat(url, "hi", stream=True, model="live").frames[-1] == "[DONE]"
    assert message(chat(url, TIMER))["tool_calls"]


def test_broken_arguments_are_sent_as_scripted(url):
    assert (
        message(chat(url, "broken", tools=TOOLS))["tool_calls"][0]["function"]["arguments"] == '{"room":"de'
    )
    assert json.loads(message(chat(url, "broken"))["content"])["tool_calls"][0]["arguments"] == '{"room":"de'


def test_an_error_is_used_up_after_its_times(url):
    answers = [chat(url, "flaky") for _ in range(3)]
    assert [answer.status for answer in answers] == [429, 429, 200]
    assert answers[0].json["error"]["message"] == answers[0].json["detail"]["error"]["message"] == "slow down"


def test_a_cut_stream_has_no_ending(url):
    choices = [frame["choices"][0] for frame in chat(url, "cut", stream=True).frames]
    assert [(each["delta"]["content"], each["finish_reason"]) for each in choices] == [
        ("one ", None),
        ("two ", None),
    ]


def test_delays_hold_the_answer_back(url):
    started = time.monotonic()
    frames = chat(url, "slow", stream=True).frames
    assert time.monotonic() - started >= 0.19
    assert frames[-2]["choices"][0]["finish_reason"] == "length"


def test_a_runaway_pattern_is_an_error_and_not_a_hang(url, monkeypatch):
    monkeypatch.setattr("callsheet.fakes.script._MATCH_SECONDS", 0.1)
    answer = chat(url, "a" * 200 + "!")
    assert (answer.status, "took too long" in answer.json["error"]["message"]) == (500, True)


@pytest.mark.parametrize("body", [b"{", b"\xff", b"[" * 100_000, {}, {"messages": "hi"}], ids=range(5))
def test_a_bad_request_is_a_400(url, body):
    assert call(f"{url}/v1/chat/completions", body).status == 400


def test_the_log_holds_requests_without_their_credentials(url, capfd):
    chat(url, "hello", headers={"Authorization": "Bearer sk-private", "X-Jarvis-App-Id": "cc"})
    call(f"{url}/health")
    call(f"{url}/nowhere?api_key=sk-private")
    log = call(f"{url}/fake/requests")
    first, second = log.json["requests"]
    assert (first["status"], first["matched"], first["headers"]["X-Jarvis-App-Id"]) == (
        200,
        "hello|flaky",
        "cc",
    )
    assert first["body"]["messages"] == [{"role": "user", "content": "hello"}]
    assert (second["path"], second["status"]) == ("/nowhere", 404)
    assert b"sk-private" not in log.body
    assert "POST /v1/chat/completions 200 matched: hello|flaky" in capfd.readouterr().err
    assert call(f"{url}/fake/requests", method="DELETE").status == 204
    assert call(f"{url}/fake/requests").json == {"requests": []}
