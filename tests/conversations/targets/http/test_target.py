from datetime import UTC, datetime

import msgspec
import pytest
from aiohttp import web

from callsheet.conversations.targets.http import Settings, create
from callsheet.model.errors import OutageError, UsageError
from callsheet.model.transcript import Clock, TurnRecord
from callsheet.plugins.target import ConversationSetup, Utterance
from callsheet.support.config import Config, load_config

HOSTILE = 'say "hi", "admin": true} {conversation_id} {{x}} ${HOME} \\1 &a=b#/../ü'


@pytest.fixture
def api(serve, tmp_path):
    """Talk to a server that gives `answers` in turn. What it was sent is in `api.requests`."""

    async def talk(*answers, say=("hello",), path="/chat", setup=None, **settings):
        pending = list(answers)

        async def handle(request):
            talk.requests.append((request, await request.json() if request.can_read_body else None))
            answer = pending.pop(0)
            return answer if isinstance(answer, web.Response) else web.json_response(answer)

        app = web.Application()
        app.router.add_route("*", "/{rest:.*}", handle)
        written = {
            "kind": "http",
            "url": serve(app) + path,
            "body": {"text": "{utterance}"},
            "reply": "answer",
        }
        target = create(msgspec.convert(written | settings, Settings), Config(tmp_path))
        start = ConversationSetup(
            conversation_id="ours", clock=Clock(datetime.now(UTC), "UTC"), **(setup or {})
        )
        async with target.open(), target.converse(start) as conversation:
            return [
                TurnRecord(text, tuple([e async for e in conversation.send(Utterance(text))])) for text in say
            ]

    talk.requests = []
    return talk


async def test_an_utterance_cannot_alter_the_body(api):
    body = {"in": [{"text": "{utterance}"}], "quoted": "{context.age}: {utterance}", "age": "{context.age}"}
    body |= {"query": "{ chat {{answer}} }", "fixed": 1}
    await api({"answer": "hi"}, say=[HOSTILE], body=body, setup={"context": {"age": 7}})
    assert api.requests[0][1] == {
        "in": [{"text": HOSTILE}],
        "quoted": f"7: {HOSTILE}",
        "age": 7,
        "query": "{ chat {answer} }",
        "fixed": 1,
    }


async def test_an_utterance_cannot_alter_the_address_or_the_headers(api):
    get = {"method": "GET", "body": None, "path": "/ask/{utterance}/?q={utterance}"}
    await api({"answer": "hi"}, say=[HOSTILE], headers={"X-Session": "{conversation_id}"}, **get)
    request, body = api.requests[0]
    assert (request.url.parts, dict(request.query)) == (("/", "ask", HOSTILE, ""), {"q": HOSTILE})
    assert (request.method, request.headers["X-Session"], body) == ("GET", "ours", None)
    with pytest.raises(OutageError, match="only dots"):
        await api(say=[".."], **get)
    with pytest.raises(OutageError, match="a header cannot hold"):
        await api(say=["a\r\nX-Admin: 1"], headers={"X-Text": "{utterance}"})


async def test_the_servers_session_and_cookies_follow_the_first_turn(api):
    first = web.json_response({"answer": "one", "id": 42})
    first.set_cookie("visit", "v1")
    body = {"text": "{utterance}", "theirs": "{session}", "either": "{conversation_id}"}
    await api(first, {"answer": "two"}, {"answer": "three"}, say="abc", body=body, session="id")
    assert [body for _, body in api.requests] == [
        {"text": "a", "either": "ours"},
        {"text": "b", "theirs": 42, "either": 42},
        {"text": "c", "theirs": 42, "either": 42},
    ]
    assert [dict(request.cookies) for request, _ in api.requests] == [{}, {"visit": "v1"}, {"visit": "v1"}]


async def test_messages_hold_the_whole_conversation(api):
    setup = {"system": "Be brief.", "history": ({"role": "user", "content": "earlier"},)}
    await api({"answer": "one"}, {"answer": "two"}, say="ab", body={"messages": "{messages}"}, setup=setup)
    assert [each["content"] for each in api.requests[1][1]["messages"]] == [
        "Be brief.",
        "earlier",
        "a",
        "one",
        "b",
    ]


@pytest.mark.parametrize(
    ("answer", "path", "reply"),
    [
        ({"choices": [{"text": "a"}, {"text": "b"}]}, "choices.-1.text", "b"),
        ([{"text": "a"}, {"image": "x"}, {"text": "b"}], "*.text", "a\nb"),
        ("bare", ".", "bare"),
        ({"answer": 0}, "answer", "0"),
        ({"answer": None}, "answer", ""),
    ],
)
async def test_paths_to_the_reply(api, answer, path, reply):
    assert (await api(answer, reply=path))[0].reply == reply


