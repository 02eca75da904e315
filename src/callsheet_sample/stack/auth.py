"""The auth service: keys for apps and nodes, and one household."""

import secrets
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field

from aiohttp import web
from msgspec import Struct

from callsheet_sample.jarvis_http import read_body, refusal
from callsheet_sample.stack.peers import APP_ID, APP_KEY, always, is_same, require


class _App(Struct):
    app_id: str
    name: str


class _NewNode(Struct):
    node_id: str
    household_id: str
    services: list[str] | None = None


class _NodeLogin(Struct):
    node_id: str
    node_key: str
    service_id: str


@dataclass
class _Auth:
    admin_token: str
    household: str | None = None
    user_token: str | None = None
    app_keys: dict[str, str] = field(default_factory=dict)
    node_keys: dict[str, str] = field(default_factory=dict)
    node_services: dict[str, set[str]] = field(default_factory=dict)

    async def add_app(self, request: web.Request) -> web.Response:
        require(request, "X-Jarvis-Admin-Token", self.admin_token)
        app = await read_body(request, _App)
        key = _issue(self.app_keys, app.app_id)
        return web.json_response({"app_id": app.app_id, "name": app.name, "key": key}, status=201)

    async def set_up(self, request: web.Request) -> web.Response:
        if self.household:
            raise refusal(web.HTTPConflict, "already set up")
        self.household = str(uuid.uuid4())
        self.user_token = secrets.token_hex(24)
        token = {"access_token": self.user_token, "token_type": "bearer"}
        return web.json_response(token | {"household_id": self.household}, status=201)

    async def user(self, request: web.Request) -> web.Response:
        require(request, "Authorization", self.user_token and f"Bearer {self.user_token}")
        return web.json_response({"household_id": self.household})

    async def ping(self, request: web.Request) -> web.Response:
        return web.json_response({"app_id": self._calling_app(request)})

    async def add_node(self, request: web.Request) -> web.Response:
        app_id = self._calling_app(request)
        node = await read_body(request, _NewNode)
        if node.household_id != self.household:
            raise refusal(web.HTTPNotFound, "no such household")
        key = _issue(self.node_keys, node.node_id)
        self.node_services[node.node_id] = {app_id, *(node.services or ())}
        return web.json_response({"node_id": node.node_id, "node_key": key}, status=201)

    async def validate_node(self, request: web.Request) -> web.Response:
        self._calling_app(request)
        login = await read_body(request, _NodeLogin)
        if not is_same(login.node_key, self.node_keys.get(login.node_id)):
            return web.json_response({"valid": False, "reason": "unknown node or wrong key"})
        if login.service_id not in self.node_services[login.node_id]:
            return web.json_response({"valid": False, "reason": "the node may not use that service"})
        return web.json_response({"valid": True, "node_id": login.node_id, "household_id": self.household})

    def _calling_app(self, request: web.Request) -> str:
        app_id = request.headers.get(APP_ID, "")
        require(request, APP_KEY, self.app_keys.get(app_id))
        return app_id


def _issue(keys: dict[str, str], owner: str) -> str:
    if owner in keys:
        raise refusal(web.HTTPBadRequest, f"{owner} already exists")
    return keys.setdefault(owner, secrets.token_hex(24))


def build_app(environment: Mapping[str, str]) -> web.Application:
    auth = _Auth(environment["AUTH_ADMIN_TOKEN"])
    app = web.Application()
    app.router.add_get("/health", always({"status": "ok"}))
    app.router.add_post("/admin/app-clients", auth.add_app)
    app.router.add_post("/auth/setup", auth.set_up)
    app.router.add_get("/auth/me", auth.user)
    app.router.add_get("/internal/app-ping", auth.ping)
    app.router.add_post("/internal/nodes/register", auth.add_node)
    app.router.add_post("/internal/validate-node", auth.validate_node)
    return app
