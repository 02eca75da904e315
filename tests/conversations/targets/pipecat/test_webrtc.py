"""Calls go over real UDP, on loopback, to a peer that plays back what it is sent."""

import asyncio
import json
import re
from contextlib import aclosing
from pathlib import Path

import aioice.ice
import numpy as np
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from aioice import stun
from aiortc import RTCConfiguration, RTCPeerConnection, RTCSessionDescription

from callsheet.conversations.targets.pipecat import network, webrtc
from callsheet.model.errors import OutageError
from callsheet.model.events import Text
from callsheet.plugins.live_call import AudioChunk, Dtmf, HungUp
from tests.scripted import run_suite

SILENCE = AudioChunk(bytes(1920), 48_000)
TONE = AudioChunk((np.sin(np.arange(960) * np.pi / 48) * 10_000).astype("<i2").tobytes(), 48_000)


class EchoAgent:
    def __init__(self):
        self.peer = RTCPeerConnection(RTCConfiguration([]))
        self.peer.on("track", self.peer.addTrack)
        self.peer.on("datachannel", self.listen)
        self.messages, self.edit = asyncio.Queue(), lambda sdp: sdp

    def listen(self, channel):
        self.channel = channel
        channel.on("message", lambda raw: self.messages.put_nowait(json.loads(raw)))

    async def answer(self, request):
        self.offer, self.headers = await request.json(), request.headers
        await self.peer.setRemoteDescription(RTCSessionDescription(**self.offer))
        await self.peer.setLocalDescription(await self.peer.createAnswer())
        return web.json_response({"sdp": self.edit(self.peer.localDescription.sdp), "type": "answer"})


@pytest.fixture
async def agent(monkeypatch):
    # It stands for the machine's network address, which the agent binds and the caller must not.
    monkeypatch.setattr(aioice.ice, "get_host_addresses", lambda **_: ["127.0.0.2"])
    monkeypatch.setattr(webrtc, "CONNECT_SECONDS", 60)
    agent, app = EchoAgent(), web.Application()
    app.router.add_post("/api/offer", agent.answer)
    async with TestServer(app) as server:
        agent.dial = lambda *servers: webrtc.dial(
            str(server.make_url("/api/offer")), {"X-Room": "a"}, servers
        )
        yield agent
        await agent.peer.close()


async def all_events(call):
    return [each async for each in call.events() if not isinstance(each, AudioChunk)]


async def test_audio_goes_both_ways_and_silence_is_idle(agent):
    async with agent.dial() as call, aclosing(call.events()) as events:
        for chunk in [SILENCE] * 10 + [TONE] * 20:
            await call.send(chunk)
        chunks = [await anext(events) for _ in range(20)]
    assert [(each.is_idle, each.rate, len(each.pcm)) for each in (chunks[3], chunks[-1])] == [
        (True, 48_000, 1920),
        (False, 48_000, 1920),
    ]
    assert np.frombuffer(chunks[-1].pcm, "<i2").max() == pytest.approx(10_000, rel=0.4)


async def test_rtvi_goes_both_ways_until_the_agent_hangs_up(agent):
    async with agent.dial() as call, aclosing(call.events()) as events:
        await call.send(Dtmf("#"))
        ready, key = await agent.messages.get(), await agent.messages.get()
        agent.channel.send(json.dumps({"label": "rtvi-ai", "type": "bot-output", "data": {"text": "Hello."}}))
        assert await anext(events) == Text("Hello.")
        await agent.peer.close()
        assert await anext(events) == HungUp()
        for message in (SILENCE, SILENCE, SILENCE, Dtmf("1")):  # Neither an error nor a wait.
            await call.send(message)
    assert (ready["type"], key["data"], agent.headers["X-Room"]) == ("client-ready", {"buttons": ["#"]}, "a")


async def test_the_caller_hangs_up_on_leaving(agent):
    closed = asyncio.Event()
    agent.peer.on("connectionstatechange", lambda: agent.peer.connectionState == "closed" and closed.set())
    async with agent.dial():
        assert not closed.is_set()
    await closed.wait()


async def test_a_call_to_loopback_binds_only_loopback_and_asks_no_server(agent, monkeypatch):
    asked = []

    async def ask(protocol, server):
        asked.append(server)
        raise OSError

    monkeypatch.setattr(aioice.ice, "server_reflexive_candidate", ask)
    async with agent.dial():
        assert re.findall(r"a=candidate:.* (\S+) \d+ typ (\w+)", agent.offer["sdp"])[0] == (
            "127.0.0.1",
            "host",
        )
        assert ("127.0.0.2" in agent.offer["sdp"], asked) == (False, [])


