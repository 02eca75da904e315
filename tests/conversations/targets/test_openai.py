import asyncio
import json
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest
from aiohttp import web

from callsheet import read_results
from callsheet.conversations.targets import openai
from callsheet.plugins import Clock, Config, ConversationSetup, FirstOutput, Stop, Utterance
from tests.scripted import call, completion, run_suite, sse, tools_yaml

LAMP = "- {utterance: go, tool: lamp, args: {room: den}}"
NO_CALL = "- {utterance: go, tool: null}"
KEY = "sk-test/0123456789"


def piece(arguments, name=None, **identity):
    return {"tool_calls": [{**identity, "function": {"name": name, "arguments": arguments}}]}


def test_the_request_holds_the_prompt_history_tools_and_options(cli, model, monkeypatch):
    server = model("Hi.")
    monkeypatch.setenv("MY_KEY", KEY)
    Path("callsheet.toml").write_text(
        f'[run]\ntarget = "local"\n[targets.local]\nkind = "openai"\nurl = "{server.url}/"\nmodel = "m"\n'
        'headers = { Authorization = "Bearer ${MY_KEY}" }\noptions = { temperature = 0 }\n'
    )
    suite = tools_yaml("lamp") + (
        "system: 'Today is {today}, {weekday}. Reply as {\"a\": 1}.'\n"
        "timezone: Asia/Tokyo\nnow: 2026-03-01T20:00:00Z\n"
        "cases: [{utterance: 'no', history: [{role: user, content: hey}], tool: null}]"
    )
    assert run_suite(cli, suite).code == 0
    (request,) = server.requests
    said = ['Today is 2026-03-02, Monday. Reply as {"a": 1}.', "hey", "no"]
    assert [each["content"] for each in request["messages"]] == said
    assert (request["model"], request["temperature"], request["tools"][0]["function"]["name"]) == (
        "m",
        0,
        "lamp",
    )
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("suite", "response", "verdict"),
    [
        (LAMP, lambda _: sse(piece('{"room":', "lamp", id="a"), piece('"den"}')), "pass"),
        (LAMP, lambda _: sse(piece({"room": "den"}, "lamp", index=0)), "pass"),
        (LAMP, lambda _: web.json_response(completion(call("lamp", room="den"))), "pass"),
        (
            LAMP,
            lambda _: sse(
                piece('{"room":"den"}', "lamp", id="a", index=0), piece("{}", "unlock", id="b", index=0)
            ),
            "fail routing extra-call",
        ),
        (
            "- {utterance: go, reply: {contains: 'off'}}",
            lambda _: sse({"content": "<thi"}, {"content": "nk>maybe off</th"}, {"content": "ink>It is on."}),
            "fail reply wrong-reply",
        ),
        (NO_CALL, lambda _: sse({"content": "It is"}, done=False), "error transport cut-stream"),
        (
            NO_CALL,
            lambda _: sse({"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]}, done=False),
            "pass",
        ),
        (NO_CALL, lambda _: sse({"content": "Hi"}, {"error": {"message": "oom"}}), "error transport crashed"),
        (NO_CALL, lambda _: sse({"choices": []}), "error transport bad-response"),
    ],
)
def test_streams(cli, model, suite, response, verdict):
    server = model(response)
    assert run_suite(cli, suite, "--target", server.target, "--stream").verdict == verdict
    assert server.requests[0]["stream"] is True


@pytest.mark.parametrize(
    ("response", "rule", "said"),
    [
        (lambda _: web.Response(status=500, text="lamp service down"), "http-status", "lamp service down"),
        (lambda _: web.Response(status=400, text="no such model"), "http-status", "--model"),
        (lambda _: web.Response(status=404), "http-status", "/v1"),
        (lambda _: web.Response(status=503, headers={"Retry-After": "nan"}), "http-status", "503"),
        (lambda _: web.Response(status=503, headers={"Retry-After": "soon"}), "http-status", "503"),
        (lambda _: web.Response(status=503, headers={"Retry-After": "86400"}), "http-status", "503"),
        (lambda _: web.Response(status=307, headers={"Location": "/elsewhere"}), "http-status", "redirects"),
        (lambda _: web.Response(text="<html>lamp</html>"), "bad-response", "not JSON"),
        (lambda _: web.json_response({"choices": []}), "bad-response", "no choices"),
        (lambda _: web.json_response({"choices": "lamp"}), "bad-response", "wrong shape"),
        (lambda _: web.json_response({"error": "lamp broke"}), "crashed", "lamp broke"),
        (lambda _: web.Response(body=b" " * 10_000_001), "too-large", "limit of 10 MB"),
    ],
)
def test_a_broken_server_passes_nothing_and_is_not_asked_twice(cli, model, response, rule, said):
    server = model(response)
    ran = run_suite(cli, "- {utterance: go, reply: {contains: lamp}}", "--target", server.target)
    layer = "harness" if rule == "too-large" else "transport"  # The limit is ours.
    assert (ran.code, ran.verdict, len(server.requests)) == (3, f"error {layer} {rule}", 1)
    assert said in ran.text


@pytest.mark.parametrize(("when", "wait"), [("100", 100), ("Thu, 01 Jan 2026 00:00:00 GMT", 0)])
def test_retry_after_is_honoured_outside_the_time_limit_and_the_latency(
    cli, model, monkeypatch, fast_forward, when, wait
):
    real_sleep, woke = asyncio.sleep, []

    async def sleep(seconds):
        if seconds != wait:
            await real_sleep(seconds)
            return
        fast_forward(seconds)
        await real_sleep(0.3)  # Real time, which would show in the latency.
        woke.append(time.perf_counter())

    monkeypatch.setattr(asyncio, "sleep", sleep)
    server = model(web.Response(status=429, headers={"Retry-After": when}), "Hi.")
    ran = run_suite(cli, NO_CALL, "--target", server.target, "--timeout", "90")
    since_waking = time.perf_counter() - woke[0]
    assert (ran.verdict, len(server.requests)) == ("pass", 2)
    assert read_results("out.json").results[0].seconds < since_waking


def test_retries_come_to_an_end(cli, model):
    server = model(lambda _: web.Response(status=503, headers={"Retry-After": "0"}))
    assert (run_suite(cli, NO_CALL, "--target", server.target).code, len(server.requests)) == (3, 6)


def test_a_turn_that_hangs_times_out(cli, model):
    ran = run_suite(cli, NO_CALL, "--target", model(lambda _: asyncio.sleep(60)).target, "--timeout", "0.1")
    assert ran.verdict == "error transport timeout"


def test_a_dropped_connection_is_not_retried(cli, serve):
    seen = []

    async def drop(request):
        seen.append(await request.read())
        if len(seen) == 2:  # On the kept-alive connection, where clients like to retry.
            request.transport.close()
        return web.json_response(completion("Hi."))

    app = web.Application()
    app.router.add_post("/chat/completions", drop)
    ran = run_suite(cli, "- {utterance: [a, b], tool: null}", "--target", f"openai:{serve(app)}", "-j", "1")
    assert (ran.outcomes, len(seen)) == (["pass", "error"], 2)


def test_an_unreachable_target_is_said_once(cli, dead_port):
    suite = json.dumps([{"utterance": f"say {n}", "tool": None} for n in range(40)])
    ran = run_suite(cli, suite, "--target", f"openai:http://127.0.0.1:{dead_port}/v1")
    listing, verdict = ran.text.split("An outage hit 40 cases")
    assert (ran.code, ran.outcomes) == (3, ["error"] * 40)
    assert (listing.count("cannot reach"), verdict.count("cannot reach")) == (1, 1)
    assert "connection refused" in ran.text


@pytest.mark.parametrize("status", [401, 200])
def test_a_key_that_the_server_quotes_reaches_no_output(cli, model, status):
    quoted = json.dumps(completion(f"bad key {KEY}")).replace("/", "\\/")
    server = model(lambda _: web.Response(status=status, text=quoted))
    Path(".env").write_text(f"\ufeffOPENAI_API_KEY={KEY}\r\n")
    ran = run_suite(cli, LAMP, "--target", server.target, "--junit", "out.xml")
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"
    written = [path for path in Path().rglob("*") if path.is_file() and path.name != ".env"]
    assert "bad key ***" in ran.text
    assert "0123456789" not in ran.text + "".join(path.read_text() for path in written)


def test_a_password_in_the_address_reaches_no_output(cli, model):
    server = model("Hi.")
    ran = run_suite(cli, LAMP, "--target", server.target.replace("//", "//me:hunter2x@"))
    assert server.headers[0]["Authorization"].startswith("Basic ")
    assert "hunter2x" not in ran.text + Path("out.json").read_text()


def test_hidden_calls_are_skipped_and_never_green(cli, model):
    server = model("Refunded.")
    Path("callsheet.toml").write_text(
        f'[targets.agent]\nkind = "openai"\nurl = "{server.url}"\ncalls = "hidden"'
    )
    suite = """
        - {utterance: a, never: [refund]}
        - {utterance: b, tool: null}
        - {utterance: c, reply: {contains: refunded}}
    """
    ran = run_suite(cli, suite, "--target", "agent")
    assert (ran.code, ran.outcomes) == (3, ["skip", "skip", "pass"])
    assert "calls are hidden" in ran.text
    assert run_suite(cli, suite, "--target", "agent", "--allow-skips").code == 0


def test_never_for_a_tool_that_was_not_offered_is_skipped(cli, model):
    ran = run_suite(cli, "- {utterance: a, never: [refund]}", "--target", model("Hi.").target)
    assert (ran.code, ran.outcomes) == (5, ["skip"])


def test_models_are_shown_side_by_side(cli, model):
    server = model(lambda body: call("lamp", room="den") if body["model"] == "big" else "No.")
    ran = run_suite(
        cli, LAMP, "--target", server.target, "--model", "big", "--model", "small", "--min-pass-rate", "50"
    )
    sides = [(side["success_rate"], side["input_tokens"]) for side in ran.results["summary"]["sides"]]
    assert (ran.code, sides) == (1, [(100, 10), (0, 10)])
    assert all(
        word in ran.text for word in ("Side by side", "median", "95th percentile", "tokens", "(small)")
    )


def test_a_stream_never_shares_its_connection(cli, serve):
    connections = set()

    async def stream(request):
        connections.add(request.transport)
        return sse({"content": "Hi."})

    app = web.Application()
    app.router.add_post("/chat/completions", stream)
    suite = "- {utterance: [a, b, c], tool: null}"
    ran = run_suite(cli, suite, "--target", f"openai:{serve(app)}", "-j", "1", "--stream")
    assert (ran.code, len(connections)) == (0, 3)


@pytest.mark.parametrize(
    ("deltas", "has_output"),
    [
        ([{"role": "assistant", "content": ""}, {"content": "It"}, {"content": " is"}], True),
        ([{"reasoning_content": "Hm"}], True),
        ([piece("{}", "lamp")], True),
        ([{"role": "assistant", "content": ""}], False),
    ],
)
async def test_first_output_is_signalled_once_while_the_stream_is_open(model, tmp_path, deltas, has_output):
    signalled = threading.Event()

    async def body():
        yield sse(*deltas, done=False).body
        if has_output:
            await asyncio.to_thread(signalled.wait)
        yield sse().body

    server = model(lambda _: web.Response(body=body(), content_type="text/event-stream"))
    target = openai.create(openai.Settings(kind="openai", url=server.url, stream=True), Config(tmp_path))
    setup, events = ConversationSetup(conversation_id="c", clock=Clock(datetime.now(UTC), "UTC")), []
    async with target.open(), target.converse(setup) as conversation:
        try:
            async for event in conversation.send(Utterance("go")):
                signalled.set()
                events.append(event)
        finally:
            signalled.set()
    assert [n for n, event in enumerate(events) if event == FirstOutput()] == ([0] if has_output else [])
    assert isinstance(events[-1], Stop)


@pytest.mark.parametrize("answer", ["Hi.", lambda _: sse({"content": "Hi."})], ids=["plain", "streamed"])
def test_only_a_stream_has_a_time_to_first_output(cli, model, answer):
    assert run_suite(cli, NO_CALL, "--target", model(answer).target, "--stream").verdict == "pass"
    assert ('"first_output"' in Path("out.json").read_text()) == callable(answer)


@pytest.mark.parametrize(
    ("frame", "verdict"),
    [
        ({"type": "error", "message": "no GPU"}, "error transport crashed"),
        ({"detail": "no GPU"}, "error transport crashed"),
        ({"type": "status", "message": "Searching", "detail": "the web"}, "pass"),
    ],
)
def test_an_error_in_a_web_frameworks_shape_ends_a_stream_as_an_error(cli, model, frame, verdict):
    server = model(lambda _: sse({"content": "Hello."}, {"choices": None, **frame}))
    ran = run_suite(cli, NO_CALL, "--target", server.target, "--stream")
    assert (ran.verdict, "no GPU" in ran.text) == (verdict, verdict != "pass")


@pytest.mark.parametrize(("word", "verdict"), [("shipped", "fail reply wrong-reply"), ("lost", "pass")])
def test_a_tools_result_in_an_agents_stream_is_not_its_reply(cli, model, word, verdict):
    server = model(lambda _: sse({"role": "tool", "content": "shipped "}, {"content": "It is lost."}))
    suite = f"- {{utterance: hi, reply: {{contains: {word}}}}}"
    ran = run_suite(cli, suite, "--target", server.target, "--stream", "--calls", "hidden")
    assert ran.verdict == verdict
