"""Jarvis's error envelopes, request bodies and node credentials, for any group of routes."""

import hmac
import json
import os
import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

Authenticate = Callable[[str], Awaitable[bool]]
"""Says whether the value of an `X-API-Key` header belongs to a node."""

_Body = TypeVar("_Body")


def refusal(kind: type[web.HTTPException], detail: str) -> web.HTTPException:
    return kind(text=json.dumps({"detail": detail}), content_type="application/json")


def malformed(place: str, why: str) -> web.HTTPException:
    body = {
        "error": "validation_error",
        "message": "The request is not valid",
        "details": [f"{place}: {why}"],
    }
    return web.HTTPBadRequest(text=json.dumps(body), content_type="application/json")


async def read_body(request: web.Request, shape: type[_Body]) -> _Body:
    """The JSON body as a msgspec type. Raises the 400 envelope if it is not one."""
    try:
        return msgspec.json.decode(await request.read(), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        why, _, path = str(error).partition(" - at ")
        fields = re.findall(r"\w+", path) + re.findall(r"missing required field `(\w+)`", why)
        raise malformed(" -> ".join(["body", *fields]), why) from None


def node_from_environment() -> Authenticate | None:
    """Accept the one node that JARVIS_NODE_ID and JARVIS_NODE_KEY name, if both are set."""
    node_id, node_key = os.environ.get("JARVIS_NODE_ID"), os.environ.get("JARVIS_NODE_KEY")
    if not (node_id and node_key):
        return None

    async def authenticate(api_key: str) -> bool:
        return hmac.compare_digest(os.fsencode(api_key), os.fsencode(f"{node_id}:{node_key}"))

    return authenticate


def for_nodes(handler: Handler, authenticate: Authenticate | None) -> Handler:
    """`handler` behind node credentials, or open to all without `authenticate`."""
    if authenticate is None:
        return handler

    async def guarded(request: web.Request) -> web.StreamResponse:
        if "X-API-Key" not in request.headers:
            raise malformed("header -> x-api-key", "Field required")
        if not await authenticate(request.headers["X-API-Key"]):
            raise refusal(web.HTTPUnauthorized, "Invalid API key")
        return await handler(request)

    return guarded
