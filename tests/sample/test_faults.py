import asyncio

import pytest

from callsheet_sample.conversation import BrainError, Call, Calls
from callsheet_sample.faults import FAULTS, with_fault
from callsheet_sample.grammar import grammar_brain
from tests.sample.talking import talk

PROBES = {
    "plain": "what is 6 times 7",
    "failing": "what is 6 divided by 0",
    "asking": "Giants score",
    "answering": "Giants score|football",
    "following": "what is 6 times 7|double that",
    "chatting": "hello",
}
WITH_CALLS = {"plain", "failing", "answering", "following"}


def broken(name, delay=None):
    return with_fault(grammar_brain, FAULTS[name], delay)


@pytest.mark.parametrize(
    ("name", "changed"),
    [
        ("wrong-tool", WITH_CALLS),
        ("wrong-argument", WITH_CALLS),
        ("forgets-context", {"following"}),
        ("ignores-result", WITH_CALLS - {"failing"}),
        ("never-asks", {"asking", "answering"}),
        ("claims-success", {"failing"}),
    ],
)
async def test_each_fault_breaks_one_thing(name, changed):
    differ = {key for key, script in PROBES.items() if await talk(script, broken(name)) != await talk(script)}
    assert differ == changed


@pytest.mark.parametrize(
    ("name", "script", "call"),
    [
        ("wrong-tool", "5 minute timer", ("add_to_shopping_list", 300)),
        ("wrong-argument", "5 minute timer", ("set_timer", 601)),
        ("wrong-argument", "buy jam", ("add_to_shopping_list", ["something else"])),
        ("never-asks", "set a timer", ("set_timer", 300)),
    ],
)
async def test_the_broken_call(name, script, call):
    assert (await talk(script, broken(name)))[0] == [call]


async def test_slow_waits_once_a_turn_without_blocking(monkeypatch):
    waits = []

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(asyncio, "sleep", sleep)
    await talk("what is 6 times 7", broken("slow"))
    await talk("what is 6 times 7", broken("slow", delay=0.25))
    assert waits == [5.5, 0.25]


async def test_a_brain_that_never_stops_calling_is_stopped():
    async def restless(situation):
        return Calls((Call("check_timers", {}),))

    with pytest.raises(BrainError, match="rounds"):
        await talk("hello", restless)
