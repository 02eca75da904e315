"""Agents that are served by their makers' own packages, with a scripted model behind them.

with ag_ui_agent(model("Hi.").url) as url:
    run_suite(cli, suite, "--target", f"ag-ui:{url}")
"""

import socket
import threading
from contextlib import contextmanager

import uvicorn
from pydantic_ai import Agent, DeferredToolRequests, ModelRetry
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.ui.ag_ui import AGUIAdapter
from starlette.applications import Starlette
from starlette.routing import Route

from tests.scripted import completion, sse


def streamed(*answers):
    """`answers` for a scripted model whose client asks for a stream."""
    return [lambda _, answer=answer: _as_stream(answer) for answer in answers]


def _as_stream(answer):
    whole = completion(answer)
    (choice,) = whole["choices"]
    delta = choice["message"]
    if "tool_calls" in delta:
        delta = {**delta, "tool_calls": [{"index": n, **each} for n, each in enumerate(delta["tool_calls"])]}
    head = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    last = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    return sse(
        {**head, "choices": [{"index": 0, "delta": delta}]},
        {**head, "choices": [last], "usage": {**whole["usage"], "total_tokens": 12}},
    )


@contextmanager
def served(make_app):
    """Serve the ASGI application `make_app(address)` on a free loopback port, and give the address."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        config = uvicorn.Config(make_app(url), log_config=None, lifespan="off", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def cut_before(marker, app):
    """`app`, behind a proxy that ends each response, as if all were well, at the piece that has `marker`."""

    async def cutting(scope, receive, send):
        is_cut = False

        async def forward(message):
            nonlocal is_cut
            if not is_cut:
                is_cut = marker.encode() in message.get("body", b"")
                await send({"type": "http.response.body"} if is_cut else message)

        await app(scope, receive, forward)

    return cutting if marker else app


def shop_agent(model_url, refunded=None):
    """A Pydantic AI agent. With the list `refunded`, it has tools of its own, and adds to that list."""
    provider = OpenAIProvider(base_url=model_url, api_key="unused")
    provider.client.max_retries = 0
    agent = Agent(OpenAIChatModel("scripted", provider=provider), output_type=[str, DeferredToolRequests])
    if refunded is None:
        return agent

    @agent.tool_plain
    def find_order(number: int) -> dict:
        if number == 0:
            raise RuntimeError("the database is down")
        if number > 99:
            raise ModelRetry("Order numbers have two digits")
        return {"number": number, "status": "shipped"}

    @agent.tool_plain(requires_approval=True)
    def refund(number: int) -> dict:
        if number > 99:
            raise ModelRetry("Order numbers have two digits")
        refunded.append(number)
        return {"refunded": number}

    return agent


def ag_ui_agent(model_url, *, refunded=None, cut_at=None, agent=None):
    """Pydantic AI's AG-UI adapter. It asks the model at `model_url` for a stream."""
    agent = agent or shop_agent(model_url, refunded)

    async def run(request):
        return await AGUIAdapter.dispatch_request(
            request, agent=agent, include_usage=True, manage_system_prompt="client"
        )

    return served(lambda _: cut_before(cut_at, Starlette(routes=[Route("/", run, methods=["POST"])])))
