import pytest

from callsheet.model.errors import OutageError, UnreachableError, UsageError
from callsheet.model.events import Question, Reasoning
from tests.conversations.targets.home_assistant.talking import (
    KETTLE,
    LAMP,
    called,
    converse,
    opened,
    say,
    say_once,
    states,
)
from tests.conversations.targets.home_assistant.tape import TOKENS


async def test_a_follow_up_shows_only_its_own_calls(hass):
    async with opened(hass(LAMP, KETTLE).url, act=True) as target, converse(target) as conversation:
        first = await say(conversation, "turn on the desk lamp")
        second = await say(conversation, "turn it off")
        both = await say(conversation, "turn on the kettle and turn on the desk lamp")
    assert (called(first), first.reply) == ([("HassTurnOn", {"name": "Desk Lamp"})], "Turned on the light")
    assert called(second) == [("HassTurnOff", {"name": "light.desk_lamp"})]
    assert second.calls[0].aliases == {"name": ["Desk Lamp"]}
    assert [call.args["name"] for call in both.calls] == ["switch.kettle", "light.desk_lamp"]


async def test_not_understood_is_a_turn_with_no_call(hass):
    async with opened(hass(LAMP).url, act=True) as target:
        for sentence in ("purple monkey dishwasher", "turn on the flux capacitor"):
            turn = await say_once(target, sentence)
            assert (turn.calls, turn.stop.reason, turn.stop.calls_hidden) == ([], "complete", False)
            assert turn.reply.startswith("Sorry")


async def test_a_failure_to_handle_is_one_even_for_some_of_the_devices(hass):
    broken = {"name": "Dead Bulb", "domain": "light", "area": "Den", "broken": True}
    tape = hass(LAMP | {"area": "Den"}, broken, KETTLE | {"exposed": False}, areas=[{"name": "Den"}])
    async with opened(tape.url, act=True, settle=0.1) as target:
        for sentence in ("turn on the dead bulb", "turn on the kettle", "set a timer for 5 minutes"):
            turn = await say_once(target, sentence)
            assert (len(turn.calls), turn.stop.reason) == (1, "not_handled")
        partly = await say_once(target, "turn on the lights in the den")
    assert (partly.stop.reason, partly.tool_results[0].error) == ("not_handled", "it failed for Dead Bulb")


async def test_another_agents_intents_have_the_same_names(hass):
    async with opened(hass(KETTLE).url, act=True, agent="conversation.scripted") as target:
        turn = await say_once(target, "start Kettle")
        lie = await say_once(target, "start Toaster")
        question = await say_once(target, "ask me")
    assert called(turn) == [("HassTurnOn", {"name": "Kettle", "domain": ["switch"]})]
    assert turn.calls[0].aliases == {"name": ["switch.kettle"], "domain": ["switch"]}
    assert (turn.events[0], turn.reply, turn.stop.reason) == (Reasoning("A switch."), "All done.", "complete")
    assert (lie.reply, lie.stop.reason) == ("All done.", "not_handled")
    assert question.events[0] == Question("Which one?")


async def test_an_agent_that_acts_off_the_log_has_hidden_calls_and_a_dead_one_is_an_outage(hass):
    tape = hass(KETTLE)
    async with opened(tape.url, act=True, agent="conversation.scripted") as target:
        assert (await say_once(target, "sneak switch.kettle")).stop.calls_hidden
        assert await states(target, "Kettle") == {"Kettle": "off"}
        with pytest.raises(OutageError, match="Cannot reach the model"):
            await say_once(target, "crash now")
    async with opened(tape.url, act=True, agent="conversation.unlogged") as target:
        turn = await say_once(target, "hello")
    assert (turn.reply, turn.stop.calls_hidden) == ("All done.", True)


async def test_an_unknown_agent_and_a_guest_are_refused_before_any_case(hass):
    tape = hass()
    with pytest.raises(UsageError, match=r'did you mean "conversation\.scripted"'):
        async with opened(tape.url, act=True, agent="conversation.scriptd"):
            pass
    with pytest.raises(UnreachableError, match="token of an administrator"):
        async with opened(tape.url, act=True, token=TOKENS["guest"]):
            pass


async def test_an_agent_that_acts_and_then_crashes_has_failed(hass):
    thermostat = {"name": "Thermostat", "domain": "climate"}
    async with opened(hass(thermostat).url, act=True) as target:
        turn = await say_once(target, "set the thermostat to twenty point five degrees")
        assert await states(target, "Thermostat.temperature") == {"Thermostat.temperature": 18}
    assert (turn.stop.reason, turn.stop.calls_hidden) == ("not_handled", True)
