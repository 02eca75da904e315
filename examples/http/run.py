"""Serve shop.py on loopback and run the suite on it. Flags are passed on.

python examples/http/run.py
"""

import asyncio
import os
import sys
from pathlib import Path

from aiohttp.test_utils import TestServer
from shop import create_app


async def run() -> int:
    async with TestServer(create_app()) as server:
        os.environ["SHOP_URL"] = f"http://127.0.0.1:{server.port}"
        command = [sys.executable, "-m", "callsheet", "run", *sys.argv[1:]]
        callsheet = await asyncio.create_subprocess_exec(*command, cwd=Path(__file__).parent)
        return await callsheet.wait()


sys.exit(asyncio.run(run()))
