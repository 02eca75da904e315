"""The LLM proxy: it checks the calling app with auth, and passes the chat on to its model service."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from aiohttp import web

from callsheet_sample.jarvis_http import read_body, refusal
from callsheet_sample.stack.peers import APP_ID, APP_KEY, call, text_of_success


def build_app(environment: Mapping[str, str]) -> web.Application:
    auth_url, model_url = environment["JARVIS_AUTH_BASE_URL"], environment["MODEL_SERVICE_URL"]
    internal = {"X-Internal-Token": environment["MODEL_SERVICE_TOKEN"]}

    async def health(request: web.Request) -> web.Response:
        with suppress(web.HTTPBadGateway):
            text_of_success(await call("GET", f"{model_url}/health"), "the model service")
            return web.json_response({"status": "healthy", "model_service": {"status": "ok"}})
        return web.json_response({"status": "degraded"}, status=503)

    async def complete(request: web.Request) -> web.Response:
        credentials = {name: request.headers.get(name, "") for name in (APP_ID, APP_KEY)}
        if (await call("GET", f"{auth_url}/internal/app-ping", headers=credentials)).status != 200:
            raise refusal(web.HTTPUnauthorized, "the app's credentials are missing or wrong")
        chat = await read_body(request, dict[str, Any])
        if chat.get("stream"):
            raise refusal(web.HTTPBadRequest, "the sample's proxy does not stream")
        return await call("POST", f"{model_url}/internal/model/chat", json=chat, headers=internal)

    app = web.Application()
    app.router.add_get("/health", health)
    app.router.add_post("/v1/chat/completions", complete)
    return app
