"""An OpenAI-style server that does next to nothing. Under /slow/v1 it answers after 50 ms."""

import asyncio
import json
import socket

from aiohttp import web

DELAY_SECONDS = 0.05


async def instant(request: web.Request) -> web.Response:
    seconds = int((await request.json())["messages"][-1]["content"].split()[-2])
    function = {"name": "set_timer", "arguments": json.dumps({"duration_seconds": seconds})}
    message = {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": function}]}
    return web.json_response({"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]})


async def slow(request: web.Request) -> web.Response:
    await asyncio.sleep(DELAY_SECONDS)
    return await instant(request)


if __name__ == "__main__":
    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", instant), web.post("/slow/v1/chat/completions", slow)])
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    web.run_app(app, sock=listener, print=None, access_log=None)
