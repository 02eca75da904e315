"""The config service: a table that says where each service is."""

from collections.abc import Mapping
from typing import Any

import msgspec
from aiohttp import web

from callsheet_sample.jarvis_http import read_body, refusal
from callsheet_sample.stack.peers import always, require


class _Row(msgspec.Struct):
    name: str
    host: str
    port: int
    scheme: str = "http"
    health_path: str = "/health"
    description: str | None = None


def build_app(environment: Mapping[str, str]) -> web.Application:
    admin_token = environment["CONFIG_ADMIN_TOKEN"]
    rows: dict[str, dict[str, Any]] = {}

    async def register(request: web.Request) -> web.Response:
        require(request, "X-Admin-Token", admin_token)
        row = await read_body(request, _Row)
        if row.name in rows:
            raise refusal(web.HTTPConflict, f"{row.name} is already registered")
        derived = {"id": len(rows) + 1, "url": f"{row.scheme}://{row.host}:{row.port}"}
        rows[row.name] = msgspec.structs.asdict(row) | derived
        return web.json_response(rows[row.name], status=201)

    async def every_row(request: web.Request) -> web.Response:
        return web.json_response({"services": [rows[name] for name in sorted(rows)]})

    async def one_row(request: web.Request) -> web.Response:
        if request.match_info["name"] not in rows:
            raise refusal(web.HTTPNotFound, "no such service")
        return web.json_response(rows[request.match_info["name"]])

    app = web.Application()
    app.router.add_get("/health", always({"status": "ok"}))
    app.router.add_post("/services", register)
    app.router.add_get("/services", every_row)
    app.router.add_get("/services/{name}", one_row)
    return app
