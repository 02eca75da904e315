"""What the model, whisper and TTS fakes share: health, scripted faults, and the log of requests."""

import asyncio
from collections import deque
from typing import Any, TypeVar

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from callsheet.fakes.script import Entry
from callsheet.support.secret_sources import sounds_secret
from callsheet.support.secrets import MASK
from callsheet.support.terminal import warn

MAX_REQUEST_BYTES = 25 * 2**20  # What Jarvis's whisper and OpenAI's both take.
KEPT_REQUESTS = 1000

_LOG_PATH = "/fake/requests"
_UNLOGGED = (_LOG_PATH, "/health", "/ping")
_RECORD = web.RequestKey("record", dict[str, Any])
_Shape = TypeVar("_Shape")


class RefusalError(Exception):
    """Answers the request with an error status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def fake_service(**health: object) -> web.Application:
    """An application with `/health`, `/ping` and the request log, for a fake to add its routes to."""
    received: deque[dict[str, Any]] = deque(maxlen=KEPT_REQUESTS)

    @web.middleware
    async def logged(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path in _UNLOGGED:
            return await handler(request)
        headers, query = _masked(request.headers), _masked(request.query)
        asked = {"method": request.method, "path": request.path, "query": query, "headers": headers}
        record: dict[str, Any] = {**asked, "body": None, "matched": None, "status": None}
        request[_RECORD] = record
        received.append(record)
        response = await _answer(request, handler)
        note(request, status=response.status)
        warn(f"{request.method} {request.path} {response.status} matched: {record['matched'] or 'nothing'}")
        return response

    async def show_log(_: web.Request) -> web.Response:
        return web.json_response({"requests": list(received)})

    async def clear_log(_: web.Request) -> web.Response:
        received.clear()
        return web.Response(status=204)

    app = web.Application(middlewares=[logged], client_max_size=MAX_REQUEST_BYTES)
    app.router.add_get("/health", constant({"status": "ok", "fake": True, **health}))
    app.router.add_get("/ping", constant({"message": "pong"}))
    app.router.add_get(_LOG_PATH, show_log)
    app.router.add_delete(_LOG_PATH, clear_log)
    return app


def constant(answer: dict[str, Any]) -> Handler:
    async def handle(_: web.Request) -> web.Response:
        return web.json_response(answer)

    return handle


def note(request: web.Request, **facts: object) -> None:
    """Add to what the log says about `request`."""
    request[_RECORD].update(facts)


async def json_body(request: web.Request, shape: type[_Shape]) -> _Shape:
    try:
        body = msgspec.json.decode(await request.read())
        note(request, body=body)
        return msgspec.convert(body, shape)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise RefusalError(400, f"the request is not valid: {error}") from error


async def play(request: web.Request, entry: Entry | None) -> None:
    """Wait, and then fail, if `entry` says so."""
    if entry is None:
        return
    note(request, matched=entry.pattern)
    await asyncio.sleep(entry.delay)
    if entry.error:
        raise RefusalError(entry.error.status, entry.error.message)


async def _answer(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except RefusalError as refusal:
        return _error(refusal.status, str(refusal))
    except web.HTTPError as error:
        return _error(error.status, error.reason)
    except TimeoutError:
        return _error(500, "a pattern in the responses file took too long to match")


def _error(status: int, message: str) -> web.Response:
    """OpenAI's clients read `error`, and Jarvis's `detail`."""
    error = {"type": "fake_error", "message": message, "code": None}
    return web.json_response({"error": error, "detail": {"error": error}}, status=status)


def _masked(pairs: Any) -> dict[str, str]:
    return {name: MASK if sounds_secret(name) else value for name, value in pairs.items()}
