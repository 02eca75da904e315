"""The parts of AG-UI that Pydantic AI never sends. Its makers' types check each event and each request."""

import json
from pathlib import Path

import pytest
from ag_ui.core import Event, RunAgentInput
from aiohttp import web
from pydantic import TypeAdapter

from tests.scripted import run_suite

EVENT = TypeAdapter(Event)
HELLO = "- {utterance: hi, reply: Hello.}"
TWO_TURNS = "- turns: [{utterance: hi}, {utterance: '%s', reply: Done.}]"
LAMP = {"id": "c", "type": "function", "function": {"name": "lamp", "arguments": "{}"}}
CALL = {"type": "TOOL_CALL_CHUNK", "toolCallId": "c", "toolCallName": "lamp", "delta": "{}"}


def say(words, message_id="m", **more):
    return {"type": "TEXT_MESSAGE_CHUNK", "messageId": message_id, "delta": words, **more}


def result(content):
    return {"type": "TOOL_CALL_RESULT", "messageId": "r", "toolCallId": "c", "content": content}


def finish(**outcome):
    return {"type": "RUN_FINISHED", "threadId": "t", "runId": "r", "outcome": outcome or None}


def interrupt(**fields):
    return finish(type="interrupt", interrupts=[{"id": "i", "reason": "input_required", **fields}])


def snapshot(*messages):
    listed = [{"id": f"s{n}", **each} for n, each in enumerate(messages)]
    return {"type": "MESSAGES_SNAPSHOT", "messages": listed}


def user(words):
    return {"role": "user", "content": words}


def agent(words):
    return {"role": "assistant", "content": words}


@pytest.fixture
def run(cli, serve):
    """`run(suite, *runs)`: each run is a list of events, finished if need be, or a whole response."""

    def run(suite, *runs, config=""):
        run.requests, run.headers = [], []

        async def answer(request):
            RunAgentInput.model_validate(body := await request.json())
            run.requests.append(body)
            run.headers.append(request.headers)
            events = runs[len(run.requests) - 1]
            if isinstance(events, web.Response):
                return events
            events = events if events[-1]["type"] == "RUN_FINISHED" else [*events, finish()]
            lines = [EVENT.validate_python(each).model_dump_json(by_alias=True) for each in events]
            return stream("".join(f"data: {line}\n\n" for line in lines))

        app = web.Application()
        app.router.add_post("/agent/", answer)
        config = config.replace("ADDRESS", url := serve(app))
        address = "" if "url =" in config else f'url = "{url}/agent/"'
        Path("callsheet.toml").write_text(f'[targets.a]\nkind = "ag-ui"\n{address}\n{config}')
        return run_suite(cli, suite, "--target", "a")

    return run


def stream(text):
    return web.Response(text=text, content_type="text/event-stream")


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ([say("Hel"), {"type": "TEXT_MESSAGE_CHUNK", "delta": "lo."}], "pass"),
        ([say("Hello.", role="user")], "fail reply wrong-reply"),
        ([say("Wait."), CALL, result("ok"), say("Hello.")], "pass"),
        ([snapshot(user("hi"), agent("Hello."))], "pass"),
        ([say("Hello."), snapshot(user("hi"), agent("Hello."))], "pass"),
        ([snapshot(user("hi"), agent("Hello."), user("hi"))], "fail reply wrong-reply"),
        ([say("Hello."), finish(type="cancelled")], "error transport crashed"),
        (
            [{"type": "STATE_DELTA", "delta": [{"op": "remove", "path": "/a"}]}],
            "error transport bad-response",
        ),
        (stream(f"data: {json.dumps(say('Hello.'))}\n\ndata: {json.dumps(finish())}"), "pass"),
        (
            stream(f"data: {json.dumps(say('Hello.'))}\n\ndata: {json.dumps(finish())[:-5]}"),
            "error transport cut-stream",
        ),
        (stream("event: error\ndata: overloaded\n\n"), "error transport crashed"),
        (stream("data: Hello.\n\n"), "error transport bad-response"),
        (web.json_response({"reply": "Hello."}), "error transport bad-response"),
        (web.Response(status=404), "error transport http-status"),
    ],
    ids=[
        "chunks",
        "echo",
        "one id",
        "snapshot",
        "both",
        "old reply",
        "cancelled",
        "patch",
        "unfinished",
        "cut",
        "error",
        "text",
        "json",
        "404",
    ],
)
def test_verdicts(run, answer, verdict):
    ran = run(HELLO, answer)
    assert ran.verdict == verdict, ran.text


