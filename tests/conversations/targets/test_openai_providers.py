"""How providers depart from OpenAI's chat completions, from a server scripted after their documents."""

import json
from pathlib import Path

import pytest
from aiohttp import web

from callsheet.fakes.llm import llm_app
from callsheet.fakes.script import read_script
from tests.scripted import call, calls, completion, run_suite, sse, tools_yaml

TOOL_TURN = "- {utterance: go, tool: lamp, reply: {contains: lit}}"
REPLY = "- {utterance: go, tool: null, reply: {contains: lit}}"
LAMP = {"id": "a", **call("lamp")}
SIGNED = LAMP | {"extra_content": {"google": {"thought_signature": "c2ln"}}}
SEALED = {"type": "reasoning.encrypted", "data": "c2VhbA==", "id": "a", "index": 0}
PLAIN_AND_STREAMED = pytest.mark.parametrize("streams", [False, True], ids=["plain", "streamed"])


def thought(index=0, **fields):
    return {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": index, **fields}


def ending(reason, streams, message=None, whole=None, **choice):
    choice |= {"delta" if streams else "message": message or {"content": "Lit."}, "finish_reason": reason}
    body = {"choices": [choice], **(whole or {})}
    return lambda _: sse(body) if streams else web.json_response(body)


def events(text):
    return lambda _: web.Response(text=text, content_type="text/event-stream")


def frames(*each):
    return events("".join(f"data: {json.dumps(frame)}\n\n" for frame in each))


@PLAIN_AND_STREAMED
@pytest.mark.parametrize(
    "message",
    [
        {"tool_calls": [SIGNED, LAMP | {"id": "b", **call("fan")}]},
        {"tool_calls": [LAMP], "reasoning_content": "Hm."},
        {"tool_calls": [LAMP], "reasoning_content": ""},
        {"tool_calls": [LAMP], "reasoning": "Hm.", "reasoning_details": [thought(text="Hm."), SEALED]},
        {"tool_calls": [LAMP], "reasoning": "Hm."},
        {"tool_calls": [LAMP]},
    ],
    ids=["gemini", "deepseek", "deepseek-empty", "openrouter", "ollama", "mistral"],
)
def test_reasoning_goes_back_as_it_came_and_nothing_is_added(cli, model, message, streams):
    nulls = {"reasoning": None, "reasoning_content": None, "refusal": None, "annotations": []}
    server = model(ending("tool_calls", streams, nulls | message), "Lit.")
    suite = "- {utterance: go, tool: lamp, allow: [fan], reply: {contains: lit}}"
    assert run_suite(cli, suite, "--target", server.target).verdict == "pass"
    assert server.requests[1]["messages"][1] == {"role": "assistant", "content": None, **message}


@PLAIN_AND_STREAMED
def test_what_came_with_a_reply_goes_back_in_the_next_turn(cli, model, streams):
    message = {"content": "Which?", "reasoning_content": "Hm.", "extra_content": SIGNED["extra_content"]}
    server = model(ending("stop", streams, message), "Lit.")
    suite = "- turns: [{utterance: go, asks: true}, {utterance: den, reply: {contains: lit}}]"
    assert run_suite(cli, suite, "--target", server.target).verdict == "pass"
    assert server.requests[1]["messages"][1] == {"role": "assistant", **message}


def test_streamed_reasoning_is_put_together_since_its_signature_covers_the_whole(cli, model):
    pieces = [
        {"reasoning": "Let", "reasoning_details": [thought(text="Let", signature="")]},
        {"reasoning": " me.", "reasoning_details": [thought(text=" me.")]},
        {"reasoning_details": [thought(signature="b25l")]},
        {"reasoning_details": [thought(text="Again.", signature="dHdv"), thought(1, text="More.")]},
        {"reasoning_details": [SEALED, SEALED]},
        {"tool_calls": [{"index": 0, **LAMP}], "reasoning_details": []},
        {"tool_calls": [{"index": 0, "extra_content": SIGNED["extra_content"]}]},
    ]
    server = model(lambda _: sse(*pieces), "Lit.")
    assert run_suite(cli, TOOL_TURN, "--target", server.target, "--stream").verdict == "pass"
    sent = server.requests[1]["messages"][1]
    assert (sent["reasoning"], sent["tool_calls"]) == ("Let me.", [SIGNED])
    assert sent["reasoning_details"] == [
        thought(text="Let me.", signature="b25l"),
        thought(text="Again.", signature="dHdv"),
        thought(1, text="More."),
        SEALED,
        SEALED,
    ]


@PLAIN_AND_STREAMED
@pytest.mark.parametrize(
    ("reasons", "verdict", "warnings"),
    [
        ("stop STOP end_turn eos eos_token stop_sequence", "pass", []),
        ("length model_length max_tokens model_context_window_exceeded repetition", "pass", ["cut-reply"]),
        ("content_filter sensitive", "pass", ["cut-reply"]),
        ("error abort insufficient_system_resource aborted network_error", "error transport crashed", []),
        ("MALFORMED_FUNCTION_CALL", "error transport crashed", []),
        ("tired", "pass", ["unknown-ending"]),
    ],
)
def test_finish_reasons(cli, model, streams, reasons, verdict, warnings):
    for reason in reasons.split():
        ran = run_suite(cli, REPLY, "--target", model(ending(reason, streams)).target)
        assert (reason, ran.verdict, ran.warnings) == (reason, verdict, warnings)


@pytest.mark.parametrize(("suite", "message"), [(REPLY, None), (TOOL_TURN, {"tool_calls": [LAMP]})])
def test_an_unknown_ending_is_named_and_fails_a_strict_run(cli, model, suite, message):
    server = model(ending("tired", False, message), "Lit.")
    ran = run_suite(cli, suite, "--target", server.target, "--strict")
    assert (ran.code, '"tired"' in ran.text) == (1, True)
    assert run_suite(cli, suite, "--replay", "out.json", output="again.json").code == 1


def test_a_cut_before_the_call_gives_the_servers_own_reason(cli, model):
    ran = run_suite(cli, TOOL_TURN, "--target", model(ending("repetition", False)).target)
    assert ran.verdict == "error transport cut-response"
    assert '"repetition"' in ran.findings[0]["message"]


def test_a_failed_stream_is_not_mended_by_a_later_stop(cli, model):
    chunks = [
        {"choices": [{"delta": {"content": "Lit."}, "finish_reason": why}]} for why in ("error", "stop")
    ]
    assert (
        run_suite(cli, REPLY, "--target", model(frames(*chunks)).target).verdict == "error transport crashed"
    )


@PLAIN_AND_STREAMED
@pytest.mark.parametrize(
    ("reason", "cause"),
    [
        ("error", {"error": {"code": 502, "message": "upstream fell over"}}),
        (None, {"error": {"message": "upstream fell over"}}),
        ("error", {"whole": {"hermes": {"failed": True, "error": "upstream fell over"}}}),
        ("error", {"message": {"content": "upstream fell over"}}),
    ],
)
def test_the_cause_of_a_failed_ending_is_shown(cli, model, streams, reason, cause):
    ran = run_suite(cli, REPLY, "--target", model(ending(reason, streams, **cause)).target)
    assert ran.verdict == "error transport crashed"
    assert "upstream fell over" in ran.findings[0]["message"]


REJECTED = {"error": {"code": "tool_use_failed", "message": "Bad call.", "failed_generation": "<lamp>[1"}}


@pytest.mark.parametrize(
    "suite", [TOOL_TURN, "- {utterance: go, tool: null}", "- {utterance: go, silent: true}"]
)
@pytest.mark.parametrize(
    "response",
    [
        lambda _: web.json_response(REJECTED, status=400),
        frames({"choices": [{"delta": {"content": "Lit."}}]}, REJECTED),
        events(f"event: error\ndata: {json.dumps(REJECTED)}\n\n"),
    ],
    ids=["plain", "chunk", "event"],
)
def test_a_call_that_the_provider_rejects_is_the_models_failure(cli, model, suite, response):
    ran = run_suite(cli, suite, "--target", model(response).target)
    assert (ran.code, ran.verdict) == (1, "fail arguments rejected-call")
    assert all(said in ran.findings[0]["message"] for said in ("Bad call.", "<lamp>[1"))
    assert run_suite(cli, suite, "--replay", "out.json", output="again.json").verdict == ran.verdict


def test_a_model_that_takes_tools_only_without_reasoning_gets_a_hint_that_works(cli, model):
    said = (
        "Function tools with reasoning_effort are not supported for big in /v1/chat/completions. "
        "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
    )

    def answer(body):
        if body.get("reasoning_effort") == "none":
            return call("lamp")
        return web.json_response({"error": {"message": said, "param": "reasoning_effort"}}, status=400)

    server, suite = model(answer), tools_yaml("lamp") + "cases: [{utterance: go, tool: lamp}]"
    hint = run_suite(cli, suite, "--target", server.target, "--model", "big").findings[0]["hint"]
    assert f"responses:{server.url}" in hint
    Path("callsheet.toml").write_text(
        f'[targets.big]\nkind = "openai"\nurl = "{server.url}"\n{hint.split("`")[1]}'
    )
    assert run_suite(cli, suite, "--target", "big").verdict == "pass"


def test_a_model_that_is_only_at_the_responses_route_is_pointed_there(cli, model):
    said = "This model is only supported in v1/responses and not in v1/chat/completions."
    server = model(lambda _: web.json_response({"error": {"message": said}}, status=404))
    hint = run_suite(cli, REPLY, "--target", server.target, "--model", "big").findings[0]["hint"]
    assert (f"responses:{server.url}" in hint, "reasoning_effort" in hint) == (True, False)


@PLAIN_AND_STREAMED
def test_an_empty_function_call_is_no_call(cli, model, streams):
    message = {"content": "Lit.", "function_call": {"name": "", "arguments": ""}}
    assert run_suite(cli, REPLY, "--target", model(ending("stop", streams, message)).target).verdict == "pass"


@pytest.mark.parametrize(
    "answer",
    [{"content": "Lit.", "function_call": {"name": "", "arguments": '{"a": 1}'}}, calls(call("", ""))],
)
def test_a_nameless_call_that_is_more_than_filler_still_fails(cli, model, answer):
    assert run_suite(cli, REPLY, "--target", model(answer).target).outcomes == ["fail"]


@pytest.mark.parametrize(
    ("name", "verdict"), [("ping", "pass"), ("keep-alive", "pass"), ("chunk", "error transport bad-response")]
)
def test_only_a_ping_may_carry_plain_text(cli, model, name, verdict):
    stream = f"event: {name}\ndata: 12:00:01\n\ndata: {json.dumps(completion('Lit.'))}\n\n"
    assert run_suite(cli, REPLY, "--target", model(events(stream)).target).verdict == verdict


def test_the_stream_of_the_fake_jarvis_proxy_is_read(cli, serve):
    script = {
        "responses": [
            {"prompt_regex": "go", "requires_tool_message": True, "response": {"content": "It is  lit."}},
            {"prompt_regex": "go", "response": {"tool_calls": [{"id": "a", **call("lamp", room="den")}]}},
        ]
    }
    Path("canned.yaml").write_text(json.dumps(script))
    url = serve(llm_app(read_script(Path("canned.yaml")), "jarvis"))
    suite = "- {utterance: go, tool: lamp, args: {room: den}, reply: {exact: 'It is  lit.'}}"
    ran = run_suite(cli, suite, "--target", f"openai:{url}/v1", "--stream")
    assert (ran.verdict, ran.warnings) == ("pass", [])
    assert ran.results["summary"]["sides"][0]["output_tokens"] == 4
    assert '"first_output"' in Path("out.json").read_text()


@pytest.mark.parametrize(
    ("last", "verdict", "warnings"),
    [
        ({"done": True, "content": None, "usage": {}, "tool_calls": None, "finish_reason": None}, "pass", []),
        ({"done": True, "content": "It is lit", "finish_reason": "length"}, "pass", ["cut-reply"]),
        ({"done": True, "content": "It is dark."}, "fail reply wrong-reply", []),
        ({"done": True, "tool_calls": "lamp"}, "error transport bad-response", []),
        ({"done": True, "finish_reason": "error"}, "error transport crashed", []),
        ({"error": "out of memory"}, "error transport crashed", []),
        ({"cancelled": True}, "error transport cut-stream", []),
        ({"delta": "now"}, "error transport cut-stream", []),
    ],
)
def test_the_endings_of_a_jarvis_stream(cli, model, last, verdict, warnings):
    server = model(frames({"delta": "It is "}, {"delta": "lit "}, last))
    ran = run_suite(cli, REPLY, "--target", server.target, "--stream")
    assert (ran.verdict, ran.warnings) == (verdict, warnings)
    assert ("cancelled" in ran.text) == ("cancelled" in last)
