"""The command center: the sample's conversations, with auth, the model and speech each a hop away."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from aiohttp import web
from aiohttp.typedefs import Handler
from msgspec import Struct

from callsheet_sample.jarvis_http import for_nodes, read_body
from callsheet_sample.jarvis_routes import PREFIX, add_jarvis_routes
from callsheet_sample.stack.discovery import AUTH, TTS, WHISPER, Discovery
from callsheet_sample.stack.node_messages import NodeMessages
from callsheet_sample.stack.peers import APP_ID, require, text_of_success
from callsheet_sample.stack.proxy_brain import ProxyBrain

_MAX_UPLOAD_BYTES = 25 * 2**20
_MEDIA = {
    "/media/whisper/transcribe": (WHISPER, "/transcribe"),
    "/media/tts/speak": (TTS, "/speak"),
    "/media/tts/speak/stream": (TTS, "/speak/stream"),
}


class _NewNode(Struct):
    node_id: str
    household_id: str
    room: str


@dataclass(frozen=True, slots=True)
class _Hops:
    discovery: Discovery
    admin_key: str
    nodes: set[str] = field(default_factory=set)

    async def is_node(self, api_key: str) -> bool:
        node_id, _, node_key = api_key.partition(":")
        # Auth lets a node use the app that registered it, which it knows by this id.
        login = {"node_id": node_id, "node_key": node_key, "service_id": self.discovery.credentials[APP_ID]}
        answer = await self.discovery.post(AUTH, "/internal/validate-node", json=login)
        return json.loads(text_of_success(answer, "auth"))["valid"] is True

    async def add_node(self, request: web.Request) -> web.Response:
        require(request, "X-API-Key", self.admin_key)
        node = await read_body(request, _NewNode)
        asked = {"node_id": node.node_id, "household_id": node.household_id, "name": node.node_id}
        answer = await self.discovery.post(AUTH, "/internal/nodes/register", json=asked)
        if answer.status in (400, 404):
            return answer
        registered = json.loads(text_of_success(answer, "auth"))
        self.nodes.add(node.node_id)
        return web.json_response(registered | {"room": node.room})

    async def speak(self, request: web.Request, text: str) -> web.Response:
        audio = await self.discovery.post(TTS, "/speak/stream", json={"text": text})
        audio.headers["X-Assistant-Message"] = quote(text)
        return audio

    def relay(self, service: str, path: str) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            headers = {"Content-Type": request.headers.get("Content-Type", "application/json")}
            return await self.discovery.post(service, path, data=await request.read(), headers=headers)

        return for_nodes(handle, self.is_node)


def build_app(environment: Mapping[str, str]) -> web.Application:
    hops = _Hops(Discovery(environment), environment["ADMIN_API_KEY"])
    app = web.Application(client_max_size=_MAX_UPLOAD_BYTES)
    add_jarvis_routes(app, ProxyBrain(hops.discovery), authenticate=hops.is_node, speak=hops.speak)
    app.router.add_post(f"{PREFIX}/admin/nodes", hops.add_node)
    app.add_routes(web.post(PREFIX + route, hops.relay(*target)) for route, target in _MEDIA.items())
    app.add_routes(NodeMessages(hops.discovery, hops.admin_key, hops.nodes).routes())
    return app
