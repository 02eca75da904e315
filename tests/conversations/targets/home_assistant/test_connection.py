import pytest
from aiohttp import web

from callsheet.conversations.targets.home_assistant import connection, create
from callsheet.model.errors import OutageError, UnreachableError, UsageError
from tests.conversations.targets.home_assistant.talking import NO_CONFIG, opened, settings_for

TOKEN = "a-token-that-is-wrong"


async def refusal(url, error=UnreachableError):
    with pytest.raises(error) as raised:
        async with opened(url, token=TOKEN):
            pass
    assert TOKEN not in str(raised.value)
    return str(raised.value)


def speaking(*lines):
    """A server that says the first line, then one more for each message that it gets."""

    async def handle(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        for line in lines:
            await (socket.send_bytes if isinstance(line, bytes) else socket.send_str)(line)
            await socket.receive()
        await socket.receive()
        return socket

    app = web.Application()
    app.router.add_get("/api/websocket", handle)
    return app


async def test_a_wrong_token(hass):
    assert "refused the token (set HASS_TOKEN" in await refusal(hass().url)


def test_no_token_and_another_agent_without_acting_are_refused_at_once():
    with pytest.raises(UsageError, match="HASS_TOKEN is not set"):
        create(settings_for("http://127.0.0.1:8123"), NO_CONFIG)
    with pytest.raises(UsageError, match="--act"):
        create(settings_for("http://127.0.0.1:8123", agent="conversation.other"), NO_CONFIG)


async def test_an_address_that_is_not_home_assistant(serve, dead_port):
    assert "connection refused" in await refusal(f"ws://127.0.0.1:{dead_port}/api/websocket")
    assert "no Home Assistant answers" in await refusal(serve(web.Application()))
    assert "does not speak" in await refusal(serve(speaking("hello")))


async def test_a_redirect_is_not_followed_with_the_token(serve):
    async def moved(request):
        raise web.HTTPFound("/elsewhere")

    app = web.Application()
    app.router.add_get("/api/websocket", moved)
    assert "redirects to /elsewhere" in await refusal(serve(app))


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("<html>", "is not JSON: <html>"),
        (b"\x00", "lost the connection"),
        ('{"id": 1, "type": "result", "result": {}}', "wrong shape"),
        ('{"id": 1, "type": "result", "success": false, "error": {"code": "unauthorized"}}', "an admin"),
    ],
)
async def test_a_broken_answer(serve, answer, message):
    url = serve(speaking('{"type": "auth_required"}', '{"type": "auth_ok"}', answer))
    assert message in await refusal(url, OutageError)


async def test_a_server_that_never_greets(serve, monkeypatch):
    monkeypatch.setattr(connection, "ANSWER_SECONDS", 0.2)
    assert "did not greet us" in await refusal(serve(speaking()))