async def test_a_stun_server_that_the_user_names_is_asked(agent):
    class Stun(asyncio.DatagramProtocol):
        def datagram_received(self, data, address):
            request = stun.parse_message(data)
            reply = stun.Message(request.message_method, stun.Class.RESPONSE, request.transaction_id)
            reply.attributes["XOR-MAPPED-ADDRESS"] = ("127.0.0.3", address[1])
            server.sendto(bytes(reply), address)

    server, _ = await asyncio.get_running_loop().create_datagram_endpoint(Stun, ("127.0.0.1", 0))
    async with agent.dial(network.IceServer(url=f"stun:127.0.0.1:{server.get_extra_info('sockname')[1]}")):
        assert re.search(r"127\.0\.0\.3 \d+ typ srflx", agent.offer["sdp"])
    server.close()


def test_addresses_of_other_machines_are_left_out_of_an_answer():
    hosts = ["127.0.0.1", "203.0.113.9", "printer.local", "::1"]
    lines = [f"a=candidate:1 1 udp 9 {host} 5000 typ host\r\n" for host in hosts]
    assert network.without_other_machines("".join(["v=0\r\n", *lines])) == f"v=0\r\n{lines[0]}{lines[3]}"


@pytest.mark.parametrize(
    ("pattern", "replacement", "words"),
    [
        (r"(?s).+", "hello", "not a usable session description"),
        (r"a=ice-pwd:.*\n", "", "not a usable session description"),
        (r"m=audio \d+", "m=audio x", "not a usable session description"),
        ("a=sendrecv", "a=recvonly", "audio both ways"),
        (r"a=candidate:.*\n", "", "no connection followed"),
        (r"(a=fingerprint:\S+ )..:..:..", r"\g<1>00:00:00", "no connection followed"),
    ],
)
async def test_an_answer_that_leads_nowhere(agent, monkeypatch, pattern, replacement, words):
    monkeypatch.setattr(webrtc, "CONNECT_SECONDS", 1)
    agent.edit = lambda sdp: re.sub(pattern, replacement, sdp)
    with pytest.raises(OutageError, match=words):
        async with agent.dial():
            pass


async def test_an_agent_that_vanishes_has_not_hung_up(agent, monkeypatch):
    monkeypatch.setattr(webrtc, "DROP_SECONDS", 0.5)
    async with agent.dial() as call:
        for each in agent.peer.sctp.transport.transport._connection._protocols:
            monkeypatch.setattr(each.transport, "sendto", lambda *_: None)
        with pytest.raises(OutageError, match="dropped in the middle"):
            await all_events(call)


async def test_a_message_that_is_not_json(agent):
    async with agent.dial() as call:
        await agent.messages.get()
        agent.channel.send(b"\xff")
        with pytest.raises(OutageError, match="is not JSON"):
            await all_events(call)


@pytest.mark.parametrize(
    ("status", "body", "verdict", "words"),
    [
        (401, "", "error transport refused", "the target's headers"),
        (404, "", "error transport http-status", "/api/offer"),
        (500, "no workers", "error transport http-status", "no workers"),
        (200, "<html>", "error transport bad-response", "is not JSON"),
        (200, "null", "error transport bad-response", "wrong shape"),
        (200, '{"sdp": "", "type": "offer"}', "error transport bad-response", "wrong shape"),
    ],
)
def test_an_offer_that_is_not_taken(cli, serve, status, body, verdict, words):
    async def refuse(request):
        return web.Response(status=status, text=body)

    app = web.Application()
    app.router.add_post("/offer", refuse)
    ran = run_suite(cli, "- wait: 2", "--target", f"pipecat:{serve(app)}/offer")
    assert (ran.verdict, words in ran.text) == (verdict, True), ran.text


def test_a_refused_connection(cli, dead_port):
    ran = run_suite(cli, "- wait: 2", "--target", f"pipecat:http://127.0.0.1:{dead_port}/api/offer")
    assert ran.verdict == "error transport unreachable"


@pytest.mark.parametrize(
    ("url", "server", "words"),
    [
        ("http://127.0.0.1:{}/api/offer", "127.0.0.1:3478", "not a STUN or TURN server"),
        ("ws://127.0.0.1:{}/ws", "stun:127.0.0.1", "means nothing to a WebSocket"),
    ],
)
def test_ice_servers_that_cannot_be_used(cli, dead_port, url, server, words):
    settings = f'kind = "pipecat"\nurl = "{url.format(dead_port)}"\nice_servers = [{{url = "{server}"}}]'
    Path("callsheet.toml").write_text(f"[targets.bot]\n{settings}")
    ran = run_suite(cli, "- wait: 2", "--target", "bot")
    assert (ran.code, words in ran.text) == (2, True), ran.text


def test_a_call_to_loopback_refuses_a_server_elsewhere():
    with pytest.raises(network.UsageError, match="stays on this machine"):
        network.check_ice_servers([network.IceServer(url="stun:stun.invalid")], "http://localhost/api/offer")
