import pytest
from aiohttp import web

from tests.scripted import call, run_suite, tools_yaml

DONE = {"commands": [], "stop_reason": "complete", "assistant_message": "Done."}
CRASH = {"success": False, "errors": {"type": "processing_error", "message": "boom"}}
NO_CALL = "- {utterance: go, tool: null}"


def calling(name, **args):
    return {"stop_reason": "tool_calls", "tool_calls": [{"id": "c1", **call(name, **args)}]}


@pytest.fixture
def center(serve):
    def start(*replies, started="success"):
        queue, seen = list(replies), []

        async def handle(request):
            route = request.match_info["route"]
            seen.append(
                (
                    route,
                    await request.json() if request.can_read_body else dict(request.query),
                    request.headers,
                )
            )
            if route == "generate/date-context":
                return web.json_response({"current": {"datetime": "2030-06-02T01:00:00Z"}})
            reply = {"status": started} if route == "conversation/start" else queue.pop(0)
            return reply if isinstance(reply, web.Response) else web.json_response(reply)

        app = web.Application()
        app.router.add_route("*", "/api/v0/{route:.*}", handle)
        return f"jarvis:{serve(app)}", seen

    return start


def test_a_question_is_answered_and_dates_follow_the_servers_clock(cli, center, monkeypatch):
    monkeypatch.setenv("JARVIS_NODE_ID", "node")
    monkeypatch.setenv("JARVIS_NODE_KEY", "node-key")
    question = {
        "question": "Say which team.",
        "parameter_name": "team",
        "options": ["A", "B"],
        "tool_call_id": None,
    }
    asking = {"stop_reason": "validation_required", "validation_request": question, "reasoning": "two teams"}
    target, seen = center(asking, calling("score", day="2030-05-31"), DONE)
    suite = tools_yaml("score") + (
        "timezone: America/New_York\ncontext: {room: den}\nsystem: Be brief.\n"
        "cases:\n  - turns:\n"
        "      - {utterance: score, asks: true}\n"
        "      - {utterance: the A, tool: score, args: {day: {date: yesterday}}, result: {won: true}}\n"
    )
    ran = run_suite(cli, suite, "--target", target)
    assert (ran.verdict, ran.warnings) == ("pass", ["system-ignored"])
    dates, start, command, answer, results = (body for _, body, _ in seen)
    assert dates == {"timezone": "America/New_York"}
    assert start["node_context"] == {"timezone": "America/New_York", "room": "den"}
    assert start["client_tools"][0]["function"]["name"] == "score"
    assert command == {"conversation_id": start["conversation_id"], "voice_command": "score"}
    assert answer["tool_results"][0]["tool_call_id"] == "validation-response"
    assert answer["tool_results"][0]["output"]["answer"] == "the A"
    assert results["tool_results"] == [{"tool_call_id": "c1", "output": {"won": True}}]
    assert {headers["X-API-Key"] for _, _, headers in seen} == {"node:node-key"}
    assert "date_context" in ran.results["summary"]["stages"]


@pytest.mark.parametrize(
    ("reply", "rule"),
    [
        ({"commands": [CRASH], "stop_reason": "complete", "assistant_message": None}, "crashed"),
        ({"commands": [], "stop_reason": "error"}, "crashed"),
        ({"stop_reason": None, "assistant_message": "Hi."}, "bad-response"),
        ({"stop_reason": "tool_calls", "tool_calls": []}, "bad-response"),
        (web.json_response({"detail": "not initialized"}, status=422), "http-status"),
        (web.json_response({"details": ["header -> X-API-Key: required"]}, status=400), "http-status"),
        (web.json_response({"detail": "bad key"}, status=401), "refused"),
    ],
)
def test_a_crash_is_an_error_however_it_is_dressed(cli, center, reply, rule):
    ran = run_suite(cli, NO_CALL, "--target", center(reply)[0])
    assert (ran.code, ran.verdict) == (3, f"error transport {rule}")


def test_a_conversation_that_does_not_start_is_an_error(cli, center):
    assert run_suite(cli, NO_CALL, "--target", center(DONE, started="error")[0]).code == 3


def test_a_list_sent_as_text_is_read_as_the_node_would(cli, center):
    suite = """
        tools:
          - type: function
            function: {name: add, parameters: {properties: {items: {type: array}, to: {type: array}}}}
        cases: [{utterance: go, tool: add, args: {items: [milk, eggs], to: "[x"}}]
    """
    target, _ = center(calling("add", items='["milk", "eggs"]', to="[x"))
    assert run_suite(cli, suite, "--target", target).verdict == "pass"


def test_a_pinned_clock_is_refused_before_any_request(cli, center):
    target, seen = center()
    ran = run_suite(cli, "now: 2026-01-01T09:00\ncases: [{utterance: go, tool: null}]", "--target", target)
    assert (ran.code, seen) == (2, [])


def test_history_is_skipped(cli, center):
    suite = "- {utterance: go, history: [{role: user, content: hi}], tool: null}"
    assert run_suite(cli, suite, "--target", center()[0]).outcomes == ["skip"]


def test_a_node_id_without_its_key_is_refused(cli, center, monkeypatch):
    monkeypatch.setenv("JARVIS_NODE_ID", "node")
    ran = run_suite(cli, NO_CALL, "--target", center()[0])
    assert (ran.code, "JARVIS_NODE_KEY" in ran.text) == (2, True)
