import asyncio

import pytest

from callsheet.conversations.targets.home_assistant.inventory import Context, State
from callsheet.conversations.targets.home_assistant.touched_devices import BusEvent, EventData, TouchedDevices
from callsheet.model.errors import OutageError, UnreachableError
from tests.conversations.targets.home_assistant.talking import (
    KETTLE,
    LAMP,
    converse,
    opened,
    say,
    say_once,
    states,
)

THERMOMETER = {"name": "Thermometer", "domain": "sensor", "state": "12"}


async def test_unchanged_covers_the_exposed_devices_that_can_be_controlled(hass):
    hidden = {"name": "Boiler", "domain": "switch", "exposed": False}
    async with opened(hass(LAMP | {"state": "on"}, KETTLE, THERMOMETER, hidden).url, act=True) as target:
        everything = await states(target)
        some = await states(target, "switch.boiler", "thermometer", "Desk Lamp.brightness")
    assert {".".join(key.split(".")[:2]) for key in everything} == {"light.desk_lamp", "switch.kettle"}
    assert (everything["switch.kettle"], everything["light.desk_lamp.brightness"]) == ("off", 255)
    assert some == {"switch.boiler": "off", "thermometer": "12", "Desk Lamp.brightness": 255}


async def test_an_unknown_name_gets_a_hint(hass):
    async with opened(hass(LAMP, KETTLE, KETTLE).url, act=True) as target:
        for name, hint in {
            "light.desk_lmap": 'did you mean "light.desk_lamp"',
            "Desk Lmap": 'did you mean "Desk Lamp"',
            "light.desk_lamp.brightnes": 'did you mean "brightness"',
            "Kettle": "use one of switch.kettle, switch.kettle_2",
        }.items():
            with pytest.raises(OutageError, match=hint) as raised:
                await states(target, name)
            assert raised.value.rule == "state-unknown"


async def test_given_states_hold_during_the_case_and_everything_is_put_back(hass):
    kinds = ("fan", "cover", "valve", "lock", "climate", "media_player", "lawn_mower", "vacuum")
    tape = hass(LAMP | {"state": "on"}, KETTLE, *({"name": kind, "domain": kind} for kind in kinds))
    given = {
        "switch.kettle": True,
        "fan.fan": {"state": "on", "percentage": 40},
        "cover.cover": "open",
        "valve.valve": {"state": "open", "current_position": 30},
        "lock.lock": "unlocked",
        "climate.climate.temperature": 23,
        "media_player.media_player": {"state": "paused", "volume_level": 0.9},
        "lawn_mower.lawn_mower": "mowing",
        "vacuum.vacuum": "cleaning",
    }
    async with opened(tape.url, act=True) as target:
        before = await states(target)
        async with converse(target, given=given) as conversation:
            await say(conversation, "set the desk lamp to red")
            await say(conversation, "set the desk lamp to 20 percent")
            during = await conversation.state(())
        assert await states(target) == before
    assert during.items() >= {
        "switch.kettle": "on",
        "fan.fan.percentage": 40,
        "cover.cover": "open",
        "valve.valve.current_position": 30,
        "lock.lock": "unlocked",
        "climate.climate.temperature": 23,
        "media_player.media_player.volume_level": 0.9,
        "lawn_mower.lawn_mower": "mowing",
        "light.desk_lamp.brightness": 51,
    }.items()  # fmt: skip


async def test_a_given_state_that_cannot_be_had_is_an_outage_and_the_rest_is_undone(hass):
    tape = hass(LAMP, KETTLE | {"broken": True}, THERMOMETER)
    async with opened(tape.url, act=True, settle=0.2) as target:
        for given, message in (
            ({"Desk Lamp": "purple"}, "light.desk_lamp is off, not purple"),
            ({"Desk Lamp.brightness": 9}, "brightness is None, not 9"),
            ({"Desk Lamp": "on", "Kettle": "on"}, "Kettle does not respond"),
            ({"Thermometer": 30}, "no service sets a sensor"),
            ({"Desk Lamp": {"state": "on", "brightnes": 9}}, 'did you mean "brightness"'),
        ):
            with pytest.raises(OutageError, match=message):
                await say_once(target, "never sent", given=given)
        assert await states(target, "Desk Lamp") == {"Desk Lamp": "off"}


async def test_a_device_that_reports_late_is_put_back_too(hass):
    tape = hass(KETTLE | {"delay": 0.6})
    async with opened(tape.url, act=True) as target:
        await say_once(target, "turn on the kettle")
        assert await states(target, "Kettle") == {"Kettle": "off"}
    assert len(tape.commands("call_service")) == 1


