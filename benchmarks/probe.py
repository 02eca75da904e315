"""How soon `callsheet probe` says hello, against a bare aiohttp script; and its peak memory.

python -m benchmarks.probe
"""

import asyncio
import hashlib
import statistics
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from aiohttp import web

ROUNDS = 21
FILE_BYTES = 500_000_000
CHUNK = bytes(100_000)
CHATTER_SECONDS = 20

BARE_SCRIPT = """
import asyncio, sys, aiohttp
async def main():
    async with aiohttp.ClientSession() as session, session.ws_connect(sys.argv[1]) as socket:
        await socket.send_json({"v": 1, "type": "hello", "payload": {"token": "bench-token"}})
        await socket.receive_json()
asyncio.run(main())
"""
# A process of its own, so that each probe's peak is read apart from the others'.
PEAK_OF_CHILD = """
import resource, subprocess, sys
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
unit = 1 if sys.platform == "darwin" else 1024
print(code, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit)
"""


class Gateway:
    """Notes when each hello arrives, swallows uploads, and answers a message with a file or with chatter."""

    def __init__(self):
        self.greeted_at = 0.0

    async def handle(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)

        async def send(kind, **payload):
            await socket.send_json({"v": 1, "type": kind, "payload": payload})

        with suppress(ConnectionError):
            async for message in socket:
                kind, payload = message.json()["type"], message.json()["payload"]
                await getattr(self, kind.replace(".", "_"))(socket, send, payload)
        return socket

    async def hello(self, socket, send, payload):
        self.greeted_at = time.perf_counter()
        await send("hello.ack", cursor=0, chat_id="main")

    async def media_upload(self, socket, send, payload):
        size, digest = 0, hashlib.sha256()
        while size < payload["size"]:
            chunk = await socket.receive_bytes()
            size += len(chunk)
            digest.update(chunk)
        await send("media.ack", media_id="m", size=size, sha256=digest.hexdigest())

    async def message_send(self, socket, send, payload):
        await send("message", role="user", **payload)
        while payload["text"] == "chatter":
            await send("commentary", text="still thinking " * 20)
            await asyncio.sleep(0)
        digest = hashlib.sha256()
        for _ in range(FILE_BYTES // len(CHUNK)):
            digest.update(CHUNK)
        await send("message", role="assistant", message_id="a", text="here")
        await send("media.offer", media_id="m", name="big", size=FILE_BYTES, sha256=digest.hexdigest())

    async def media_pull(self, socket, send, payload):
        for _ in range(FILE_BYTES // len(CHUNK)):
            await socket.send_bytes(CHUNK)
        await send("media.end", media_id="m")


async def python(folder, *words):
    process = await asyncio.create_subprocess_exec(
        sys.executable, *words, cwd=folder, stdout=asyncio.subprocess.PIPE
    )
    output, _ = await process.communicate()
    if process.returncode:
        raise SystemExit(f"a measured command exited with {process.returncode}")
    return output


async def show_start_up(gateway, folder, commands):
    seconds = {name: [] for name in commands}
    for _ in range(ROUNDS + 1):
        for name, words in commands.items():
            started = time.perf_counter()
            await python(folder, *words)
            seconds[name].append(gateway.greeted_at - started)
    medians = {name: statistics.median(each[1:]) for name, each in seconds.items()}  # The first warms caches.
    print(f"| From start to `hello`, median of {ROUNDS} | Time | Ratio |\n|---|---|---|")
    for name, median in medians.items():
        print(f"| {name} | {median * 1000:.0f} ms | {median / medians['bare aiohttp script']:.2f} |")


async def show_memory(folder, probe):
    size = f"{FILE_BYTES // 10**6} MB"
    jobs = {
        "`hello` alone": (0, []),
        f"pull and keep {size}": (0, ["--send", "file", "--pull-offer", "--download-dir", "."]),
        f"upload {size}": (0, ["--upload", "big"]),
        f"{CHATTER_SECONDS} s of endless chatter": (6, ["--send", "chatter", f"--timeout={CHATTER_SECONDS}"]),
    }
    print("\n| Probe | Peak memory | Ratio |\n|---|---|---|")
    peaks = []
    for name, (wanted, flags) in jobs.items():
        code, peak = map(
            int, (await python(folder, "-c", PEAK_OF_CHILD, sys.executable, *probe, *flags)).split()
        )
        if code != wanted:
            raise SystemExit(f"{name}: the probe exited with {code}, not {wanted}")
        peaks.append(peak)
        print(f"| {name} | {peak / 10**6:.0f} MB | {peak / peaks[0]:.2f} |")


async def main():
    gateway, app = Gateway(), web.Application()
    app.add_routes([web.get("/ws", gateway.handle)])
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    url = f"ws://127.0.0.1:{runner.addresses[0][1]}/ws"
    probe = ["-m", "callsheet", "probe", "--url", url, "--token", "bench-token"]
    try:
        with tempfile.TemporaryDirectory() as name:
            commands = {"bare aiohttp script": ["-c", BARE_SCRIPT, url], "`callsheet probe`": probe}
            await show_start_up(gateway, Path(name), commands)
            await show_memory(Path(name), probe)
    finally:
        await runner.cleanup()


if __name__ == "__main__":
    asyncio.run(main())
