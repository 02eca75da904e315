"""Recording WebSocket exchanges with the real Home Assistant, and playing them back.

A tape is a JSON Lines file: a header, then each command that we sent with all that came back before the next.
Playing answers a command only if the same one was recorded, and pings, which are not recorded.
"""

import asyncio
import json
import time

import aiohttp
from aiohttp import web

FORMAT_VERSION = 1
TOKENS = {"admin": "token-of-an-administrator", "guest": "token-of-a-guest"}
_NOTICEABLE_SECONDS = 0.25


class Tape:
    def __init__(self, path):
        self.path = path
        self.sent = []
        self.cut_at = None  # A command at which the connection is dropped.

    def app(self):
        app = web.Application()
        app.router.add_get("/api/websocket", self._accept)
        return app

    def commands(self, kind):
        return [command for command in self.sent if command["type"] == kind]

    async def _accept(self, request):
        socket = web.WebSocketResponse()
        if not socket.can_prepare(request):
            raise web.HTTPBadRequest
        await socket.prepare(request)
        await self.talk(socket)
        return socket

    async def commands_from(self, socket):
        async for frame in socket:
            command = frame.json()
            if self.cut_at and self.cut_at.items() <= command.items():
                await socket.close()
                return
            self.sent.append(command)
            if command["type"] == "ping":
                await self.pong(socket, command)
            else:
                yield command

    async def pong(self, socket, ping):
        await socket.send_json({"id": ping["id"], "type": "pong"})


class Recorder(Tape):
    def __init__(self, path, instance):
        super().__init__(path)
        self.instance = instance
        self.real_tokens = {
            TOKENS["admin"]: instance.token,
            TOKENS["guest"]: (instance.setup_result or {}).get("guest_token"),
        }
        self.exchanges = []

    async def talk(self, socket):
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(self.instance.websocket_url) as real,
        ):
            self._begin({"type": "connect"})
            relay = asyncio.create_task(self._relay(real, socket))
            async for command in self.commands_from(socket):
                self._begin(dict(command))
                if token := command.get("access_token"):
                    command = command | {"access_token": self.real_tokens.get(token, token)}
                await real.send_json(command)
            relay.cancel()

    def _begin(self, command):
        self.exchanges.append({"sent": command, "got": []})
        self.last_heard = time.monotonic()

    async def _relay(self, real, socket):
        async for frame in real:
            message, pause = frame.json(), time.monotonic() - self.last_heard
            self.last_heard = time.monotonic()
            # Concurrent commands are answered in any order, so a result is filed under its own.
            own = [each for each in self.exchanges if each["sent"].get("id", 0) == message.get("id")]
            got = (own if message["type"] == "result" else self.exchanges)[-1]["got"]
            if pause > _NOTICEABLE_SECONDS and any(each["type"] == "result" for each in got):
                got.append({"type": "pause", "seconds": round(pause, 1)})
            got.append(message)
            await socket.send_json(message)

    def finish(self):
        header = {
            "format_version": FORMAT_VERSION,
            "recorded_from": self.exchanges[0]["got"][0]["ha_version"],
        }
        lines = [json.dumps(line, separators=(",", ":")) + "\n" for line in (header, *self.exchanges)]
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_text("".join(lines))


class Player(Tape):
    def __init__(self, path):
        super().__init__(path)
        header, *self.unplayed = map(json.loads, path.read_text().splitlines())
        assert header["format_version"] == FORMAT_VERSION
        self.unrecorded = []

    async def talk(self, socket):
        live_ids, late = {}, []
        await self._play(socket, self._take({"type": "connect"}, live_ids), live_ids, late)
        async for command in self.commands_from(socket):
            answers = self._take(command, live_ids)
            if answers is None:
                self.unrecorded.append(command)
                await socket.close()
            else:
                await self._play(socket, answers, live_ids, late)
        for task in late:
            task.cancel()

    def _take(self, command, live_ids):
        for exchange in self.unplayed:
            recorded = dict(exchange["sent"])
            if "subscription" in recorded:
                recorded["subscription"] = live_ids.get(recorded["subscription"])
            if recorded | {"id": 0} == command | {"id": 0}:
                self.unplayed.remove(exchange)
                live_ids[recorded.get("id")] = command.get("id")
                return exchange["got"]
        return None

    async def _play(self, socket, messages, live_ids, late, *, after=0):
        await asyncio.sleep(after)
        for index, message in enumerate(messages, 1):
            if message["type"] == "pause":
                rest = self._play(socket, messages[index:], live_ids, late, after=message["seconds"])
                late.append(asyncio.create_task(rest))
                return
            await socket.send_json(message | {"id": live_ids[message["id"]]} if "id" in message else message)

    def finish(self):
        assert not self.unrecorded, "these commands were never recorded: see conftest.py"
        assert not [exchange["sent"] for exchange in self.unplayed], "these commands were not sent"
