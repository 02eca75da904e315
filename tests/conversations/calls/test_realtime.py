"""The `realtime` target, which is also where the tool calls of a live call are answered."""

import json
from pathlib import Path

import pytest

from tests.conversations.calls.realtime_server import Response, Server
from tests.conversations.calls.test_turn_taking import ASK, FORECAST, SUNNY, turns_of_the_call
from tests.scripted import run_suite, tools_yaml

WEATHER = ("get_weather", {"city": "Boston"})
CHECKING = "Let me look that up for you, it will only take a moment or two of your time."
GOODBYE = "Goodbye, and thank you for calling."
SET = Response("Your timer is set for five minutes.")
TOOL_TURN = ASK + ", tool: get_weather, args: {city: Boston}"
CUT_IN = (
    "{utterance: please set a timer for five minutes, interrupt: 1, tool: null, reply: {contains: timer}}"
)
TOOLS = tools_yaml("get_weather", "end_call")
EXECUTED = TOOLS + "execute: python:weather_tools\n"


@pytest.fixture
def dial(cli, on_our_clock):
    """Runs one case against a server that gives `responses`, and checks that a replay agrees."""

    def run(turns, *responses, top=TOOLS, case="", settings="", **behaviour):
        run.server = server = Server(list(responses), **behaviour)
        url = f"{on_our_clock(server.application())}/v1/realtime"
        Path("callsheet.toml").write_text(f'[targets.voice]\nkind = "realtime"\nurl = "{url}"\n{settings}')
        suite = f"{top}\ncases: [{{id: call, {case} turns: [{turns}]}}]"
        live = run_suite(cli, suite, "--target", "voice")
        assert live.results, live.text
        assert server.faults == []
        again = run_suite(cli, suite, "--replay", "out.json", output="again.json")
        assert again.verdict == live.verdict, again.text
        return live

    return run


@pytest.fixture
def weather_tools(module):
    source = """
        from pathlib import Path

        def get_weather(city):
            Path("ran").write_text(city)
            if city != "Boston":
                raise ValueError("no such city")
            return {"sky": "sunny"}

        def end_call():
            return "ok"
    """
    module("weather_tools", source)


def outputs(server):
    return [json.loads(each["output"]) for each in server.items if each["type"] == "function_call_output"]


