import asyncio
from datetime import UTC, datetime

import pytest

from callsheet.gateway.client import connect
from callsheet.gateway.requests import list_channels
from callsheet.gateway.settings import Endpoint
from callsheet.gateway.target import Settings, create
from callsheet.model.errors import OutageError, UnreachableError
from callsheet.model.events import Stop
from callsheet.model.transcript import Clock, TurnRecord
from callsheet.plugins.target import ConversationSetup, FirstOutput, Utterance
from callsheet.support.config import Config
from tests.gateway.servers import EXAMPLES, TOKEN

OPENING = ConversationSetup(conversation_id="c", clock=Clock(datetime.now(UTC), "UTC"))


@pytest.fixture
def target(tmp_path):
    return lambda url, token=TOKEN: create(Settings(kind="gateway", url=url, token=token), Config(tmp_path))


async def say(conversation, text):
    first, *events = [event async for event in conversation.send(Utterance(text))]
    assert first == FirstOutput()
    assert FirstOutput() not in events
    return TurnRecord(text, tuple(events))


async def channel_names(url):
    async with connect(Endpoint(url=url, token=TOKEN)) as client:
        return [channel.name for channel in await list_channels(client)][1:]


async def test_calls_are_observed_with_their_results(target, gateway):
    made = target(gateway())
    async with made.open(), made.converse(OPENING) as conversation:
        turn = await say(conversation, "what is 6 times 7")
        failed = await say(conversation, "what is 1 divided by 0")
    (call,), (result,) = turn.calls, turn.tool_results
    assert (call.name, call.args["num1"], call.observed) == ("calculate", 6, True)
    assert (result.call_id, result.output) == (call.id, {"result": 42})
    assert "42" in turn.reply
    assert turn.events[-1] == Stop()
    assert failed.tool_results[0].error == "cannot divide by zero"


async def test_each_case_has_a_channel_of_its_own_until_it_ends(target, gateway):
    made = target(url := gateway())
    async with made.open():
        async with made.converse(OPENING) as one, made.converse(OPENING) as other:
            turns = await asyncio.gather(say(one, "what is 2 times 4"), say(other, "what is 3 times 5"))
            first, second = await channel_names(url)
        assert await channel_names(url) == []
    assert ("8" in turns[0].reply, "15" in turns[1].reply) == (True, True)
    assert first.startswith("callsheet-")
    assert (first[:-1], first[-1], second[-1]) == (second[:-1], "1", "2")


async def test_an_answer_sent_again_is_not_the_new_turns(target, gateway):
    made = target(gateway("--fault", "resends-answer"))
    async with made.open(), made.converse(OPENING) as conversation:
        await say(conversation, "what is 6 times 7")
        assert "81" in (await say(conversation, "what is 9 times 9")).reply


@pytest.mark.parametrize(("fault", "raised"), [("drops-turn", OutageError), ("never-finishes", TimeoutError)])
async def test_the_channel_of_a_broken_case_is_removed(target, gateway, fault, raised):
    made = target(url := gateway("--fault", fault))
    async with made.open():
        with pytest.raises(raised):
            async with made.converse(OPENING) as conversation:
                await asyncio.wait_for(say(conversation, "hello"), 0.2 if raised is TimeoutError else 30)
    assert await channel_names(url) == []


async def test_a_channel_that_stays_is_reported(target, gateway, capsys):
    made = target(gateway("--fault", "refuses-delete"))
    async with made.open(), made.converse(OPENING):
        pass
    assert "channels left behind: callsheet-" in capsys.readouterr().err


async def test_a_dead_or_refusing_gateway_is_said_once(target, gateway, dead_port):
    dead, refusing = target(f"ws://127.0.0.1:{dead_port}/ws"), target(gateway(), "another-token")
    for made, rule in ((dead, "unreachable"), (refusing, "refused")):
        with pytest.raises(UnreachableError) as caught:
            async with made.open():
                pass
        assert caught.value.rule == rule


async def test_commentary_is_said_but_is_not_the_reply(target, scripted):
    async def script(peer):
        await peer.send("channel.created", chat_id="c", **(await peer.read())["payload"])
        await peer.echo()
        await peer.send("commentary", {"chat_id": "c"}, text="maybe off")
        await peer.send("message", {"chat_id": "c", "seq": 12}, message_id="a", role="assistant", text="On.")
        await peer.read()
        await peer.send("channel.deleted")

    async with target(scripted(script)).converse(OPENING) as conversation:
        turn = await say(conversation, "is it on")
    assert (turn.reply, "maybe off" in turn.said) == ("On.", True)


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ((), 0),
        (("--fault", "resends-answer"), 0),
        (("--fault", "wrong-tool"), 1),
        (("--fault", "drops-turn"), 3),
    ],
)
def test_the_example_suite_runs_over_the_stream(cli, gateway, monkeypatch, flags, code):
    monkeypatch.setenv("ANDROID_TOKEN", TOKEN)
    url = gateway(*flags)
    finished = cli("run", EXAMPLES / "suite.yaml", "--target", f"gateway:{url}", "--strict")
    assert finished.code == code, finished.text
    assert asyncio.run(channel_names(url)) == []
