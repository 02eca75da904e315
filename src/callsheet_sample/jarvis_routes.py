"""The sample as a Jarvis command center."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import msgspec
from aiohttp import web

from callsheet_sample.chat_format import check_tools
from callsheet_sample.command_center import CommandCenter, NotStartedError
from callsheet_sample.conversation import Brain
from callsheet_sample.date_context import date_context, now_in
from callsheet_sample.jarvis_http import Authenticate, for_nodes, malformed, read_body, refusal

PREFIX = "/api/v0"

Speak = Callable[[web.Request, str], Awaitable[web.StreamResponse]]
"""Answers a request with the audio of a reply's text."""


class _NodeContext(msgspec.Struct):
    timezone: str | None = None


class _Named(msgspec.Struct):
    conversation_id: str


class _Start(_Named):
    node_context: _NodeContext | None = None
    client_tools: list[dict[str, Any]] | None = None


class _Utterance(msgspec.Struct):
    voice_command: str


class _Command(_Named):
    voice_command: str


class _ToolResult(msgspec.Struct):
    tool_call_id: str
    output: Any


class _Continue(_Named):
    tool_results: list[_ToolResult]


def add_jarvis_routes(
    app: web.Application,
    brain: Brain,
    *,
    authenticate: Authenticate | None = None,
    speak: Speak | None = None,
) -> None:
    """Add the command center's routes. Without `speak`, its two streaming routes always answer 202."""
    routes = _Routes(CommandCenter(brain), speak)
    posts = {
        "/conversation/start": routes.start,
        "/conversation/end": _end,
        "/voice/command": routes.command,
        "/voice/command/stream": routes.command_stream,
        "/voice/command/continue": routes.resume,
        "/voice/command/continue/stream": routes.resume_stream,
        "/voice/acknowledge": _acknowledge,
    }
    app.add_routes(web.post(PREFIX + path, for_nodes(post, authenticate)) for path, post in posts.items())
    app.router.add_get(f"{PREFIX}/generate/date-context", for_nodes(_date_context, authenticate))
    app.router.add_get("/health", _health)
    app.router.add_get(f"{PREFIX}/health", _health)
    app.router.add_get(f"{PREFIX}/ping", _ping)


@dataclass(frozen=True, slots=True)
class _Routes:
    center: CommandCenter
    speak: Speak | None

    async def start(self, request: web.Request) -> web.Response:
        body = await read_body(request, _Start)
        zone = body.node_context.timezone if body.node_context else None
        try:
            tools = check_tools(body.client_tools)
        except ValueError as error:
            raise malformed("body -> client_tools", str(error)) from None
        try:
            now_in(zone)
        except ValueError as error:
            raise malformed("body -> node_context -> timezone", str(error)) from None
        self.center.start(body.conversation_id, tools, zone)
        return web.json_response({"status": "success", "conversation_id": body.conversation_id})

    async def command(self, request: web.Request) -> web.Response:
        return web.json_response(await self._command(request, web.HTTPUnprocessableEntity))

    async def command_stream(self, request: web.Request) -> web.StreamResponse:
        reply = await self._command(request, web.HTTPBadRequest)
        if reply["commands"] and reply["stop_reason"] != "error":
            raise refusal(web.HTTPInternalServerError, reply["commands"][0]["errors"]["message"])
        if self.speak and reply["assistant_message"]:
            return await self.speak(request, reply["assistant_message"])
        return web.json_response(reply | {"commands": []}, status=202)

    async def resume(self, request: web.Request) -> web.Response:
        return web.json_response(await self._resume(request, only_replies=False))

    async def resume_stream(self, request: web.Request) -> web.StreamResponse:
        if self.speak is None:
            await read_body(request, _Continue)
        elif text := (await self._resume(request, only_replies=True))["assistant_message"]:
            return await self.speak(request, text)
        return web.json_response({"fallback": "use_blocking_continue"}, status=202)

    async def _command(self, request: web.Request, not_started: type[web.HTTPException]) -> dict[str, Any]:
        body = await read_body(request, _Command)
        try:
            return await self.center.command(body.conversation_id, body.voice_command)
        except NotStartedError as error:
            raise refusal(not_started, str(error)) from None

    async def _resume(self, request: web.Request, *, only_replies: bool) -> dict[str, Any]:
        body = await read_body(request, _Continue)
        outputs = {result.tool_call_id: result.output for result in body.tool_results}
        try:
            return await self.center.resume(body.conversation_id, outputs, only_replies=only_replies)
        except NotStartedError as error:
            raise refusal(web.HTTPUnprocessableEntity, str(error)) from None


async def _end(request: web.Request) -> web.Response:
    body = await read_body(request, _Named)
    return web.json_response({"status": "ok", "conversation_id": body.conversation_id})


async def _acknowledge(request: web.Request) -> web.Response:
    await read_body(request, _Utterance)
    return web.json_response({"text": "One moment."})


async def _date_context(request: web.Request) -> web.Response:
    try:
        return web.json_response(date_context(now_in(request.query.get("timezone"))))
    except ValueError as error:
        return web.json_response({"error": str(error)}, status=500)


async def _health(request: web.Request) -> web.Response:
    extra: dict[str, Any] = (
        {"services": {}} if request.path.startswith(PREFIX) else {"service": "jarvis-command-center"}
    )
    return web.json_response({"status": "healthy", "timestamp": datetime.now(UTC).isoformat(), **extra})


async def _ping(request: web.Request) -> web.Response:
    return web.json_response({"message": "pong"})
