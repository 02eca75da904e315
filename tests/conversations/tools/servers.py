"""An MCP server with tools that misbehave. With a file descriptor as its argument it serves HTTP there."""

import asyncio
import os
import subprocess
import sys
import time
from pathlib import Path

from mcp.server.mcpserver import Image, MCPServer

server = MCPServer("unruly")


@server.tool()
def about() -> dict:
    """Say how this process was started."""
    return {"pid": os.getpid(), "arguments": sys.argv[1:], "folder": str(Path.cwd()), "key": os.getenv("KEY")}


@server.tool()
def picture():
    return ["Here:", Image(data=b"png", format="png")]


@server.tool()
def echo_list(value: list) -> list[dict | str]:
    return value


@server.tool()
def echo_object(value: dict) -> dict[str, int]:
    return value


@server.tool()
def echo_text(value: str) -> str:
    return value


@server.tool()
def die():
    print("out of memory", file=sys.stderr, flush=True)
    os._exit(1)


@server.tool()
async def dawdle():
    await asyncio.sleep(300)


@server.tool()
async def freeze():
    Path("frozen").touch()
    time.sleep(300)  # noqa: ASYNC251


@server.tool()
async def spawn():
    child = await asyncio.create_subprocess_exec(
        "sleep", "300", stdout=subprocess.DEVNULL, start_new_session=True
    )
    Path("child.pid").write_text(str(child.pid))
    await asyncio.sleep(300)


if sys.argv[1:2] == ["--http"]:
    import uvicorn

    uvicorn.run(server.streamable_http_app(), fd=int(sys.argv[2]), log_level="critical")
else:
    server.run()