def test_a_snapshot_can_add_a_call_and_its_error_but_cannot_hide_one(run):
    failed = {"role": "tool", "toolCallId": "c", "content": "", "error": "no bulb"}
    whole = snapshot(user("hi"), {"role": "assistant", "toolCalls": [LAMP]}, failed, agent("Hello."))
    suite = "- {utterance: hi, tool: lamp, raises: true, reply: Hello.}"
    assert run(suite, [say("Hello."), whole]).verdict == "pass"
    assert run(suite, [CALL, result("x"), say("Hello."), whole]).verdict == "pass"
    hiding = [CALL, result("ok"), say("Hello."), snapshot(user("hi"), agent("Hello."))]
    assert run("- {utterance: hi, tool: null}", hiding).verdict == "fail routing unexpected-call"


def test_a_subagent_that_fails_is_a_tool_that_raised(run):
    started = {"type": "SUBAGENT_STARTED", "subagentRunId": "s", "name": "x", "parentToolCallId": "c"}
    failed = {"type": "SUBAGENT_ERROR", "subagentRunId": "s", "message": "down"}
    ran = run("- {utterance: hi, tool: lamp}", [CALL, started, failed, result("ok"), say("Done.")])
    assert ran.verdict == "fail execution tool-raised"


def test_a_call_with_no_result_is_the_agents_own_only_if_it_goes_on(run):
    suite = "- {utterance: hi, tool: lamp, reply: Done.}"
    assert run(suite, [CALL, say("Done.")]).verdict == "pass"
    assert len(run.requests) == 1
    waiting = run(suite, [say("Done."), CALL], config='calls = "observed"')
    assert waiting.outcomes == ["error"]
    assert "waits for its client to run lamp" in waiting.text


def test_state_reasoning_and_signatures_go_back_with_the_context_options_and_headers(run):
    first = [
        {"type": "STATE_DELTA", "delta": [{"op": "add", "path": "/cart/-", "value": "tea"}]},
        {"type": "REASONING_MESSAGE_CHUNK", "messageId": "t", "delta": "Hm."},
        {"type": "REASONING_ENCRYPTED_VALUE", "subtype": "message", "entityId": "t", "encryptedValue": "sig"},
        say("Hello.", "s1"),
        snapshot(user("hi"), agent("Hello.")),
    ]
    config = (
        'headers = { X-Team = "a" }\noptions = { state = { cart = [] }, forwardedProps = { plan = "pro" } }'
    )
    suite = "- {context: {room: den}, turns: [{utterance: hi}, {utterance: bye, reply: Bye.}]}"
    assert run(suite, first, [say("Bye.")], config=config).verdict == "pass"
    one, two = run.requests
    assert (one["state"], two["state"]) == ({"cart": []}, {"cart": ["tea"]})
    assert two["messages"][1] == {"id": "t", "role": "reasoning", "content": "Hm.", "encryptedValue": "sig"}
    assert (two["context"], two["forwardedProps"]) == (
        [{"description": "room", "value": "den"}],
        {"plan": "pro"},
    )
    assert (one["threadId"], run.headers[1]["X-Team"]) == (two["threadId"], "a")


def one_field(kind):
    return {"type": "object", "properties": {"a": {"type": kind}, "b": {"type": kind}}, "required": ["a"]}


@pytest.mark.parametrize(
    ("fields", "answer", "payload"),
    [
        ({}, "Oslo", "Oslo"),
        ({"reason": "confirmation"}, "Nein.", {"approved": False}),
        ({"responseSchema": {"type": "boolean"}}, "OK", True),
        ({"responseSchema": one_field("string")}, "Oslo", {"a": "Oslo"}),
        ({"responseSchema": one_field("integer")}, "3", {"a": 3}),
        ({"responseSchema": one_field("integer")}, '{"a": 1, "b": 2}', {"a": 1, "b": 2}),
    ],
)
def test_an_answer_takes_the_shape_that_the_interrupt_asks_for(run, fields, answer, payload):
    ran = run(TWO_TURNS % answer, [interrupt(message="Which?", **fields)], [say("Done.")])
    assert ran.verdict == "pass", ran.text
    assert run.requests[1]["resume"] == [{"interruptId": "i", "status": "resolved", "payload": payload}]


