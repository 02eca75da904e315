import asyncio
import os
import signal
import socket
import sys
import textwrap
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest
from aiohttp import web

from callsheet.cli import main
from callsheet.support import secrets
from callsheet.support.sample_process import sample_process
from tests.scripted import ScriptedModel

CREDENTIAL_PREFIXES = (
    "OPENAI_",
    "ANTHROPIC_",
    "JARVIS_",
    "HASS_",
    "NEXUS_",
    "ANDROID_TOKEN",
    "INTEGRATION_",
    "GITHUB_",
)


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err


@pytest.fixture(scope="session", autouse=True)
def _no_real_credentials():
    for name in [name for name in os.environ if name.startswith(CREDENTIAL_PREFIXES)]:
        del os.environ[name]


@pytest.fixture(autouse=True)
def _signals_as_in_a_terminal():
    """A background job inherits SIGINT as ignored, and `nohup` SIGHUP. So would our own children."""
    for number, handler in {signal.SIGINT: signal.default_int_handler, signal.SIGHUP: signal.SIG_DFL}.items():
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, handler)


@pytest.fixture(autouse=True)
def _forget_secrets():
    yield
    secrets.forget_all()


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """Run `callsheet ARGS` in this process, with `tmp_path` as the working folder."""
    monkeypatch.chdir(tmp_path)

    def run(*args):
        capfd.readouterr()
        code = main([str(arg) for arg in args])
        return Finished(code, *capfd.readouterr())

    return run


@pytest.fixture
def serve():
    """Serve an aiohttp application on a free loopback port, from another thread, and give its address."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    runners = []

    async def start(app):
        runner = web.AppRunner(app, shutdown_timeout=0.05, handler_cancellation=True)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        runners.append(runner)
        return f"http://127.0.0.1:{runner.addresses[0][1]}"

    yield lambda app: asyncio.run_coroutine_threadsafe(start(app), loop).result()
    for runner in runners:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture
def fast_forward(monkeypatch):
    """`fast_forward(600)` puts the clock of every event loop ahead, from any thread.

    A test can then set a long time limit and have it run out at the step that hangs, and at no other.
    """
    loops, skipped = set(), []

    def now(loop):
        loops.add(loop)
        return time.monotonic() + sum(skipped)

    def skip(seconds):
        skipped.append(seconds)
        for loop in loops.copy():
            with suppress(RuntimeError):  # It has closed.
                loop.call_soon_threadsafe(lambda: None)  # Wakes it to look at its timers.

    monkeypatch.setattr(asyncio.BaseEventLoop, "time", now)
    return skip


@pytest.fixture
def dead_port():
    """A loopback port that refuses connections: ours for the whole test, and never listening."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture(scope="session")
def sample_url():
    with sample_process() as url:
        yield url


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the outside data in ../shared is not here")
    return folder


@pytest.fixture
def model(serve):
    """`model("Hi.", call("lamp"))` starts a scripted OpenAI-style server."""
    return lambda *answers: ScriptedModel(serve, *answers)


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Write a module of the user's in the working folder, and forget it after the test."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    names = []

    def write(name, source):
        (tmp_path / f"{name}.py").write_text(textwrap.dedent(source))
        sys.modules.pop(name, None)
        names.append(name)

    yield write
    for name in names:
        sys.modules.pop(name, None)
