import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest
from aiohttp import web

from callsheet.model.errors import OutageError
from callsheet.support import http
from callsheet.support.retries import RetriedRequest


def busy(when, status=429):
    return lambda _: web.Response(status=status, headers={"Retry-After": when} if when else {})


async def ask(server, acts=False):
    """The waits that were asked for, and the last status."""
    url = f"{server.url}/chat/completions"
    async with (
        http.open_session() as session,
        RetriedRequest(session, "POST", url, json={"n": 1}, acts=acts) as request,
    ):
        waits = [seconds async for seconds in request.waits()]
        await http.read_body(request.response)
        return waits, request.response.status


async def test_the_same_request_is_sent_again_after_each_wait(model):
    server = model(busy("7"), busy("0.5", 503), busy("-3"), "Hi.")
    assert await ask(server) == ([7, 0.5, 0], 200)
    assert server.requests == [{"n": 1}] * 4


async def test_a_date_is_a_wait_until_then(model):
    (seconds,), _ = await ask(model(busy(formatdate(time.time() + 100, usegmt=True)), "Hi."))
    assert 0 < seconds <= 100


async def test_the_last_refusal_is_the_response(model):
    server = model(busy("1"))
    assert (await ask(server), len(server.requests)) == (([1] * 5, 429), 6)


@pytest.mark.parametrize(
    ("when", "status"),
    [
        (None, 503),
        ("121", 429),
        ("1", 500),
        ("1", 200),
        ("121", 503),
        ("inf", 503),
        ("1 Jan 99999999999 00:00 GMT", 503),
    ],
)
async def test_anything_else_is_sent_once(model, when, status):
    server = model(busy(when, status))
    assert (await ask(server), len(server.requests)) == (([], status), 1)


@pytest.mark.parametrize(("when", "status"), [(None, 429), (None, 529), ("soon", 429)])
async def test_a_busy_server_that_names_no_wait_gets_longer_and_longer_ones(model, when, status):
    waits, last = await ask(model(busy(when, status)))
    assert last == status
    assert all(0.75 * most <= wait <= most for wait, most in zip(waits, [0.5, 1, 2, 4, 8], strict=True))


async def test_milliseconds_are_preferred(model):
    exact = web.Response(status=429, headers={"retry-after-ms": "250", "Retry-After": "1"})
    broken = web.Response(status=529, headers={"retry-after-ms": "soon", "Retry-After": "1"})
    assert await ask(model(exact, broken, "Hi.")) == ([0.25, 1], 200)


async def test_a_server_can_forbid_a_retry(model):
    assert await ask(model(web.Response(status=429, headers={"x-should-retry": "false"}))) == ([], 429)


async def test_an_agent_that_acts_is_asked_again_only_if_it_says_when(model):
    assert await ask(model(busy("1"), busy(None), "Hi."), acts=True) == ([1], 429)


async def test_a_body_that_breaks_off_is_an_outage_and_is_not_asked_for_again(serve):
    requests = []

    async def cut(request):
        requests.append(request)
        response = web.StreamResponse(headers={"Content-Length": "100"})
        await response.prepare(request)
        request.transport.close()
        return response

    app = web.Application()
    app.router.add_post("/chat/completions", cut)
    with pytest.raises(OutageError) as caught:
        await ask(SimpleNamespace(url=serve(app)))
    assert (caught.value.rule, len(requests)) == ("cut-stream", 1)