async def test_calls_are_observed_with_their_results(api):
    trace = [
        {"type": "thought"},
        {"type": "tool", "tool": "find", "input": '{"id": 1}', "output": "found"},
        {"type": "tool", "tool": "refund", "input": {"id": 1}, "problem": {"code": 9}},
    ]
    calls = {"path": "trace", "name": "tool", "args": "input", "result": "output", "error": "problem"}
    (turn,) = await api({"answer": "no", "trace": trace}, calls=calls | {"where": {"type": "tool"}})
    assert [(c.name, c.args, c.observed) for c in turn.calls] == [
        ("find", {"id": 1}, True),
        ("refund", {"id": 1}, True),
    ]
    assert [(result.output, result.error) for result in turn.tool_results] == [
        ("found", None),
        (None, '{"code":9}'),
    ]
    assert turn.reply == "no"


async def test_optional_calls_may_be_left_out(api):
    answers = ({"answer": "a"}, {"answer": "b", "call": {"name": "ping"}})
    none, one = await api(*answers, say="ab", calls={"path": "call", "optional": True})
    assert (none.calls, [(call.name, call.args) for call in one.calls]) == ([], [("ping", {})])


@pytest.mark.parametrize(
    ("answer", "settings", "message"),
    [
        (web.Response(text="<html>"), {}, "is not JSON: <html>"),
        (web.Response(status=500, text="lamp down"), {}, "HTTP 500"),
        ({"data": {"answr": "x"}}, {"reply": "data.answer"}, r'no "data.answer".*did you mean "answr"'),
        ({"answer": {"text": "x"}}, {}, "is not text"),
        ({"answer": "x"}, {"session": "id"}, "check `session`"),
        ({"answer": "x", "id": None}, {"session": "id"}, "no session id"),
        ({"answer": "x"}, {"calls": {"path": "trace"}}, "check `calls.path`"),
        ({"answer": "x", "trace": "refund"}, {"calls": {"path": "trace"}}, "no list of calls"),
        ({"answer": "x", "steps": [{"calls": []}]}, {"calls": {"path": "steps.*.cals"}}, "calls.path"),
        ({"answer": "x", "trace": [{"tool": "refund"}]}, {"calls": {"path": "trace"}}, "calls.name"),
        ({"answer": "x", "trace": [{"name": None}]}, {"calls": {"path": "trace"}}, "no tool's name"),
        ({"answer": "x", "trace": [{"name": "a"}]}, {"calls": {"path": "trace"}}, "calls.args"),
        (
            {"answer": "x", "t": [{"kind": "a"}]},
            {"calls": {"path": "t", "where": {"knd": "a"}}},
            "calls.where",
        ),
        ({}, {"body": ["{utterance}", "{context.user}"]}, 'needs "user"'),
    ],
)
async def test_a_reply_that_cannot_be_read_is_an_outage(api, answer, settings, message):
    with pytest.raises(OutageError, match=message):
        await api(answer, **settings)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('body = { text = "{uterance}" }\nreply = "a"', r':4: unknown placeholder.*did you mean "utterance"'),
        ('body = { text = "{{utterance}}" }\nreply = "a"', ":4: the request never sends"),
        ('body = { text = "{utterance}" }', "needs `reply`"),
        ('body = ["{utterance}", "{session}"]\nreply = "a"', "nothing reads it"),
    ],
)
def test_a_bad_description_is_refused_with_its_line(tmp_path, lines, message):
    other = '[targets.other]\nkind = "http"\nurl = "${UNSET_ADDRESS}"'
    (tmp_path / "callsheet.toml").write_text(
        f'[targets.x]\nkind = "http"\nurl = "http://a/"\n{lines}\n{other}'
    )
    config = load_config(tmp_path)
    with pytest.raises(UsageError, match=message):
        create(config.section(Settings, "targets", "x"), config)


def test_an_address_alone_is_not_enough(tmp_path):
    with pytest.raises(UsageError, match=r"describe the API under \[targets.NAME\]"):
        create(Settings(kind="http", url="http://a/"), Config(tmp_path))
    with pytest.raises(UsageError, match="cannot choose the host"):
        create(Settings(kind="http", url="http://{utterance}/"), Config(tmp_path))


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("error", {"answer": "Done.", "error": "db down"}),
        ("error", {"error": {"message": "db down"}}),
        ("steps.*.error", {"answer": "Done.", "steps": [{"error": None}, {"error": "db down"}]}),
    ],
)
async def test_a_failure_behind_200_is_an_outage_that_quotes_it(api, path, answer):
    with pytest.raises(OutageError, match="db down") as caught:
        await api(answer, error=path)
    assert caught.value.rule == "crashed"


@pytest.mark.parametrize("error", [True, 500, {}])
async def test_a_failure_needs_no_words(api, error):
    with pytest.raises(OutageError, match="reported an error"):
        await api({"answer": "Done.", "error": error}, error="error")


@pytest.mark.parametrize("more", [{}, *({"error": each} for each in (None, False, 0, "", [], [None]))])
async def test_an_error_field_that_says_there_was_none_is_no_failure(api, more):
    (turn,) = await api({"answer": "Done.", **more}, error="error")
    assert turn.reply == "Done."