async def test_a_groups_members_and_a_triggers_devices_are_put_back_one_by_one(hass):
    left, right = ({"name": f"{side} Lamp", "domain": "light"} for side in ("Left", "Right"))
    tape = hass(left | {"state": "on"}, right, {"name": "Night Light", "domain": "switch"})
    async with opened(tape.url, act=True) as target:
        before = await states(target)
        async with converse(target, given={"group.lamps": "off"}) as conversation:
            await say(conversation, "good night")
            during = await conversation.state(["Left Lamp", "Night Light"])
        assert await states(target) == before
    assert during == {"Left Lamp": "off", "Night Light": "on"}


async def test_devices_are_put_back_after_a_cancelled_case(hass):
    async def case(target, switched):
        async with converse(target) as conversation:
            await say(conversation, "turn on the kettle")
            switched.set()
            await asyncio.Event().wait()

    async with opened(hass(KETTLE).url, act=True) as target:
        switched = asyncio.Event()
        running = asyncio.create_task(case(target, switched))
        await switched.wait()
        running.cancel()
        await asyncio.wait([running])
        assert await states(target, "Kettle") == {"Kettle": "off"}


async def test_a_lost_connection_names_what_was_not_put_back(hass, capsys):
    tape = hass(KETTLE)
    tape.cut_at = {"type": "call_service"}
    async with opened(tape.url, act=True) as target:
        with pytest.raises(UnreachableError, match="lost the connection"):
            await say_once(target, "turn on the kettle")
        with pytest.raises(UnreachableError, match="lost the connection"):
            await states(target)
    assert capsys.readouterr().err == "warning: not put back: switch.kettle\n"


async def test_a_device_that_does_not_return_in_time_is_an_outage(hass, capsys):
    async def switch_on_and_wait(target):
        async with converse(target) as conversation:
            await say(conversation, "turn on the kettle")
            while await conversation.state(["Kettle"]) != {"Kettle": "on"}:  # noqa: ASYNC110
                await asyncio.sleep(0.05)

    async with opened(hass(KETTLE | {"delay": 1}).url, act=True, settle=0.1) as target:
        with pytest.raises(OutageError, match="a device was not put back"):
            await switch_on_and_wait(target)
    assert "not put back: switch.kettle is on, not off" in capsys.readouterr().err


def test_what_others_switch_meanwhile_is_left_alone():
    def change(name, **context):
        return BusEvent(
            "state_changed", EventData(name, State(name, "off"), State(name, "on")), Context(**context)
        )

    footprint = TouchedDevices("us", {})
    footprint.begin_turn()
    footprint.note(change("light.ours", id="1", user_id="us"))
    footprint.note(change("light.by_a_person", id="2", user_id="them"))
    footprint.note(change("light.by_the_clock", id="3"))
    for cause, name in (("6", "light.by_a_careless_intent"), ("7", "light.by_a_schedule")):
        called = EventData(service="turn_on", service_data={"entity_id": name})
        footprint.note(BusEvent("call_service", called, Context(cause)))
        footprint.note(change(name, id=cause))
    footprint.end_turn(affected=["light.by_a_careless_intent"])
    footprint.note(change("light.by_an_automation_that_we_set_off", id="4", parent_id="1"))
    footprint.note(change("light.by_our_user_in_the_app", id="5", user_id="us"))
    assert set(footprint.before) == {
        "light.ours",
        "light.by_a_careless_intent",
        "light.by_an_automation_that_we_set_off",
    }


async def test_on_a_bare_instance_a_device_of_unknown_state_is_left_off(hass):
    async with opened(hass(bare=True).url, act=True) as target:
        async with converse(
            target, given={"Bedroom Lamp": {"state": "on", "brightness": 100}}
        ) as conversation:
            turn = await say(conversation, "turn on the coffee maker")
            assert await conversation.state(["Bedroom Lamp.brightness"]) == {"Bedroom Lamp.brightness": 100}
        after = await states(target, "Bedroom Lamp", "Coffee Maker", "Kitchen Light")
    assert turn.calls[0].aliases == {"name": ["switch.coffee_maker"]}
    assert list(after.values()) == ["off", "off", "unknown"]


async def test_a_device_that_an_intent_reaches_without_a_service_is_put_back(hass):
    async with opened(hass({"name": "TV", "domain": "media_player"}).url, act=True) as target:
        async with converse(target) as conversation:
            await say(conversation, "turn the TV volume up")
            assert await conversation.state(["TV.volume_level"]) == {"TV.volume_level": 0.5}
        assert await states(target, "TV.volume_level") == {"TV.volume_level": 0.4}
