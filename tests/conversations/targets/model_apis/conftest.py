"""Scripted servers for the Responses and Messages APIs, for what LiteLLM cannot be made to send."""

import json
from pathlib import Path

import pytest
from aiohttp import web

from tests.scripted import run_suite

ROUTES = {"responses": "/v1/responses", "anthropic": "/v1/messages"}


class ScriptedApi:
    """Gives `replies` in turn, and then the last again. A dict is sent as JSON, and a list as a stream."""

    def __init__(self, serve, kind, *replies):
        self.replies, self.requests, self.headers = replies, [], []
        app = web.Application()
        app.router.add_post(ROUTES[kind], self._answer)
        self.url = serve(app) + "/v1"
        self.target = f"{kind}:{self.url}"

    async def _answer(self, request):
        reply = self.replies[min(len(self.requests), len(self.replies) - 1)]
        self.requests.append(await request.json())
        self.headers.append(request.headers)
        if isinstance(reply, list):
            return web.Response(text="".join(map(_as_event, reply)), content_type="text/event-stream")
        return web.json_response(reply) if isinstance(reply, dict) else reply


def _as_event(event):
    return event if isinstance(event, str) else f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


@pytest.fixture
def api(serve):
    return lambda kind, *replies: ScriptedApi(serve, kind, *replies)


@pytest.fixture
def run_on(cli, api):
    """`run_on(kind, suite, *replies)` gives the run, whose `server` has the requests."""

    def run(kind, suite, *replies, config="", flags=()):
        server = api(kind, *replies)
        Path("callsheet.toml").write_text(f'[targets.api]\nkind = "{kind}"\nurl = "{server.url}"\n{config}')
        ran = run_suite(cli, suite, "--target", "api", *flags)
        ran.server = server
        if ran.results and (attempts := ran.entries[0]["detail"].get("attempts")):
            ran.turns = attempts[0]["transcript"]["turns"]
        return ran

    return run
