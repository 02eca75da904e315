"""What the `responses` and `anthropic` targets do alike."""

import json
from functools import partial
from types import SimpleNamespace

import pytest
from aiohttp import web

from tests.conversations.targets.model_apis import replies
from tests.network import running_proxy
from tests.scripted import run_suite, tools_yaml

HELLO = "- {utterance: hi, reply: {contains: hello}}"
KINDS = {
    "responses": (replies.response, replies.response_stream, replies.function_call, "OPENAI_API_KEY"),
    "anthropic": (replies.message, replies.message_stream, replies.tool_use, "ANTHROPIC_API_KEY"),
}


@pytest.fixture(params=KINDS)
def kind(request, run_on):
    fields = dict(zip(("reply", "stream", "call", "key"), KINDS[request.param], strict=True))
    return SimpleNamespace(name=request.param, run=partial(run_on, request.param), **fields)


def test_only_a_stream_has_a_time_to_first_output_and_both_have_tokens(kind):
    (plain,) = kind.run(HELLO, kind.reply("Hello.")).turns
    ran = kind.run(HELLO, kind.stream(kind.reply("Hello.")), flags=["--stream", "--model", "small"])
    (streamed,) = ran.turns
    assert (ran.server.requests[0]["stream"], ran.server.requests[0]["model"]) == (True, "small")
    assert "first_output" not in plain
    assert 0 < streamed["first_output"] <= streamed["seconds"]
    for turn in (plain, streamed):
        assert (turn["events"][-1]["input_tokens"], turn["events"][-1]["output_tokens"]) == (10, 2)


def test_the_opening_events_of_a_stream_are_no_output(kind):
    assert "first_output" not in kind.run(HELLO, kind.stream(kind.reply())).turns[0]


def test_counts_of_zero_cannot_meet_a_token_budget(kind):
    reply = kind.reply("Hello.", usage={"input_tokens": 0, "output_tokens": 0})
    assert kind.run(HELLO.replace("reply:", "token_budget: 5, reply:"), reply).outcomes == ["skip"]


def test_a_stream_that_is_cut_at_any_event_or_inside_its_last_is_an_error(kind):
    events = kind.stream(kind.reply("Hello."))
    cuts = [events[:end] for end in range(len(events))] + [[*events[:-1], 'data: {"type": "']]
    assert {kind.run(HELLO, cut).verdict for cut in cuts} == {"error transport cut-stream"}


@pytest.mark.parametrize(
    "error",
    [
        {"type": "error", "error": {"type": "overloaded_error", "message": "no GPU"}},
        {"type": "error", "code": "server_error", "message": "no GPU"},
        'data: {"error": {"message": "no GPU"}}\n\n',
        "event: error\ndata: no GPU\n\n",
    ],
)
def test_an_error_in_a_stream_is_one_even_if_the_stream_then_ends_well(kind, error):
    *events, last = kind.stream(kind.reply("Hello."))
    ran = kind.run(HELLO, [*events, error, last])
    assert ran.verdict == "error transport crashed"
    assert ran.entries[0]["failure_reason"].endswith("no GPU")
    assert ran.turns[0]["events"][0]["text"] == "Hello."


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ({"type": "error", "error": {"message": "no GPU"}}, "crashed"),
        ({}, "bad-response"),
        ({"choices": [{"message": {"content": "Hello."}}]}, "bad-response"),
        ({"output": "Hello.", "content": "Hello."}, "bad-response"),
        (["data: <html>\n\n"], "bad-response"),
    ],
)
def test_a_body_that_is_no_reply_is_an_error(kind, body, rule):
    assert kind.run(HELLO, body).verdict == f"error transport {rule}"


def test_a_call_that_the_server_rejects_is_the_models_fault(kind):
    refusal = web.json_response({"error": {"code": "tool_use_failed", "message": "bad call"}}, status=400)
    assert kind.run(HELLO, refusal).verdict == "fail arguments rejected-call"


@pytest.mark.parametrize("calls", ["observed", "hidden"])
def test_an_agent_is_sent_no_tools_and_must_not_wait_for_one(kind, calls):
    suite = tools_yaml("lamp") + "cases:\n" + HELLO
    ran = kind.run(suite, kind.reply(kind.call("lamp")), config=f'calls = "{calls}"')
    assert ran.verdict == "error transport bad-response"
    assert "tools" not in ran.server.requests[0]


@pytest.mark.parametrize(
    ("config", "requests"),
    [("", 2), ('calls = "observed"', 1), ('options = { tools = [{ type = "mcp" }] }', 1)],
)
def test_an_overloaded_server_is_asked_again_only_if_it_cannot_have_acted(kind, config, requests):
    ran = kind.run(HELLO, web.Response(status=529), kind.reply("Hello."), config=config)
    assert len(ran.server.requests) == requests


def test_a_refused_key_is_named_and_masked(kind, monkeypatch):
    monkeypatch.setenv(kind.key, "sk-a1b2c3d4e5")
    ran = kind.run(HELLO, web.Response(status=401, text="sk-a1b2c3d4e5 is wrong"))
    assert "sk-a1b2c3d4e5" in str(ran.server.headers[0])
    assert f"check {kind.key}" in ran.text
    assert "sk-a1b2c3d4e5" not in ran.text + json.dumps(ran.results)


def test_the_address_may_hold_the_route_and_one_without_v1_gets_a_hint(kind, api, cli):
    server = api(kind.name, kind.reply("Hello."))
    route = "/responses" if kind.name == "responses" else "/messages"
    assert run_suite(cli, HELLO, "--target", f"{server.target}{route}/?api-version=1").verdict == "pass"
    assert "ends in /v1" in run_suite(cli, HELLO, "--target", server.target.removesuffix("/v1")).text


def test_requests_go_through_the_proxy(kind):
    with running_proxy() as proxy:
        ran = kind.run(HELLO, kind.reply("Hello."), config=f'proxy = "{proxy.url}"')
    assert ran.verdict == "pass"
    assert proxy.request_lines[0].startswith(f"POST {ran.server.url}/")


@pytest.mark.parametrize(("holds", "verdict"), [(True, "pass"), (False, "fail reply judge")])
def test_it_can_be_the_judge(kind, api, cli, model, holds, verdict):
    judge = api(kind.name, kind.reply(json.dumps({"reason": "so", "pass": holds})))
    flags = ["--target", model("Hello.").target, "--judge", judge.target, "--judge-model", "wise"]
    ran = run_suite(cli, "- {utterance: hi, judge: It is polite.}", *flags)
    assert (ran.verdict, judge.requests[0]["model"]) == (verdict, "wise")
    assert "Judge's tokens: 10 in, 2 out" in ran.text


def test_it_can_play_the_user(kind, api, cli, model):
    user = api(kind.name, kind.reply('{"say": "It is 1002."}'), kind.reply('{"done": true}'))
    assistant = model("Which order?", "It has shipped.")
    suite = (
        "- {utterance: my order, user: {facts: {order: '1002'}, goal: Find it.}, reply: {contains: shipped}}"
    )
    ran = run_suite(cli, suite, "--target", assistant.target, "--user", user.target, "--user-model", "actor")
    assert (ran.verdict, user.requests[0]["model"]) == ("pass", "actor"), ran.text
    assert assistant.requests[1]["messages"][-1]["content"] == "It is 1002."
