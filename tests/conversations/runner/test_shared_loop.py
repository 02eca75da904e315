"""What async targets, tools and hooks could rely on in the first release."""

import sys

import pytest

import callsheet
from tests.scripted import run_suite

LAMP = '{"tool_calls": [{"id": "1", "function": {"name": "lamp"}}]}'
TOP = "execute: python:app\nhooks: python:app\n"
CASES = "cases: " + str([{"utterance": f"n{n}", "tool": "lamp", "reply": "hi"} for n in range(8)])


def run_app(cli, module, code):
    module("app", code)
    ran = run_suite(cli, TOP + CASES, "--target", "python:app:respond", "-j", 4)
    assert ran.code == 0, ran.text
    return sys.modules["app"]


def test_cases_hooks_and_tools_share_a_client_and_a_lock(cli, module, model):
    server = model("hi")
    app = run_app(
        cli,
        module,
        f"""
        import aiohttp, asyncio
        lock, clients, closed = asyncio.Lock(), [], []
        async def keep_open():
            try:
                await asyncio.Event().wait()
            finally:
                await clients[0].close()
                closed.append(True)
        async def ask():
            async with lock:
                clients or clients.extend([aiohttp.ClientSession(), asyncio.create_task(keep_open())])
                async with clients[0].post("{server.url}/chat/completions", json={{}}) as response:
                    return (await response.json())["choices"][0]["message"]["content"]
        async def before(case): await ask()
        async def lamp(): await ask()
        async def respond(messages, tools): return {LAMP} if len(messages) == 1 else await ask()
        """,
    )
    assert (len(server.requests), app.closed) == (24, [True])


@pytest.mark.parametrize(
    "on_import",
    [
        "db = sqlite3.connect(':memory:'); use = lambda: db.execute('select 1')",
        "asyncio.run(asyncio.sleep(0)); use = int",
        "loop = asyncio.get_event_loop(); loop.run_until_complete(asyncio.sleep(0)); use = int",
        "signal.signal(signal.SIGINT, signal.getsignal(signal.SIGINT)); use = int",
        "tenant = contextvars.ContextVar('tenant'); tenant.set('a'); use = tenant.get",
    ],
)
def test_what_a_target_sets_up_on_import(cli, module, on_import):
    run_app(
        cli,
        module,
        f"""
        import asyncio, contextvars, signal, sqlite3
        {on_import}
        async def before(case): use()
        async def lamp(): use()
        async def respond(messages, tools): use(); return {LAMP} if len(messages) == 1 else "hi"
        """,
    )


def test_hooks_are_imported_on_the_loop_that_runs_them(tmp_path, monkeypatch, module):
    monkeypatch.chdir(tmp_path)
    module(
        "app",
        """
        import asyncio
        loop = asyncio.get_running_loop()
        async def before(case): assert asyncio.get_running_loop() is loop
        """,
    )
    (tmp_path / "suite.yaml").write_text("{hooks: 'python:app', cases: [{utterance: a, reply: hi}]}")
    assert callsheet.exit_code(callsheet.run("suite.yaml", target=lambda: "hi")) == 0


def test_a_case_keeps_one_task_and_its_context_variables(cli, module):
    """anyio, and so an MCP client, must be closed by the task that opened it."""
    run_app(
        cli,
        module,
        f"""
        import anyio, contextvars
        current = contextvars.ContextVar("current")
        async def before(case):
            current.set(case.id)
            async with anyio.create_task_group():
                yield
        def lamp(): return current.get()
        async def respond(messages, tools):
            assert current.get() == messages[0]["content"]
            return {LAMP} if len(messages) == 1 else "hi"
        """,
    )


def test_a_target_that_timed_out_cleans_up_before_the_after_hook(cli, module):
    module(
        "app",
        """
        import asyncio
        log = []
        def after(case): log.append("after")
        async def respond():
            try:
                await asyncio.Event().wait()
            finally:
                await asyncio.sleep(0)
                log.append("cleaned up")
        """,
    )
    suite = "{hooks: 'python:app', cases: [{utterance: a, reply: hi}]}"
    run_suite(cli, suite, "--target", "python:app:respond", "--timeout", 0.5)
    assert sys.modules["app"].log == ["cleaned up", "after"]


def test_the_repeats_of_an_async_target_run_side_by_side(cli, module):
    module(
        "app",
        """
        import asyncio
        together = asyncio.Barrier(6)
        async def respond(tools): await together.wait(); return "hi"
        """,
    )
    suite = "{repeat: 6, cases: [{utterance: a, reply: hi}]}"
    assert run_suite(cli, suite, "--target", "python:app:respond", "-j", 6).outcomes == ["pass"]
