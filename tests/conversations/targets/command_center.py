"""A real server with the routes of Jarvis's command center, which says what a test scripts."""

import inspect
from typing import NamedTuple

from aiohttp import web

from tests.scripted import call

DONE = {"commands": [], "stop_reason": "complete", "assistant_message": "Done."}
GAVE_UP = DONE | {"assistant_message": "Maximum tool execution iterations reached."}
NO_CALL = "- {utterance: go, tool: null}"


def calling(name, **args):
    return {"stop_reason": "tool_calls", "tool_calls": [{"id": "c1", **call(name, **args)}]}


class Seen(NamedTuple):
    route: str
    body: dict
    headers: dict


def scripted_center(serve, *replies, started="success", routes=None):
    """Gives the target, and the requests that it gets. The command routes answer with `replies` in turn.

    A reply is JSON, a response, or an async function of the request. `routes` has such answers by route.
    """
    queue, seen = list(replies), []
    fixed = {
        "generate/date-context": {"current": {"datetime": "2030-06-02T01:00:00Z"}},
        "conversation/start": {"status": started},
        "conversation/end": {"status": "ok"},
        **(routes or {}),
    }

    async def handle(request):
        route, is_json = request.match_info["route"], request.content_type == "application/json"
        seen.append(Seen(route, await request.json() if is_json else dict(request.query), request.headers))
        reply = fixed[route] if route in fixed else queue.pop(0)
        reply = await reply(request) if inspect.iscoroutinefunction(reply) else reply
        return reply if isinstance(reply, web.StreamResponse) else web.json_response(reply)

    app = web.Application()
    app.router.add_route("*", "/api/v0/{route:.*}", handle)
    return f"jarvis:{serve(app)}", seen
