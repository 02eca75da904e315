"""The proxy's model service. MOCK echoes what it is sent; REST asks an OpenAI-compatible server."""

from collections.abc import Mapping
from typing import Any

from aiohttp import web
from msgspec import Struct

from callsheet_sample.chat_format import ChatMessage
from callsheet_sample.jarvis_http import read_body
from callsheet_sample.stack.peers import always, call, require, text_of_success

_OPENAI = "https://api.openai.com/v1"
# On the chat route, this model takes tools only while it does not reason.
_DEFAULT_MODEL = {"model": "gpt-6-luna", "reasoning_effort": "none"}


class _Chat(Struct):
    messages: list[ChatMessage]


def _model_settings(environment: Mapping[str, str]) -> dict[str, str]:
    settings = {"model": name} if (name := environment.get("LLM_MODEL")) else _DEFAULT_MODEL
    effort = environment.get("LLM_REASONING_EFFORT")
    return settings | {"reasoning_effort": effort} if effort else settings


def build_app(environment: Mapping[str, str]) -> web.Application:
    token, backend = environment["MODEL_SERVICE_TOKEN"], environment["JARVIS_LIVE_MODEL_BACKEND"]

    async def mock(request: web.Request) -> web.Response:
        said = " ".join(message.text for message in (await read_body(request, _Chat)).messages)
        message = {"role": "assistant", "content": f"[mock-text:mock] {said}"}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return web.json_response({"object": "chat.completion", "model": "mock", "choices": [choice]})

    async def rest(request: web.Request) -> web.Response:
        url, key = environment.get("LLM_URL") or _OPENAI, environment.get("OPENAI_API_KEY")
        answer = await call(
            "POST",
            f"{url.rstrip('/')}/chat/completions",
            json=await read_body(request, dict[str, Any]) | _model_settings(environment),
            headers={"Authorization": f"Bearer {key.strip()}"} if key else {},
        )
        # A refusal's own words stay here: they may quote the key.
        return web.json_response(text=text_of_success(answer, "the model's server"))

    backends = {"MOCK": mock, "REST": rest}
    if backend not in backends:
        raise ValueError(f"JARVIS_LIVE_MODEL_BACKEND must be {' or '.join(backends)}")

    async def chat(request: web.Request) -> web.Response:
        require(request, "X-Internal-Token", token)
        return await backends[backend](request)

    app = web.Application()
    app.router.add_get("/health", always({"status": "ok"}))
    app.router.add_post("/internal/model/chat", chat)
    return app
