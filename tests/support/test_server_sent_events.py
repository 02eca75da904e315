import asyncio

import pytest
from aiohttp import web
from hypothesis import given, settings
from hypothesis import strategies as st

from callsheet.model.errors import OutageError
from callsheet.support import http
from callsheet.support.server_sent_events import EventParser, ServerSentEvent, read_events

STREAMS = [
    (b"data: one\n\ndata: two\n\n", [("message", b"one"), ("message", b"two")]),
    (b"event: add\ndata: 1\n\ndata: 2\n\n", [("add", b"1"), ("message", b"2")]),
    (b"data: 1\nevent: first\nevent: last\n\n", [("last", b"1")]),
    (b"data: a\ndata\ndata: b\n\n", [("message", b"a\n\nb")]),
    (b"data:tight\n\ndata:  loose \n\n", [("message", b"tight"), ("message", b" loose ")]),
    (b"data\n\ndata\ndata\n\n", [("message", b""), ("message", b"\n")]),
    (b": ping\n\nid: 7\nretry: 5\nData: no\ndata : no\ndata: a:b\n\n", [("message", b"a:b")]),
    (b"event: no-data\n\ndata: 1\n\n", [("message", b"1")]),
    (b"data: a\r\ndata: b\r\n\r\ndata: c\r\rdata: d\n\r", [("message", x) for x in (b"a\nb", b"c", b"d")]),
    (b"\xef\xbb\xbfdata: 1\n\n\xef\xbb\xbfdata: 2\n\n", [("message", b"1")]),
    ("data: é\u2028\x0b\x85ü\n\n".encode(), [("message", "é\u2028\x0b\x85ü".encode())]),
    (b"data: whole\n\ndata: no blank line\n", [("message", b"whole")]),
    (b"event: error\n\n", [("error", b"")]),
    (b"error: oom\n", [("error", b"oom")]),
]


def parse(*pieces):
    parser = EventParser()
    return [(event.name, event.data) for piece in pieces for event in parser.feed(piece)]


@pytest.mark.parametrize(("stream", "events"), STREAMS)
def test_a_stream_gives_its_events_whole_or_byte_by_byte(stream, events):
    assert parse(stream) == events
    assert parse(*(bytes([byte]) for byte in stream)) == events


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([b"data", b"event", b":", b" ", b"x", b"\r", b"\n", b"\r\n", b""])))
def test_where_a_stream_is_cut_makes_no_difference(pieces):
    assert parse(*pieces) == parse(b"".join(pieces))


@pytest.fixture
def read(serve):
    async def read(handler, **options):
        app = web.Application()
        app.router.add_get("/", handler)
        async with http.open_session() as session, http.request(session, "GET", serve(app)) as response:
            return [event async for event in read_events(response, **options)]

    return read


async def test_an_unfinished_last_event_is_given_only_on_request(read):
    async def cut(_):
        return web.Response(body=b"data: 1\n\nevent: last\ndata: 2")

    first, last = ServerSentEvent("message", b"1"), ServerSentEvent("last", b"2", is_finished=False)
    assert await read(cut) == [first]
    assert await read(cut, keep_unfinished=True) == [first, last]


@pytest.mark.parametrize("piece", [b"x", b"data: x\n", b": ping\n\n"])
async def test_a_stream_that_never_ends_is_refused_at_the_limit(read, piece):
    async def endless(request):
        response = web.StreamResponse()
        await response.prepare(request)
        for _ in range(100):
            await response.write(piece * 1000)
        await asyncio.Event().wait()

    with pytest.raises(OutageError) as caught:
        await read(endless, limit=50_000)
    assert caught.value.rule == "too-large"
