"""The `python` target with a class, which gives each conversation an object that is opened and closed."""

import sys

import pytest
from aiohttp import web

from callsheet.conversations.targets import python_objects
from tests.scripted import run_suite
from tests.waiting import wait_until

SOCKET = """
import aiohttp

class Chat:
    def __init__(self, context):
        self.room = context["room"]

    async def __aenter__(self):
        self.session = aiohttp.ClientSession()
        self.socket = await self.session.ws_connect("%s")

    async def __aexit__(self, *_):
        await self.socket.close()
        await self.session.close()

    async def respond(self, utterance):
        await self.socket.send_str(f"{utterance} {self.room}")
        return await self.socket.receive_str()
"""
STEPS = """
import asyncio
steps = []

def step(name):
    steps.append(name)
    if name == %r:
        raise OSError("no socket")

class Plain:
    def __enter__(self): step("open")
    def __exit__(self, *_): step("close")
    def respond(self, messages):
        step("respond")
        return "Hello."

class Async:
    async def __aenter__(self): step("open")
    async def __aexit__(self, *_): step("close")
    async def respond(self, messages):
        step("respond")
        return "Hello."

class Mixed(Plain):
    respond = Async.respond
"""
HELLO = "- {utterance: hi, reply: Hello.}"


def test_each_conversation_has_a_socket_of_its_own_that_is_closed_after_it(cli, module, serve):
    closed = []

    async def agent(request):
        socket, heard = web.WebSocketResponse(), []
        await socket.prepare(request)
        try:
            async for message in socket:
                heard.append(message.data)
                await socket.send_str(" then ".join(heard))
        finally:
            closed.append(heard)
        return socket

    app = web.Application()
    app.router.add_get("/", agent)
    module("app", SOCKET % serve(app))
    suite = """
    - context: {room: hall}
      turns:
        - {utterance: one, reply: {exact: one hall}}
        - {utterance: two, reply: {exact: one hall then two hall}}
        - {utterance: three, new_conversation: true, reply: {exact: three hall}}
    - {context: {room: den}, utterance: four, reply: {exact: four den}}
    """
    ran = run_suite(cli, suite, "--target", "python:app:Chat")
    assert ran.outcomes == ["pass", "pass"], ran.text
    wait_until(lambda: len(closed) == 3)


@pytest.mark.parametrize("kind", ["Plain", "Async", "Mixed"])
@pytest.mark.parametrize(
    ("fails", "steps", "reason"),
    [
        (None, ["open", "respond", "close"], None),
        ("open", ["open"], "raised OSError: no socket as it opened"),
        ("respond", ["open", "respond", "close"], "raised OSError: no socket"),
        ("close", ["open", "respond", "close"], "raised OSError: no socket as it closed"),
    ],
)
def test_what_was_opened_is_closed_and_an_exception_at_any_step_is_an_error(
    cli, module, kind, fails, steps, reason
):
    module("app", STEPS % fails)
    ran = run_suite(cli, HELLO, "--target", f"python:app:{kind}")
    assert sys.modules["app"].steps == steps
    assert ran.verdict == ("error transport crashed" if fails else "pass")
    assert not fails or ran.entries[0]["failure_reason"].endswith(reason)


def test_an_object_is_closed_after_a_time_out(cli, module):
    module(
        "app", STEPS % None + "class Slow(Async):\n    async def respond(self): await asyncio.Event().wait()"
    )
    ran = run_suite(cli, HELLO, "--target", "python:app:Slow", "--timeout", "2")
    assert (ran.verdict, sys.modules["app"].steps) == ("error transport timeout", ["open", "close"])


def test_an_object_that_never_closes_is_an_error(cli, module, monkeypatch):
    monkeypatch.setattr(python_objects, "CLOSING_SECONDS", 0.1)
    module(
        "app",
        STEPS % None + "class Stuck(Async):\n    async def __aexit__(self, *_): await asyncio.Event().wait()",
    )
    assert run_suite(cli, HELLO, "--target", "python:app:Stuck").verdict == "error transport timeout"


def test_a_class_need_not_be_a_context_manager(cli, module):
    module(
        "app",
        """
        class Counter:
            turns = 0
            def respond(self):
                self.turns += 1
                return f"Turn {self.turns}."
        """,
    )
    case = "- turns: [{utterance: %s, reply: Turn 1.}, {utterance: b, reply: Turn 2.}]\n"
    assert run_suite(cli, case % "a" + case % "c", "--target", "python:app:Counter").outcomes == ["pass"] * 2


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("class Chat:\n def __init__(self, url): pass\n def respond(self): pass", 'takes "url"'),
        ("class Chat:\n def respond(self, text): pass", 'takes "text"'),
        ("def Chat(items, last_agent): pass", "the agent that starts"),
    ],
)
def test_a_parameter_that_cannot_be_filled_is_refused_before_any_case(cli, module, source, said):
    module("app", source)
    ran = run_suite(cli, HELLO, "--target", "python:app:Chat")
    assert (ran.code, said in ran.text) == (2, True), ran.text
