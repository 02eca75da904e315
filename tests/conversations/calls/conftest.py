"""Calls go over real sockets to a scripted agent, but on a clock that skips the waiting and never stalls."""

import asyncio
import selectors
import socket

import pytest
from aiohttp import web

from benchmarks.servers.scripted_agent import Script, application
from tests.scripted import run_suite


class SkippingSelector(selectors.DefaultSelector):
    """While frames are due every 20 ms, a wait for the next takes no real time."""

    now = 0.0

    def select(self, timeout=None):
        if ready := super().select(0):
            return ready
        if timeout is None or timeout > 0.021:
            ready = super().select(timeout)
        if not ready:
            self.now += timeout or 0
        return ready


@pytest.fixture
def on_our_clock(monkeypatch):
    """Serves an application on the run's own event loop, and gives its address."""
    listening = socket.create_server(("127.0.0.1", 0))
    monkeypatch.setattr("psutil.getloadavg", lambda: (0, 0, 0))

    def serve(app):
        async def serving(loop):
            runner = web.AppRunner(app, shutdown_timeout=0.01)
            await runner.setup()
            await web.SockSite(runner, listening.dup()).start()
            try:
                await loop.create_future()
            finally:
                await runner.cleanup()

        def new_loop():
            monkeypatch.setattr(asyncio.events, "new_event_loop", ordinary_loop)
            monkeypatch.setattr(asyncio, "new_event_loop", ordinary_loop)
            selector = SkippingSelector()
            loop = asyncio.SelectorEventLoop(selector)
            loop.time = lambda: selector.now
            serve.clock, serve.task = selector, loop.create_task(serving(loop))
            return loop

        monkeypatch.setattr(asyncio.events, "new_event_loop", new_loop)
        monkeypatch.setattr(asyncio, "new_event_loop", new_loop)
        return f"ws://127.0.0.1:{listening.getsockname()[1]}"

    ordinary_loop = asyncio.events.new_event_loop
    with listening:
        yield serve


@pytest.fixture
def phone(cli, on_our_clock):
    """Runs one case against an agent that gives `replies`, and checks that a replay agrees."""

    def run(turns, *replies, protocol="pipecat", top="", flags=(), **script):
        run.script = Script(list(replies), **script)
        run.suite = f"{top}\ncases: [{{id: call, turns: [{turns}]}}]"
        target = f"{protocol}:{on_our_clock(application(run.script))}/{protocol}"
        live = run_suite(cli, run.suite, "--target", target, *flags)
        assert live.entries, live.text
        again = run_suite(cli, run.suite, "--replay", "out.json", output="again.json")
        assert again.entries, again.text
        assert (again.verdict, again.warnings) == (live.verdict, live.warnings), again.text
        return live

    return run
