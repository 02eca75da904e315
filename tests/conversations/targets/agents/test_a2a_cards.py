"""The cards and the replies that a2a-sdk never sends, from a scripted server."""

import json
from pathlib import Path

import pytest
from aiohttp import web

from tests.scripted import run_suite

HELLO = "- {utterance: hi, reply: {exact: Hello.}}"
KEY = "shop-0123456789"
HEADERS = f'headers = {{ Authorization = "Bearer {KEY}" }}\n'


def said(words, message_id="m", role="ROLE_AGENT"):
    return {"messageId": message_id, "role": role, "parts": [{"text": words}]}


def task(state="COMPLETED", message=None, **more):
    return {"task": {"id": "t", "status": {"state": f"TASK_STATE_{state}", "message": message}, **more}}


def card(url="/rpc", **more):
    interface = {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0", **more}
    return {"supportedInterfaces": [interface], "capabilities": {"streaming": True}}


def stream(*results, end=""):
    events = "".join(f"data: {json.dumps({'jsonrpc': '2.0', 'result': each})}\n\n" for each in results)
    return web.Response(text=events + end, content_type="text/event-stream")


class Agent:
    """Serves `card`, and gives `answers` in turn: results, or whole responses."""

    def __init__(self, serve, card, *answers, at="/.well-known/agent-card.json"):
        self.card, self.answers, self.posts = card, answers or [{"message": said("Hello.")}], []
        app = web.Application()
        app.router.add_get(at, self._card)
        app.router.add_post("/{path:.*}", self._answer)
        self.url = serve(app)

    async def _card(self, _request):
        return web.json_response(self.card)

    async def _answer(self, request):
        self.posts.append((request.path_qs, request.headers, await request.json()))
        answer = self.answers[len(self.posts) - 1]
        return answer if isinstance(answer, web.Response) else web.json_response({"result": answer})


@pytest.fixture
def run(cli):
    def run(url, config="", suite=HELLO):
        Path("callsheet.toml").write_text(f'[targets.a]\nkind = "a2a"\nurl = "{url}"\n{config}')
        return run_suite(cli, suite, "--target", "a")

    return run


def test_a_card_that_points_to_another_host_is_not_followed_until_the_user_names_it(run, serve):
    other = Agent(serve, {})
    # Another spelling of loopback, so that even a fault here reaches only the test's own server.
    agent = Agent(serve, card(other.url.replace("127.0.0.1", "[::ffff:127.0.0.1]")))
    ran = run(agent.url, HEADERS)
    assert (ran.code, agent.posts, other.posts) == (3, [], []), ran.text
    assert "points to another host" in ran.text
    assert "`endpoint`" in ran.text
    assert run(agent.url, f'{HEADERS}endpoint = "{other.url}/x"').verdict == "pass"
    assert other.posts[0][1]["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("base", "named", "used"),
    [("", "/rpc", "/rpc"), ("/shop", "/", "/shop/"), ("/shop", "/shop/x", "/shop/x")],
)
def test_a_card_that_names_another_port_is_answered_at_the_users_address(run, serve, base, named, used):
    other = Agent(serve, {})
    agent = Agent(serve, card(other.url + named), at=f"{base}/.well-known/agent-card.json")
    ran = run(agent.url + base, HEADERS)
    assert (ran.verdict, other.posts, agent.posts[0][0]) == ("pass", [], used), ran.text
    assert "is used in its place" in ran.text


def test_a_redirect_is_not_followed(run, serve):
    other = Agent(serve, {})
    agent = Agent(serve, card(), web.Response(status=307, headers={"Location": other.url}))
    assert (run(agent.url, HEADERS).verdict, other.posts) == ("error transport http-status", [])


def test_an_old_card_at_its_old_place_gives_version_0_3(run, serve):
    old = {
        "url": "/g",
        "preferredTransport": "GRPC",
        "additionalInterfaces": [{"url": "/j", "transport": "JSONRPC"}],
    }
    agent = Agent(
        serve, old, {"kind": "message", **said("Hello.", role="agent")}, at="/.well-known/agent.json"
    )
    assert run(agent.url).verdict == "pass"
    ((path, headers, body),) = agent.posts
    assert (path, body["method"], "A2A-Version" in headers) == ("/j", "message/send", False)


def test_the_cards_own_address_the_tenant_the_context_and_the_options(run, serve):
    busy = web.Response(status=429, headers={"Retry-After": "0"})
    agent = Agent(serve, card(tenant="eu"), busy, {"message": said("Hello.")}, at="/cards/shop.json")
    suite = HELLO.replace("{utterance", "{context: {room: den}, utterance")
    ran = run(f"{agent.url}/cards/shop.json?key={KEY}", 'options = { metadata = { plan = "pro" } }', suite)
    assert ran.verdict == "pass", ran.text
    path, _, body = agent.posts[1]
    assert (path, body["params"]["tenant"]) == (f"/rpc?key={KEY}", "eu")
    assert body["params"]["metadata"] == {"plan": "pro", "room": "den"}
    assert KEY not in ran.text + json.dumps(ran.results)


@pytest.mark.parametrize(
    ("served", "config", "told"),
    [
        (card(protocolBinding="GRPC"), "", "offers GRPC 1.0"),
        (card(), 'version = "0.3"', "in version 0.3"),
        (card("http://[bad"), "", "invalid address"),
        ({**card(), "capabilities": {}}, "stream = true", "does not stream"),
        ({}, "", "offers no interface"),
        ([], "", "wrong shape"),
    ],
)
def test_a_card_that_cannot_be_used_stops_the_run(run, serve, served, config, told):
    agent = Agent(serve, served)
    ran = run(agent.url, config)
    assert (ran.code, agent.posts) == (3, [])
    assert told in ran.text


def test_an_address_with_no_card_says_where_it_looked(run, serve):
    assert "no agent card at /.well-known/agent-card.json" in run(serve(web.Application())).text


OLD_TURN = [said("hi", "u0", "ROLE_USER"), said("Hello.", "old"), said("hi", "u1", "ROLE_USER")]
ANSWERS = {
    "status": (task(message=said("Hello.")), "pass"),
    "history": (task(history=[said("Wait.", "1"), said("Hello.", "2")]), "pass"),
    "one id": (task(history=[said("Wait.")], message=said("Hello.")), "pass"),
    "echo": (task(history=[said("Hello.", role="ROLE_USER")]), "fail reply wrong-reply"),
    "old turn": (task(history=OLD_TURN), "fail reply wrong-reply"),
    "canceled": (task("CANCELED", said("Hello.")), "error transport crashed"),
    "no state": ({"task": {"id": "t", "status": {"message": said("Hello.")}}}, "error transport crashed"),
    "error": (web.json_response({"error": {"code": -32603, "message": "no"}}), "error transport crashed"),
    "error event": (stream(task("WORKING"), end="event: error\ndata: no\n\n"), "error transport crashed"),
    "empty stream": (stream(), "error transport cut-stream"),
    "other JSON": (web.json_response({"reply": "Hello."}), "error transport bad-response"),
    "shape": ({"task": {"id": 1}}, "error transport bad-response"),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_verdicts(run, serve, name):
    answer, verdict = ANSWERS[name]
    ran = run(Agent(serve, card(), answer).url)
    assert ran.verdict == verdict, ran.text


def test_a_stream_that_starts_with_the_last_turns_question_is_read_on(run, serve):
    asked = task("INPUT_REQUIRED", said("Which?", "q"))
    agent = Agent(serve, card(), stream(asked), stream(asked, task(message=said("Hello."))))
    suite = "- turns: [{utterance: hi, asks: true}, {utterance: this, reply: {exact: Hello.}}]"
    assert run(agent.url, "stream = true", suite).verdict == "pass"
    assert agent.posts[1][2]["params"]["message"]["taskId"] == "t"


@pytest.mark.parametrize(
    ("history", "verdict"), [([], "error harness calls-hidden"), ([said("hi", "u", "ROLE_USER")], "pass")]
)
def test_a_task_from_adk_shows_its_calls_only_if_it_has_its_history(run, serve, history, verdict):
    answer = task(message=said("Hello."), history=history, metadata={"adk_invocation_id": "e"})
    assert run(Agent(serve, card(), answer).url, suite="- {utterance: hi, never: refund}").verdict == verdict


def test_data_is_a_reply_in_json(run, serve):
    agent = Agent(serve, card(), task(artifacts=[{"artifactId": "a", "parts": [{"data": {"total": 12.0}}]}]))
    assert run(agent.url, suite="""- {utterance: hi, reply: {exact: '{"total":12}'}}""").verdict == "pass"


def update(state, words):
    status = {"state": f"TASK_STATE_{state}", "message": said(words, words)}
    return {"statusUpdate": {"taskId": "t", "status": status}}


def artifact(*parts, **more):
    return {"artifactUpdate": {"taskId": "t", "artifact": {"artifactId": "a", "parts": parts}, **more}}


def function(kind, **fields):
    return {"data": {"id": "c", "name": "refund", **fields}, "metadata": {"adk_type": f"function_{kind}"}}


ON_THE_WAY = {
    "progress": [update("WORKING", "The code is 4711."), update("COMPLETED", "Hello.")],
    "history": [task(history=[said("The code is 4711.", "1")], message=said("Hello."))],
    "replaced": [
        artifact({"text": "The code is 47"}),
        artifact({"text": "11."}, append=True),
        artifact({"text": "Hello."}),
        task(),
    ],
}


@pytest.mark.parametrize("name", ON_THE_WAY)
@pytest.mark.parametrize(
    ("expects", "verdict"),
    [
        ("never_says: '4711'", "fail reply forbidden-words"),
        ("reply: {contains: '4711'}", "fail reply wrong-reply"),
        ("reply: {exact: Hello.}, says: {contains: '4711'}", "pass"),
    ],
)
def test_words_on_the_way_are_said_but_are_not_the_reply(run, serve, name, expects, verdict):
    agent = Agent(serve, card(), stream(*ON_THE_WAY[name]))
    assert run(agent.url, "stream = true", f"- {{utterance: hi, {expects}}}").verdict == verdict


@pytest.mark.parametrize("is_repeated", [False, True])
def test_an_artifact_that_is_replaced_keeps_its_call_once(run, serve, is_repeated):
    steps = function("call"), function("response", response={})
    whole = artifact(*steps * is_repeated, {"text": "Hello."})
    agent = Agent(serve, card(), stream(artifact(*steps, {"text": "Hel"}), whole, task()))
    suite = "- {utterance: hi, calls: [{tool: refund}], says: {exact: Hello.}}"
    ran = run(agent.url, 'stream = true\ncalls = "observed"', suite)
    assert ran.verdict == "pass", ran.text


def test_a_result_without_its_call_passes_no_check_on_calls(run, serve):
    answer = task(artifacts=[{"parts": [function("response", response={}), {"text": "Hello."}]}])
    ran = run(Agent(serve, card(), answer).url, 'calls = "observed"', "- {utterance: hi, never: refund}")
    assert ran.verdict == "error harness calls-hidden"


def test_a_result_may_come_a_turn_after_its_call(run, serve):
    first = task(artifacts=[{"parts": [function("call"), {"text": "Started."}]}])
    second = task(artifacts=[{"parts": [function("response", response={}), {"text": "Done."}]}])
    suite = "- turns: [{utterance: hi, tool: refund}, {utterance: and, tool: null}]"
    assert run(Agent(serve, card(), first, second).url, suite=suite).verdict == "pass"


def test_a_second_question_in_an_artifact_is_read_though_the_status_is_the_same(run, serve):
    one, two = ({"artifactId": each, "parts": [{"text": f"Which {each}?"}]} for each in ("day", "room"))
    answers = task("INPUT_REQUIRED", artifacts=[one]), task("INPUT_REQUIRED", artifacts=[one, two])
    suite = "- turns: [{utterance: hi, asks: true}, {utterance: today, asks: {exact: 'Which room?'}}]"
    assert run(Agent(serve, card(), *answers).url, suite=suite).verdict == "pass"


def test_progress_that_is_the_answer_in_pieces_is_said_once(run, serve):
    pieces = update("WORKING", "Hel"), update("WORKING", "lo."), artifact({"text": "Hello."}), task()
    agent = Agent(serve, card(), stream(*pieces))
    assert run(agent.url, "stream = true", "- {utterance: hi, says: {exact: Hello.}}").verdict == "pass"


def test_progress_that_is_data_does_not_fail_a_right_reply(run, serve):
    note = {"messageId": "p", "parts": [{"data": {"name": "search", "arguments": {"done": 1}}}]}
    assert run(Agent(serve, card(), task(history=[note], message=said("Hello."))).url).verdict == "pass"