def test_the_session_gets_the_suite_and_the_settings_and_a_call_gets_its_scripted_result(dial, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789abcdef")
    earlier_call = "{id: c1, type: function, function: {name: get_weather, arguments: '{}'}}"
    history = f"""history: [{{user: hi}}, {{role: assistant, tool_calls: [{earlier_call}]}},
        {{role: tool, tool_call_id: c1, content: '"rain"'}}, {{assistant: It rains.}}],"""
    ran = dial(
        TOOL_TURN + ", result: {sky: sunny}, reply: {contains: sunny}}",
        Response(calls=[WEATHER]),
        Response(SUNNY),
        top=TOOLS + "system: Be brief.",
        case=history,
        settings='model = "big"\nheaders = {X-Team = "a"}\noptions.audio.output.voice = "marin"',
        heard="what is the weather in Boston",
    )
    assert ran.verdict == "pass", ran.text
    request, session = dial.server.request, dial.server.received[0]["session"]
    assert (request.query["model"], request.headers["X-Team"]) == ("big", "a")
    assert request.headers["Authorization"] == "Bearer sk-0123456789abcdef"
    assert (session["instructions"], session["tools"][0]["name"]) == ("Be brief.", "get_weather")
    assert session["audio"]["output"] == {"format": {"type": "audio/pcm", "rate": 24_000}, "voice": "marin"}
    kinds = ["user", "function_call", "function_call_output", "assistant", "function_call_output"]
    assert [each.get("role", each["type"]) for each in dial.server.items] == kinds
    assert outputs(dial.server) == ["rain", {"sky": "sunny"}]
    assert not dial.server.sent("conversation.item.truncate")
    (turn,) = turns_of_the_call()
    assert (turn.reply, turn.hearing.heard) == (SUNNY, "what is the weather in Boston")
    assert sum(getattr(each, "input_tokens", 0) for each in turn.events) == 200


@pytest.mark.usefixtures("weather_tools")
@pytest.mark.parametrize(
    ("city", "verdict", "output"),
    [("Boston", "pass", "sunny"), ("Atlantis", "fail execution", "no such city")],
)
def test_a_tool_is_run_and_its_result_or_error_goes_back(dial, city, verdict, output):
    asks = Response(calls=[("get_weather", {"city": city})])
    assert dial(ASK + ", tool: get_weather}", asks, Response(SUNNY), top=EXECUTED).verdict.startswith(verdict)
    assert output in str(outputs(dial.server))


@pytest.mark.usefixtures("weather_tools")
def test_a_forbidden_call_is_never_run(dial):
    ran = dial(ASK + ", never: [get_weather]}", Response(CHECKING, [WEATHER]), top=EXECUTED)
    assert ran.verdict == "fail routing forbidden-call"
    assert {each["layer"] for each in ran.findings} == {"routing"}
    assert turns_of_the_call()[0].reply_heard.word_errors < 3  # The words beside it were heard out.
    assert (Path("ran").exists(), dial.server.items) == (False, [])


def test_a_case_that_ends_at_the_first_response_needs_no_sound(dial):
    ran = dial(TOOL_TURN + "}", Response(calls=[WEATHER]), case="until: first_response,")
    assert (ran.verdict, dial.server.items) == ("pass", [])


@pytest.mark.parametrize(
    ("keys", "after", "verdict"),
    [
        ("hangs_up: true", [Response()], "pass"),
        ("hangs_up: true", [], "pass"),
        ("hangs_up: false", [Response()], "fail turn-taking hung-up"),
    ],
)
def test_end_call_hangs_up_after_the_words_beside_it(dial, keys, after, verdict):
    turn = f"{{utterance: that is all for today, tool: end_call, reply: {{contains: goodbye}}, {keys}}}"
    assert dial(turn, Response(GOODBYE, [("end_call", {})]), *after).verdict == verdict


def test_words_beside_another_call_are_not_the_reply(dial):
    ran = dial(TOOL_TURN + ", reply: {contains: look}}", Response(CHECKING, [WEATHER]), Response())
    assert ran.verdict.startswith("fail reply")


@pytest.mark.parametrize(("keys", "requests"), [("reply: {contains: sunny}", 1), ("silent: true", 0)])
def test_a_first_wait_asks_for_the_greeting_unless_it_expects_silence(dial, keys, requests):
    assert dial(f"{{wait: 3, {keys}}}", Response(SUNNY)).verdict == "pass"
    assert len(dial.server.sent("response.create")) == requests


def test_a_call_made_before_the_caller_speaks_is_answered_and_satisfies_nothing(dial):
    ran = dial(TOOL_TURN + "}", Response(calls=[WEATHER]), Response(GOODBYE), Response(SUNNY), greets=True)
    assert (ran.verdict.split()[:2], outputs(dial.server)) == (["fail", "routing"], [{"success": True}])


@pytest.mark.parametrize("speed", [10, 1.2], ids=["sent whole", "still being made"])
def test_barge_in_truncates_the_reply_where_it_was_cut(dial, speed):
    ran = dial(f"{TOOL_TURN}}}, {CUT_IN}", Response(calls=[WEATHER]), Response(FORECAST, speed=speed), SET)
    assert ran.verdict == "pass", ran.text
    asked, cut_in = turns_of_the_call()
    played = cut_in.live.clears[0] - asked.live.answer[0].start
    (truncation,) = dial.server.sent("conversation.item.truncate")
    assert truncation["audio_end_ms"] == pytest.approx(played * 1000, abs=60)
    assert cut_in.live.time_to_stop == pytest.approx(0.3, abs=0.1)
    assert (asked.reply, cut_in.reply) == (FORECAST, SET.text)
    assert [sum(getattr(each, "output_tokens", 0) for each in turn.events) for turn in (asked, cut_in)] == [
        14,
        7,
    ]


def test_a_call_that_comes_as_the_caller_cuts_in_belongs_to_the_turn_that_asked_for_it(dial):
    turns = f"{TOOL_TURN}, result: {{sky: sunny}}}}, {CUT_IN}"
    dial(turns, Response(CHECKING, [WEATHER], speed=100, pause=1.2), Response(FORECAST, delay=5), SET)
    assert [call.name for call in turns_of_the_call()[0].calls] == ["get_weather"]
    assert outputs(dial.server) == [{"sky": "sunny"}]


def test_the_words_beside_a_call_may_be_interrupted(dial):
    ran = dial(f"{TOOL_TURN}}}, {CUT_IN}", Response(CHECKING, [WEATHER]), Response(FORECAST, delay=5), SET)
    assert ran.verdict == "pass"


def test_a_call_that_is_cut_off_halfway_was_never_made(dial):
    ran = dial(f"{ASK}, tool: null}}, {CUT_IN}", Response(CHECKING, [WEATHER], pause=5), SET)
    assert (ran.verdict, dial.server.items) == ("pass", []), ran.text


def test_a_server_that_talks_on_after_a_barge_in_fails(dial):
    ran = dial(f"{ASK}}}, {CUT_IN}", Response(FORECAST, speed=1), SET, cancels=False)
    assert ran.verdict.startswith("fail turn-taking")


def test_with_interruptions_off_nothing_is_cleared(dial):
    turns = ASK + ", reply: {contains: weekend}}, {utterance: okay, interrupt: 1, keeps_talking: true}"
    settings = "options.audio.input.turn_detection.interrupt_response = false"
    assert dial(turns, Response(FORECAST, speed=1.2), settings=settings).verdict == "pass"


def test_a_refused_truncation_is_told_and_spoils_nothing(dial):
    ran = dial(f"{ASK}}}, {CUT_IN}", Response(FORECAST), SET, refuses=["conversation.item.truncate"])
    assert (ran.verdict, "would not shorten" in ran.text) == ("pass", True)


@pytest.mark.parametrize(("budget", "verdict"), [(214, "pass"), (213, "fail latency over-token-budget")])
def test_a_token_budget_holds_on_a_call(dial, budget, verdict):
    ran = dial(f"{TOOL_TURN}}}", Response(calls=[WEATHER]), Response(SUNNY), case=f"token_budget: {budget},")
    assert ran.verdict == verdict, ran.text


def raw(kind, **fields):
    return Response(raw=json.dumps({"type": kind, **fields}))


@pytest.mark.parametrize(
    ("response", "rule", "words"),
    [
        (raw("error", error={"type": "server_error", "message": "Overloaded."}), "crashed", "Overloaded."),
        (Response(status={"type": "failed", "error": {"code": "insufficient_quota"}}), "crashed", "quota"),
        (
            Response(SUNNY, status={"type": "incomplete", "reason": "max_output_tokens"}),
            "cut-response",
            "raise",
        ),
        (Response(close=True), "cut-stream", "closed the session"),
        (Response(raw="<html>"), "bad-response", "not JSON"),
        (Response(raw=b"\x01"), "bad-response", "binary"),
        (raw("response.done", response=[]), "bad-response", "wrong shape"),
        (raw("response.output_audio.delta", delta="é!"), "bad-response", "not base64"),
        (raw("response.audio.delta", delta=""), "bad-response", "beta"),
    ],
    ids=range(9),
)
def test_a_server_that_goes_wrong_gives_a_plain_error(dial, response, rule, words):
    ran = dial(ASK + ", reply: {contains: sunny}}", response, settings="greeting_wait = 0")
    assert (ran.verdict, words in ran.text) == (f"error transport {rule}", True), ran.text


def test_a_refused_session_is_not_tested(dial):
    ran = dial(ASK + ", tool: null}", Response(SUNNY), refuses=["session.update"])
    assert (ran.verdict, "refused the session: Not so." in ran.text) == ("error transport bad-response", True)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ('url = "http://127.0.0.1:{port}/v1"', "not a WebSocket address"),
        ('url = "ws://127.0.0.1:{port}"\noptions.audio.input.format.type = "audio/pcmu"', "only audio/pcm"),
    ],
)
def test_settings_that_cannot_work_are_refused(cli, dead_port, settings, words):
    Path("callsheet.toml").write_text(
        f'[targets.voice]\nkind = "realtime"\n{settings.format(port=dead_port)}'
    )
    ran = run_suite(cli, f"- {ASK}, tool: null}}", "--target", "voice")
    assert (ran.code, words in ran.text) == (2, True), ran.text
