import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from aiohttp import web

from callsheet_sample.command_center import CommandCenter, NotStartedError
from callsheet_sample.date_context import date_context
from callsheet_sample.grammar import grammar_brain
from callsheet_sample.jarvis_routes import add_jarvis_routes
from callsheet_sample.toolbox import SCHEMAS
from tests.sample.talking import NOW, sample, serving

START, COMMAND, CONTINUE = "/conversation/start", "/voice/command", "/voice/command/continue"


@pytest.fixture(autouse=True)
def no_credentials(monkeypatch):
    monkeypatch.delenv("JARVIS_NODE_ID", raising=False)


@pytest.fixture
async def client():
    async with sample() as client:
        yield client


async def post(client, path, status=200, **body):
    response = await client.post("/api/v0" + path, json={"conversation_id": "c", **body})
    assert response.status == status
    return await response.json()


def results(call_id, output):
    return [{"tool_call_id": call_id, "output": output}]


async def test_a_question_a_call_and_a_reply(client):
    zone = "Pacific/Kiritimati"
    started = await post(client, START, client_tools=SCHEMAS, node_context={"timezone": zone}, extra=1)
    assert started == {"status": "success", "conversation_id": "c"}
    before = datetime.now(ZoneInfo(zone)).date().isoformat()

    asked = await post(client, COMMAND, voice_command="how did the Panthers do")
    question = asked["validation_request"]
    assert asked["stop_reason"] == "validation_required"
    assert question["options"] == ["Carolina Panthers", "Florida Panthers"]

    called = await post(
        client, CONTINUE, tool_results=results(question["tool_call_id"], {"answer": "Florida"})
    )
    (call,) = called["tool_calls"]
    arguments = json.loads(call["function"]["arguments"])
    assert (called["stop_reason"], arguments["team"]) == ("tool_calls", "Florida Panthers")
    assert arguments["day"] in (before, datetime.now(ZoneInfo(zone)).date().isoformat())

    output = {"success": True, "context": {"score": "9-8"}, "error": None}
    done = await post(client, CONTINUE, tool_results=results(call["id"], output))
    assert (done["stop_reason"], done["commands"]) == ("complete", [])
    assert "9-8" in done["assistant_message"]


async def test_without_client_tools_each_conversation_has_its_own_home(client):
    for name in ("c", "other"):
        await post(client, START, conversation_id=name)
    await post(client, COMMAND, voice_command="buy jam")
    mine = await post(client, COMMAND, voice_command="read my list")
    theirs = await post(client, COMMAND, voice_command="read my list", conversation_id="other")
    assert ("jam" in mine["assistant_message"], "jam" in theirs["assistant_message"]) == (True, False)


async def test_results_for_other_calls_are_an_error_and_a_new_command_still_works(client):
    await post(client, START, client_tools=SCHEMAS)
    await post(client, COMMAND, voice_command="5 minute timer")
    reply = await post(client, CONTINUE, tool_results=results("nope", {}))
    assert (reply["stop_reason"], reply["commands"][0]["errors"]["type"]) == (None, "processing_error")
    assert (await post(client, COMMAND, voice_command="hello"))["stop_reason"] == "complete"


@pytest.mark.parametrize(("path", "status"), [(COMMAND, 422), (CONTINUE, 422), (COMMAND + "/stream", 400)])
async def test_an_unstarted_conversation(client, path, status):
    assert (
        "not initialized" in (await post(client, path, status, voice_command="hi", tool_results=[]))["detail"]
    )


@pytest.mark.parametrize(
    ("path", "body", "place"),
    [
        (COMMAND, {}, "body -> voice_command: "),
        (COMMAND, {"voice_command": 5}, "body -> voice_command: "),
        (START, {"client_tools": [{}]}, "body -> client_tools: "),
        (START, {"node_context": {"timezone": "Mars/Base"}}, "body -> node_context -> timezone: "),
    ],
)
async def test_a_malformed_request(client, path, body, place):
    answer = await post(client, path, 400, **body)
    assert answer["error"] == "validation_error"
    assert answer["details"][0].startswith(place)


