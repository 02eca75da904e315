"""The command center's routes that ask something of a node, through the MQTT broker."""

import asyncio
import json
import secrets
import uuid
from collections.abc import Set
from dataclasses import dataclass
from importlib.util import find_spec
from urllib.parse import urlsplit

import msgspec
from aiohttp import web

from callsheet_sample.jarvis_http import read_body, refusal
from callsheet_sample.jarvis_routes import PREFIX
from callsheet_sample.stack.discovery import AUTH, BROKER, Discovery
from callsheet_sample.stack.peers import call, is_same, text_of_success

_MQTT_PORT = 1883
_PUBLISH_SECONDS = 10


class _Package(msgspec.Struct):
    command_name: str
    github_repo_url: str
    git_tag: str | None = None


@dataclass(frozen=True, slots=True)
class NodeMessages:
    discovery: Discovery
    admin_key: str
    nodes: Set[str]

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post(PREFIX + "/nodes/{node}/settings/requests", self._request_settings),
            web.post(PREFIX + "/admin/nodes/{node}/factory-reset", self._reset),
            web.post(PREFIX + "/nodes/{node}/package-install", self._install),
        ]

    async def _request_settings(self, request: web.Request) -> web.Response:
        await self._require_user(request)
        message = {"node_id": request.match_info["node"], "request_id": str(uuid.uuid4())}
        await self._send(request.match_info["node"], "settings/request", message)
        return web.json_response(message, status=201)

    async def _reset(self, request: web.Request) -> web.Response:
        await self._require_user(request)
        node, task, token = request.match_info["node"], str(uuid.uuid4()), secrets.token_hex(24)
        await self._send(node, "factory-reset", {"node_id": node, "request_id": token, "task_id": task})
        return web.json_response({"task_id": task, "reset_token": token})

    async def _install(self, request: web.Request) -> web.Response:
        if not is_same(request.headers.get("X-API-Key", ""), self.admin_key):
            await self._require_user(request)
        package, install = msgspec.structs.asdict(await read_body(request, _Package)), str(uuid.uuid4())
        await self._send(request.match_info["node"], "package-install", package | {"request_id": install})
        return web.json_response(package | {"id": install}, status=201)

    async def _require_user(self, request: web.Request) -> None:
        token = {"Authorization": request.headers.get("Authorization", "")}
        answer = await call("GET", f"{await self.discovery.url_of(AUTH)}/auth/me", headers=token)
        if answer.status == 401:
            raise refusal(web.HTTPUnauthorized, "the user's token is missing or wrong")
        text_of_success(answer, "auth")

    async def _send(self, node: str, suffix: str, message: dict[str, str]) -> None:
        if node not in self.nodes:
            raise refusal(web.HTTPNotFound, "no such node")
        if not find_spec("paho"):
            raise refusal(web.HTTPNotImplemented, 'in the callsheet checkout, run: pip install ".[stack]"')
        broker = await self.discovery.url_of(BROKER)
        try:
            await asyncio.to_thread(_publish, broker, f"jarvis/nodes/{node}/{suffix}", json.dumps(message))
        except (OSError, RuntimeError, ValueError) as error:
            raise refusal(web.HTTPBadGateway, f"the MQTT broker did not take the message: {error}") from None


def _publish(broker: str, topic: str, payload: str) -> None:
    """Returns once the broker has the message. paho's `publish.single` would wait for ever."""
    from paho.mqtt.client import Client
    from paho.mqtt.enums import CallbackAPIVersion

    address, client = urlsplit(broker), Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
    client.connect(address.hostname or "", address.port or _MQTT_PORT)
    client.loop_start()
    try:
        sent = client.publish(topic, payload, qos=1)
        sent.wait_for_publish(_PUBLISH_SECONDS)
        if not sent.is_published():
            raise TimeoutError(f"no answer within {_PUBLISH_SECONDS} s")
    finally:
        client.disconnect()
        client.loop_stop()
