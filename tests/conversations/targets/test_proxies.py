"""Each kind of target goes through its `proxy`, which here is a real one on loopback."""

from pathlib import Path

import pytest
from aiohttp import web

from callsheet.conversations.targets import call_socket
from callsheet.model.errors import OutageError, UnreachableError
from tests.gateway.servers import TOKEN, gateway  # noqa: F401
from tests.network import running_proxy, serving_tls
from tests.scripted import run_suite

SUITE = "[{utterance: what is 6 times 7, reply: {contains: 42}}]"
KEY, LOGIN = "key-0123456789abc", "ana:hunter2hunter2"
HTTP_KEYS = 'body = { text = "{utterance}" }\nreply = "choices.0.message.content"'


def configure(kind, url, proxy, more=""):
    Path("callsheet.toml").write_text(
        f'[targets.far]\nkind = "{kind}"\nurl = "{url}"\nproxy = "{proxy}"\n{more}'
    )


def echoing(seen):
    async def echo(request):
        seen.append(request)
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_bytes(await socket.receive_bytes())
        await socket.close()
        return socket

    app = web.Application()
    app.router.add_get("/ws", echo)
    return app


def test_an_http_target(cli, model):
    url = model("42").url + "/chat/completions"
    with running_proxy() as proxy:
        configure("http", url, proxy.url, HTTP_KEYS)
        assert run_suite(cli, SUITE, "--target", "far").verdict == "pass"
    assert proxy.request_lines == [f"POST {url}"]


def test_a_gateway(cli, gateway):  # noqa: F811
    url = gateway()
    with running_proxy() as proxy:
        configure("gateway", url, proxy.url, f'token = "{TOKEN}"')
        assert run_suite(cli, SUITE, "--target", "far").verdict == "pass"
    assert proxy.request_lines == [f"CONNECT {url.split('/')[2]}"] * 2


def test_home_assistant(cli, serve):
    async def refuse_the_token(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        for kind in ("auth_required", "auth_invalid"):
            await socket.send_json({"type": kind})
            await socket.receive()
        return socket

    app = web.Application()
    app.router.add_get("/api/websocket", refuse_the_token)
    url = serve(app)
    with running_proxy() as proxy:
        configure("home-assistant", url, proxy.url, f'token = "{KEY}"')
        assert "refused the token" in run_suite(cli, "[{utterance: a, tool: null}]", "--target", "far").text
    assert proxy.request_lines == [f"GET {url}/api/websocket", f"CONNECT {url.removeprefix('http://')}"]


async def test_a_plain_websocket_is_tunnelled_and_each_side_sees_only_its_own_secret(serve):
    seen = []
    url = serve(echoing(seen)).replace("http", "ws") + "/ws"
    with running_proxy(LOGIN) as proxy:
        through = proxy.url.replace("//", f"//{LOGIN}@")
        async with call_socket.connect(url, {"api-key": KEY}, proxy=through) as socket:
            await socket.send_bytes(b"hello")
            assert [message async for message in socket.messages()] == [b"hello"]
    assert (proxy.request_lines, KEY in proxy.heads[0]) == ([f"CONNECT {url.split('/')[2]}"], False)
    (request,) = seen
    assert (request.raw_path, request.headers["api-key"]) == ("/ws", KEY)
    assert "Proxy-Authorization" not in request.headers


@pytest.mark.parametrize("is_proxied", [False, True])
async def test_a_secure_websocket_has_its_certificate_checked(tmp_path, is_proxied):
    with serving_tls(echoing([]), tmp_path) as url, running_proxy() as proxy:
        dialling = call_socket.connect(
            url.replace("http", "ws") + "/ws", {}, proxy=proxy.url if is_proxied else None
        )
        with pytest.raises(UnreachableError, match=r"certificate.*SSL_CERT_FILE"):
            await dialling.__aenter__()
    assert len(proxy.heads) == is_proxied


async def test_a_websocket_follows_no_redirect_with_its_key(serve):
    seen = []
    elsewhere = serve(echoing(seen)) + "/ws"

    async def moved(_):
        raise web.HTTPTemporaryRedirect(elsewhere)

    app = web.Application()
    app.router.add_get("/", moved)
    with pytest.raises(OutageError, match="redirects to"):
        await call_socket.connect(serve(app).replace("http", "ws"), {"api-key": KEY}).__aenter__()
    assert seen == []


CALLS = [("pipecat", "ws"), ("pipecat", "http"), ("twilio", "ws"), ("realtime", "ws")]


@pytest.mark.parametrize(("kind", "scheme"), [*CALLS, ("gateway", "ws"), ("home-assistant", "http")])
def test_a_proxy_that_refuses_us_is_blamed_and_not_gone_around(cli, dead_port, kind, scheme):
    is_call = (kind, scheme) in CALLS
    with running_proxy(LOGIN) as proxy:
        configure(
            kind, f"{scheme}://127.0.0.1:{dead_port}/x", proxy.url, "" if is_call else f'token = "{KEY}"'
        )
        ran = run_suite(
            cli, f"[{{utterance: hello, {'reply: hi' if is_call else 'tool: null'}}}]", "--target", "far"
        )
    assert (ran.code, bool(proxy.heads)) == (3, True)
    assert all(said in ran.text for said in ("407", "`proxy`"))


@pytest.mark.parametrize(
    ("kind", "scheme", "more"),
    [
        *((kind, scheme, "") for kind, scheme in CALLS),
        *((kind, "http", "") for kind in ("openai", "responses", "anthropic", "ag-ui", "a2a")),
        ("http", "http", HTTP_KEYS),
        ("gateway", "ws", f'token = "{KEY}"'),
        ("home-assistant", "http", f'token = "{KEY}"'),
    ],
)
def test_a_proxy_that_cannot_work_stops_the_run_before_it_starts(cli, dead_port, kind, scheme, more):
    configure(kind, f"{scheme}://127.0.0.1:{dead_port}/x", f"socks5://{LOGIN}@127.0.0.1:{dead_port}", more)
    ran = run_suite(cli, SUITE, "--target", "far")
    assert (ran.code, "the proxy" in ran.text, "hunter2" in ran.text) == (2, True, False)
