"""Listen, announce the address and stop cleanly: shared by every server of the sample."""

import argparse
import asyncio
import contextlib
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable

from aiohttp import web

_SHUTDOWN_SECONDS = 0.5
_HIGHEST_PORT = 65535


def add_serving_arguments(parser: argparse.ArgumentParser, default_port: int) -> None:
    """Add the flags whose values `serve` takes."""
    parser.add_argument(
        "--port", type=_port, default=default_port, help="0 picks a free one (default: %(default)s)"
    )
    parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: %(default)s)")
    parser.add_argument("--exit-with-stdin", action="store_true", help="stop when standard input closes")


def serve(
    app: web.Application,
    *,
    host: str,
    port: int,
    exit_with_stdin: bool = False,
    socket_path: str | None = None,
) -> None:
    """Print `listening on http://HOST:PORT`, then serve until SIGINT, SIGTERM or the end of stdin.

    With `socket_path`, a second line gives that WebSocket's address.
    An address that cannot be used ends the process with one line on stderr and exit code 2.
    """
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]
        print(
            f"error: cannot listen on {host}:{port}: {reason}; try another --port or --host", file=sys.stderr
        )
        raise SystemExit(2) from None
    with listener, contextlib.suppress(KeyboardInterrupt):
        asyncio.run(_run(app, listener, exit_with_stdin, socket_path))


async def _run(
    app: web.Application, listener: socket.socket, exit_with_stdin: bool, socket_path: str | None
) -> None:
    loop = asyncio.get_running_loop()
    stop = asyncio.Event()
    with contextlib.suppress(NotImplementedError):  # Windows has only KeyboardInterrupt.
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, stop.set)
    if exit_with_stdin:
        _when_stdin_closes(lambda: loop.call_soon_threadsafe(stop.set))
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=_SHUTDOWN_SECONDS)
    await runner.setup()
    try:
        site = web.SockSite(runner, listener)
        await site.start()
        lines = [f"listening on {site.name}"]
        if socket_path:
            lines.append(f"clients connect to ws{site.name.removeprefix('http')}{socket_path}")
        print("\n".join(lines), flush=True)
        await stop.wait()
    finally:
        await runner.cleanup()


def _when_stdin_closes(callback: Callable[[], object]) -> None:
    def watch() -> None:
        # The raw descriptor: a daemon thread that holds sys.stdin's lock aborts the interpreter at exit.
        with contextlib.suppress(OSError):
            while os.read(0, 4096):
                pass
        with contextlib.suppress(RuntimeError):  # The loop has already stopped.
            callback()

    threading.Thread(target=watch, daemon=True).start()


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > _HIGHEST_PORT:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port: use 0 to {_HIGHEST_PORT}")
    return int(text)
