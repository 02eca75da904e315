"""The gateway's flags and routes: `/ws` for chat apps, and `/jobs` for the `cron` command."""

import argparse
import logging
import os
import sqlite3
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from aiohttp import web

from callsheet_sample.gateway import DEFAULT_PORT, DEFAULT_TOKEN, TOKEN_VARIABLE
from callsheet_sample.gateway.agent import Agent
from callsheet_sample.gateway.connection import Connection
from callsheet_sample.gateway.faults import GATEWAY_FAULTS
from callsheet_sample.gateway.hub import Hub
from callsheet_sample.gateway.store import Store
from callsheet_sample.options import add_brain_arguments, brain_from
from callsheet_sample.serving import add_serving_arguments, serve

_SOCKET_PATH = "/ws"


class _NewJob(msgspec.Struct):
    name: str
    chat_id: str
    prompt: str
    due: Annotated[float, msgspec.Meta(ge=0, le=10**11)]
    every: Annotated[float, msgspec.Meta(ge=1, le=10**9)] | None = None


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="callsheet sample gateway",
        description="Serve a streaming chat gateway, at ws://HOST:PORT/ws, in front of the sample assistant.",
        epilog="Its scheduled jobs are managed with: callsheet sample gateway cron --help",
    )
    add_serving_arguments(parser, default_port=DEFAULT_PORT)
    add_brain_arguments(parser, GATEWAY_FAULTS)
    parser.add_argument(
        "--token", help=f"what clients must offer (default: {TOKEN_VARIABLE}, or {DEFAULT_TOKEN})"
    )
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="keep history here (default: until it stops)"
    )
    parser.add_argument("--legacy", action="store_true", help="send no read.receipt and no status")
    return parser


def build_app(arguments: argparse.Namespace, folder: Path) -> web.Application:
    token = (arguments.token or os.environ.get(TOKEN_VARIABLE, "")).strip() or DEFAULT_TOKEN
    hub = Hub(Store(folder), token, arguments.fault, arguments.legacy)
    agent = Agent(hub, brain_from(arguments, GATEWAY_FAULTS), is_model=bool(arguments.llm))

    async def chat(request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(timeout=1)
        await socket.prepare(request)
        await Connection(socket, agent).serve()
        return socket

    async def start(app: web.Application) -> None:
        hub.spawn(agent.run_jobs())

    async def stop(app: web.Application) -> None:
        await hub.stop()

    async def close(app: web.Application) -> None:
        hub.store.close()

    app = web.Application()
    app.add_routes([web.get(_SOCKET_PATH, chat), *_job_routes(hub)])
    app.on_startup.append(start)
    app.on_shutdown.append(stop)
    app.on_cleanup.append(close)
    return app


def _job_routes(hub: Hub) -> list[web.RouteDef]:
    def admit(request: web.Request) -> None:
        if not hub.admits(request.headers.get("Authorization", "").removeprefix("Bearer ")):
            raise web.HTTPUnauthorized(text="the token was not accepted")

    async def create(request: web.Request) -> web.Response:
        admit(request)
        try:
            job = msgspec.json.decode(await request.read(), type=_NewJob)
        except (ValueError, RecursionError) as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        if not hub.store.has_chat(job.chat_id):
            raise web.HTTPNotFound(text=f"there is no chat {job.chat_id}")
        return web.json_response(hub.store.add_job(job.name, job.chat_id, job.prompt, job.due, job.every))

    async def show(request: web.Request) -> web.Response:
        admit(request)
        return web.json_response(hub.store.jobs())

    async def remove(request: web.Request) -> web.Response:
        admit(request)
        if not hub.store.remove_job(request.match_info["job_id"]):
            raise web.HTTPNotFound(text="there is no such job")
        return web.json_response({})

    return [web.post("/jobs", create), web.get("/jobs", show), web.delete("/jobs/{job_id}", remove)]


def main(argv: Sequence[str]) -> int:
    arguments = build_parser().parse_args(argv)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    with tempfile.TemporaryDirectory(prefix="sample-gateway-") as scratch:
        try:
            app = build_app(arguments, arguments.data or Path(scratch))
        except (OSError, sqlite3.Error) as error:
            print(f"error: cannot keep data in {arguments.data or scratch}: {error}", file=sys.stderr)
            return 2
        serve(
            app,
            host=arguments.host,
            port=arguments.port,
            exit_with_stdin=arguments.exit_with_stdin,
            socket_path=_SOCKET_PATH,
        )
    return 0
