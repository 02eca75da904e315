"""A server that knows Assist's own commands and `GET /api/states`, and nothing else."""

import pytest
from aiohttp import web

from tests.conversations.voice.sounds import ScriptedSpeech
from tests.scripted import run_suite

TURN_ON = "- {utterance: turn on the lamp, tool: HassTurnOn, args: {name: Lamp}%s}"
MATCH = {"match": True, "intent": {"name": "HassTurnOn"}, "details": {"name": {"value": "Lamp"}}}


class LightServer:
    def __init__(self, serve, *, lists_states=True):
        self.lamp, self.log = "off", []
        app = web.Application()
        app.router.add_get("/api/websocket", self._talk)
        if lists_states:
            app.router.add_get("/api/states", self._states)
        self.flags = ["--target", f"home-assistant:{serve(app)}"]

    async def _states(self, request):
        assert request.headers["Authorization"] == "Bearer a-light-token"
        lamp = {"entity_id": "light.lamp", "state": self.lamp, "attributes": {"friendly_name": "Lamp"}}
        return web.json_response([lamp])

    async def _talk(self, request):
        socket = web.WebSocketResponse()
        if not socket.can_prepare(request):
            raise web.HTTPBadRequest
        await socket.prepare(request)
        await socket.send_json({"type": "auth_required"})
        await socket.receive()
        await socket.send_json({"type": "auth_ok"})
        async for frame in socket:
            for answer in self._answers(command := frame.json()):
                await socket.send_json({"id": command["id"], "type": "result"} | answer)
        return socket

    def _answers(self, command):
        match command["type"]:
            case "conversation/agent/homeassistant/debug":
                yield {"result": {"results": [MATCH | {"targets": {"light.lamp": {}}}]}}
            case "conversation/process":
                call = {"id": "1", "tool_name": "HassTurnOn", "tool_args": {"name": "Lamp"}}
                self.lamp = "on"
                self.log = [{"role": "user", "content": command["text"]}]
                self.log += [
                    {"role": "assistant", "tool_calls": [call]},
                    {"role": "assistant", "content": "On."},
                ]
                response = {"response_type": "action_done", "speech": {"plain": {"speech": "On."}}}
                yield {"result": {"conversation_id": "one", "response": response}}
            case "conversation/chat_log/subscribe":
                yield {}
                yield {
                    "type": "event",
                    "event": {"event_type": "initial_state", "data": {"content": self.log}},
                }
            case "subscribe_events":
                yield {}
            case _:
                yield {"success": False, "error": {"code": "unknown_command", "message": "Unknown command."}}


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("HASS_TOKEN", "a-light-token")


@pytest.mark.parametrize("flags", [[], ["--act"]])
@pytest.mark.parametrize("lists_states", [True, False])
def test_intents_need_only_the_commands_of_assist(cli, serve, flags, lists_states):
    server = LightServer(serve, lists_states=lists_states)
    assert run_suite(cli, TURN_ON % "", *server.flags, *flags).verdict == "pass"


@pytest.mark.parametrize(("state", "outcome"), [("{Lamp: 'on'}", "pass"), ("unchanged", "fail")])
def test_states_are_read_over_rest(cli, serve, state, outcome):
    ran = run_suite(cli, TURN_ON % f", state: {state}", *LightServer(serve).flags, "--act")
    assert ran.outcomes == [outcome]


def test_given_names_the_command_that_the_server_lacks(cli, serve):
    ran = run_suite(cli, TURN_ON % ", given: {Lamp: 'on'}", *LightServer(serve).flags, "--act")
    assert (ran.outcomes, "refused call_service" in ran.text) == (["error"], True)


def test_unchanged_does_not_pass_with_no_device_to_watch(cli, serve):
    server = LightServer(serve, lists_states=False)
    ran = run_suite(cli, TURN_ON % ", state: unchanged", *server.flags, "--act")
    assert (ran.outcomes, server.lamp) == (["error"], "off")


def test_a_spoken_case_that_fails_is_not_acted_on_twice(cli, serve):
    server, speech = LightServer(serve), ScriptedSpeech(serve)
    speech.heard = "turn on the ramp"
    ran = run_suite(
        cli,
        "- {utterance: turn off the lamp, tool: HassTurnOff}",
        *server.flags,
        "--act",
        "--full",
        *speech.flags,
    )
    assert (ran.verdict, server.log[0]["content"]) == ("fail routing wrong-tool", "turn on the ramp")
    assert "not tried again as text" in ran.text


def test_a_spoken_run_that_only_matches_has_no_reply_to_speak(cli, serve):
    speech = ScriptedSpeech(serve)
    ran = run_suite(cli, TURN_ON % "", *LightServer(serve).flags, "--full", *speech.flags)
    assert (ran.verdict, [each["input"] for each in speech.spoken]) == ("pass", ["turn on the lamp"])


@pytest.mark.parametrize(
    "expected", ["tool: HassTurnOff", "tool: null", "tool: HassTurnOn, args: {name: Fan}"]
)
def test_advice_leaves_out_the_schemas_that_were_never_sent(cli, serve, expected):
    ran = run_suite(cli, f"- {{utterance: lamp, {expected}}}", *LightServer(serve).flags)
    advice = [each["suggestion"] for each in ran.results["analysis"]["recommendations"]]
    assert {"itself" in each for each in advice} == {True}
