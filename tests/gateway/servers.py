"""Gateways on real sockets: the sample's, and scripted ones that misbehave."""

import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from aiohttp import web

from callsheet.gateway import client
from callsheet.gateway.codes import Code
from callsheet.gateway.e2e import driver, scheduler
from callsheet_sample.gateway.server import build_app, build_parser

TOKEN = "sample-token"
PATIENCE = 20
EXAMPLES = Path(__file__).parents[2] / "examples" / "gateway"


def as_ws(url, path="/ws"):
    return url.replace("http://", "ws://") + path


@pytest.fixture(autouse=True)
def _own_home_and_lock(tmp_path_factory, monkeypatch):
    """No test may find the developer's own token, or wait for the lock of another test."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("TMPDIR", str(home))
    monkeypatch.setattr(tempfile, "tempdir", str(home))


@pytest.fixture
def gateway(serve, tmp_path_factory):
    """Start the sample's gateway with these flags, and give its address."""

    def start(*flags, data=None):
        arguments = build_parser().parse_args(["--token", TOKEN, *flags])
        return as_ws(serve(build_app(arguments, data or tmp_path_factory.mktemp("gateway"))))

    return start


@pytest.fixture
def probe(cli):
    return lambda url, *flags: cli("probe", "--url", url, "--token", TOKEN, "--timeout", PATIENCE, *flags)


@pytest.fixture
def hurried(monkeypatch):
    """Gives a short `--timeout` that binds only the waits which end in `codes`.

    All other waits stay long, so that a loaded machine cannot make the wrong one run out.
    """
    waiting, turn, open_link, output_of = (
        client.Client.waiting,
        client.Client.turn,
        client.open_link,
        scheduler._output_of,
    )

    def flags(*codes):
        def patient_waiting(self, code, goal, seconds=None):
            return waiting(self, code, goal, seconds if code in codes else PATIENCE)

        async def patient_turn(self, *args, **options):
            given, self.endpoint = self.endpoint, replace(self.endpoint, timeout=PATIENCE)
            await turn(self, *args, **options)
            self.endpoint = given

        monkeypatch.setattr(client.Client, "waiting", patient_waiting)
        monkeypatch.setattr(client.Client, "turn", turn if Code.TURN_TIMED_OUT in codes else patient_turn)
        monkeypatch.setattr(
            client, "open_link", lambda to, log: open_link(replace(to, timeout=PATIENCE), log)
        )
        monkeypatch.setattr(scheduler, "_output_of", lambda run, label, _: output_of(run, label, PATIENCE))
        monkeypatch.setattr(driver, "_WAITS_PER_SCENARIO", 1000)
        return "--timeout", 0.1

    return flags


class Peer:
    """The gateway's end of a scripted connection."""

    def __init__(self, socket, request):
        self.socket = socket
        self.transport = request.transport
        self.request = None

    async def read(self):
        self.request = await self.socket.receive_json()
        return self.request

    async def send(self, kind, envelope=None, **payload):
        await self.socket.send_json({"v": 1, "type": kind, **(envelope or {}), "payload": payload})

    async def greet(self, cursor=10):
        await self.read()
        await self.send("hello.ack", cursor=cursor, chat_id="main")

    async def echo(self, seq=11):
        sent = await self.read()
        await self.send(
            "message", {"seq": seq, "chat_id": sent.get("chat_id")}, role="user", **sent["payload"]
        )

    async def answer(self, text="hi", seq=12, message_id="a1", **envelope):
        await self.send("message.start", envelope, message_id=message_id)
        await self.send("message.update", envelope, message_id=message_id, text=text)
        await self.send("message.stop", {"seq": seq, **envelope}, message_id=message_id, text=text)


@pytest.fixture
def scripted(serve):
    """Serve `script(peer)` on each connection, after the greeting unless `greet` is false."""

    def start(script, *, greet=True):
        async def handle(request):
            socket = web.WebSocketResponse(max_msg_size=0, timeout=0.1)
            await socket.prepare(request)
            peer = Peer(socket, request)
            with suppress(ConnectionError, TypeError):  # The client has left.
                if greet:
                    await peer.greet()
                await script(peer)
                async for _ in socket:
                    pass
            return socket

        app = web.Application()
        app.add_routes([web.get("/ws", handle)])
        return as_ws(serve(app))

    return start