async def test_the_small_routes(client):
    assert await post(client, "/conversation/end") == {"status": "ok", "conversation_id": "c"}
    assert (await post(client, "/voice/acknowledge", voice_command="hi"))["text"]
    assert (await (await client.get("/health")).json())["service"] == "jarvis-command-center"
    assert (await (await client.get("/api/v0/health")).json())["status"] == "healthy"
    assert await (await client.get("/api/v0/ping")).json() == {"message": "pong"}
    dates = "/api/v0/generate/date-context?timezone="
    assert (await (await client.get(dates + "Asia/Tokyo")).json())["timezone"][
        "user_timezone"
    ] == "Asia/Tokyo"
    assert (await client.get(dates + "Mars/Base")).status == 500


async def test_node_credentials(monkeypatch):
    monkeypatch.setenv("JARVIS_NODE_ID", "kitchen")
    monkeypatch.setenv("JARVIS_NODE_KEY", "s3:cret")
    async with sample() as client:
        for key, status in [("kitchen:s3:cret", 200), ("kitchen:é", 401), (None, 400)]:
            headers = {"X-API-Key": key} if key else {}
            response = await client.post("/api/v0" + START, json={"conversation_id": "c"}, headers=headers)
            assert response.status == status
        assert (await client.get("/health")).status == 200


async def test_a_crash_hides_behind_a_200():
    async with sample("--fault", "crashes") as client:
        await post(client, START)
        reply = await post(client, COMMAND, voice_command="hello")
        await post(client, COMMAND + "/stream", 500, voice_command="hello")
    assert (reply["stop_reason"], reply["assistant_message"]) == ("complete", None)
    assert reply["commands"][0]["errors"]["type"] == "processing_error"


async def test_streaming_routes_without_speech_fall_back(client):
    await post(client, START)
    assert (await post(client, COMMAND + "/stream", 202, voice_command="hello"))["assistant_message"]
    assert await post(client, CONTINUE + "/stream", 202, tool_results=[]) == {
        "fallback": "use_blocking_continue"
    }


async def test_streaming_routes_speak_replies_and_leave_further_calls_to_the_blocking_route():
    async def speak(request, text):
        return web.json_response({"spoken": text})

    app = web.Application()
    add_jarvis_routes(app, grammar_brain, speak=speak)
    async with serving(app) as client:
        await post(client, START, client_tools=SCHEMAS)
        assert "Hello" in (await post(client, COMMAND + "/stream", voice_command="hello"))["spoken"]
        first = await post(client, COMMAND + "/stream", 202, voice_command="6 times 7 then double that")
        answer = results(first["tool_calls"][0]["id"], {"result": 42})
        await post(client, CONTINUE + "/stream", 202, tool_results=answer)
        second = await post(client, CONTINUE, tool_results=answer)
        answer = results(second["tool_calls"][0]["id"], {"result": 84})
        assert "84" in (await post(client, CONTINUE + "/stream", tool_results=answer))["spoken"]


async def test_a_conversation_expires_after_ten_minutes():
    times = iter([0, 599, 600])
    center = CommandCenter(grammar_brain, clock=lambda: next(times))
    center.start("c", [], None)
    assert (await center.command("c", "hello"))["stop_reason"] == "complete"
    with pytest.raises(NotStartedError):
        await center.command("c", "hello")


def test_the_calendar_follows_the_zone_and_its_clock_change():
    context = date_context(NOW)
    assert context["current"]["date_iso"] == "2026-03-11"
    assert context["current"]["datetime"] == "2026-03-12T02:30:00Z"
    assert context["weeks"]["this_week"][0] == {
        "date": "2026-03-08",
        "utc_start_of_day": "2026-03-08T05:00:00Z",
        "day": "Sunday",
    }
    assert context["weekdays"]["next_monday"] == {
        "date": "2026-03-16",
        "utc_start_of_day": "2026-03-16T04:00:00Z",
    }
    assert [day["date"] for day in context["months"]["last_month"]] == ["2026-02-01", "2026-02-28"]
    assert [day["date"] for day in context["years"]["next_year"]] == ["2027-01-01", "2027-12-31"]
    assert context["time_expressions"]["at 3:30pm"] == "2026-03-11T19:30:00Z"


@pytest.mark.parametrize("day", [11, 14, 15])
def test_this_weekend_is_the_coming_one_or_holds_today(day):
    weekend = date_context(NOW.replace(day=day))["weekend"]["this_weekend"]
    assert [entry["date"] for entry in weekend] == ["2026-03-14", "2026-03-15"]
