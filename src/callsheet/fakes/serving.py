"""Running a fake as a process of its own."""

import asyncio
import errno
import signal
from contextlib import suppress

from aiohttp import web

from callsheet.model.errors import UsageError
from callsheet.support.terminal import say

LOOPBACK = "127.0.0.1"
_DRAIN_SECONDS = 0.2


def serve(app: web.Application, port: int) -> None:
    """Serve `app` on loopback until SIGTERM or Ctrl-C. Port 0 takes a free one; the first line names it."""
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(app, port))


async def _serve(app: web.Application, port: int) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        with suppress(NotImplementedError):  # Windows has no such handlers, and raises KeyboardInterrupt.
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=_DRAIN_SECONDS, handler_cancellation=True)
    await runner.setup()
    try:
        await _listen(runner, port)
        say(f"listening on http://{LOOPBACK}:{runner.addresses[0][1]}")
        await stopping.wait()
    finally:
        await runner.cleanup()


async def _listen(runner: web.AppRunner, port: int) -> None:
    try:
        await web.TCPSite(runner, LOOPBACK, port).start()
    except OSError as error:
        problem = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used: {error.strerror}"
        raise UsageError(
            f"port {port} {problem}", hint="choose another, or --port 0 for a free one"
        ) from error