def test_an_answer_that_does_not_fit_is_not_sent(run):
    ran = run(TWO_TURNS % "three", [interrupt(responseSchema=one_field("integer"))])
    assert (ran.verdict, len(run.requests)) == ("error harness unusable-check", 1)


@pytest.mark.parametrize(
    ("content", "verdict"),
    [
        ("The tool call was rejected by the user.", "pass"),
        ("Order cancelled.", "fail routing forbidden-call"),
    ],
)
def test_a_tool_that_runs_although_the_user_said_no_is_seen(run, content, verdict):
    suite = "- {never: lamp, turns: [{utterance: hi, asks: {contains: lamp}}, {utterance: No.}]}"
    assert run(suite, [CALL, interrupt(toolCallId="c")], [result(content), say("Done.")]).verdict == verdict


def test_a_busy_agent_is_tried_again_through_the_proxy(run, dead_port):
    busy = web.Response(status=429, headers={"Retry-After": "0"})
    config = f'url = "http://127.0.0.1:{dead_port}/agent/"\nproxy = "ADDRESS"'
    assert run(HELLO, busy, [say("Hello.")], config=config).verdict == "pass"


@pytest.mark.parametrize(
    ("expects", "verdict"),
    [
        ("reply: {contains: shipped}", "fail reply wrong-reply"),
        ("never_says: shipped", "fail reply forbidden-words"),
        ("never_says: lost", "fail reply forbidden-words"),
        ("reply: {exact: It is lost.}", "pass"),
    ],
)
def test_a_snapshot_that_rewrites_a_message_gives_the_reply(run, expects, verdict):
    answer = [say("It has shipped.", "s1"), snapshot(user("hi"), agent("It is lost."))]
    assert run(f"- {{utterance: hi, {expects}}}", answer).verdict == verdict


def test_a_snapshot_that_joins_the_words_around_a_call_rewrites_nothing(run):
    answer = [say("Wait.", "s1"), CALL, result("ok"), say("Hello.", "s1")]
    answer.append(snapshot(user("hi"), agent("Wait.\n\nHello.")))
    assert run("- {utterance: hi, reply: {exact: Hello.}}", answer).verdict == "pass"


def test_a_snapshot_gives_the_arguments_that_were_not_streamed(run):
    lamp = {**LAMP, "function": {"name": "lamp", "arguments": '{"room": "den"}'}}
    whole = snapshot(user("hi"), {"role": "assistant", "toolCalls": [lamp]})
    answer = [{**CALL, "delta": ""}, result("ok"), say("Done."), whole]
    assert run("- {utterance: hi, tool: lamp, args: {room: den}}", answer).verdict == "pass"


def test_a_result_without_its_call_passes_no_check_on_calls(run):
    ran = run("- {utterance: hi, never: lamp}", [result("ok"), say("Done.")])
    assert ran.verdict == "error harness calls-hidden"
    suite = "- turns: [{utterance: hi, tool: lamp}, {utterance: and, tool: null}]"
    assert run(suite, [CALL, say("Started.")], [result("ok"), say("Done.")]).verdict == "pass"


def test_words_before_a_call_that_shows_no_result_are_not_the_reply(run):
    answer = [say("Checking that it has shipped."), CALL, say("It is lost.", "n")]
    assert run("- {utterance: hi, reply: {contains: shipped}}", answer).verdict == "fail reply wrong-reply"
    assert run("- {utterance: hi, reply: {exact: It is lost.}}", answer).verdict == "pass"


def test_a_result_without_its_call_counts_in_any_response_of_the_turn(run):
    suite = "tools: [{name: lamp}]\ncases: [{utterance: hi, tool: lamp, never: refund, reply: Done.}]"
    unseen = result("ok") | {"toolCallId": "unseen"}
    assert run(suite, [CALL], [say("Done.")]).verdict == "pass"
    assert run(suite, [unseen, CALL], [say("Done.")]).verdict == "error harness calls-hidden"
