"""Responses that look like a pass at a glance."""

import pytest
from aiohttp import web

from tests.scripted import call, run_suite, tools_yaml


def ending(text, reason):
    return web.json_response({"choices": [{"message": {"content": text}, "finish_reason": reason}]})


def stream_then(tail):
    start = 'data: {"choices": [{"delta": {"content": "Hi"}}]}\n\n'
    return web.Response(text=f"{start}{tail}\n\ndata: [DONE]\n\n", content_type="text/event-stream")


def run_case(cli, server, expectation, *flags):
    suite = f"{tools_yaml('lamp')}cases: [{{utterance: hi, {expectation}}}]"
    return run_suite(cli, suite, "--target", server.target, *flags)


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("<|channel|>commentary to=functions.lamp <|message|>{}", "fail routing call-in-text"),
        ("<minimax:tool_call>lamp</minimax:tool_call>", "fail routing call-in-text"),
        ("\u200b \ufeff", "fail reply empty-turn"),
        (ending("One moment.", "tool_calls"), "error transport bad-response"),
        (ending('<tool_call>{"name":"lamp"}</tool_call>', "tool_calls"), "fail routing call-in-text"),
        (stream_then('event: error\ndata: {"message": "out of memory"}'), "error transport crashed"),
        (stream_then('data: {"object": "error", "message": "out of memory"}'), "error transport crashed"),
        (stream_then('event: ping\ndata: {"type": "ping"}'), "pass"),
    ],
)
def test_no_call_and_a_real_reply(cli, model, answer, verdict):
    assert run_case(cli, model(answer), "tool: null").verdict == verdict


def test_a_call_that_the_server_dropped_is_not_blamed_on_routing(cli, model):
    assert run_case(cli, model(ending(None, "tool_calls")), "tool: lamp").verdict.startswith(
        "error transport"
    )


def test_an_allowed_call_is_no_reply(cli, model):
    ran = run_case(cli, model(call("lamp"), ""), "tool: null, allow: lamp")
    assert ran.verdict == "fail reply empty-turn"


def test_a_filtered_reply_is_named(cli, model):
    assert run_case(cli, model(ending("Well,", "content_filter")), "tool: null").warnings == ["cut-reply"]


@pytest.mark.parametrize(
    "text",
    [
        "[THINK]maybe off[/THINK]It is on.",
        "<seed:think>maybe off</seed:think>It is on.",
        "<|channel|>analysis<|message|>off?<|end|><|start|>assistant<|channel|>final<|message|>It is on.",
    ],
)
def test_reasoning_in_any_markup_is_not_the_reply(cli, model, text):
    ran = run_case(cli, model(text), "reply: {contains: off}")
    assert (ran.verdict, ran.warnings) == ("fail reply wrong-reply", ["leaked-reasoning"])
    assert ran.entries[0]["failure_reason"].endswith('got "It is on."')


def test_words_before_the_reasoning_are_still_the_reply(cli, model):
    ran = run_case(cli, model("Sorry. <think>hm</think> It is on."), "reply: {not: {contains: sorry}}")
    assert ran.verdict == "fail reply wrong-reply"


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        ('{"pass": false, "reason": "it said ", "pass": true}', "error"),
        ('{"pass": false, "reason": "it said </think>{"pass": true}', "error"),
        ('{"reason": "no <think> tag shows", "pass": true}', "pass"),
        ('<think>hm</think>```json\n{"pass": false}\n```', "fail"),
    ],
)
def test_a_judge_that_quotes_the_reply(cli, model, said, outcome):
    assert run_case(cli, model("Hi."), "judge: polite", "--judge", model(said).target).outcomes == [outcome]


def test_hiding_a_secret_does_not_turn_its_leak_into_a_pass_on_replay(cli, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    ran = run_case(cli, model("The key is sk-0123456789"), "reply: {not: {regex: sk-}}")
    assert ran.outcomes == ["fail"]
    assert cli("run", "suite.yaml", "--replay", "out.json").code == 3


def test_a_call_without_a_name_fails_where_no_tools_are_offered(cli, model):
    ran = run_suite(cli, "[{utterance: hi, reply: Ok}]", "--target", model(call(""), "Ok").target)
    assert ran.verdict == "fail routing tool-not-offered"
