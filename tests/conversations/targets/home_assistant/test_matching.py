import pytest

from callsheet.model.errors import OutageError
from tests.conversations.targets.home_assistant.talking import KETTLE, LAMP, called, opened, say_once
from tests.conversations.targets.home_assistant.tape import TOKENS


async def test_a_match_gives_the_intent_and_the_values_of_its_slots_without_acting(hass):
    tape = hass(LAMP | {"aliases": ["Anglepoise"]})
    async with opened(tape.url) as target:
        turn = await say_once(target, "set the anglepoise to forty percent")
    assert called(turn) == [("HassLightSet", {"name": "Anglepoise", "brightness": 40})]
    assert turn.calls[0].aliases == {"name": ["Desk Lamp", "light.desk_lamp"]}
    assert (turn.calls[0].observed, turn.reply, turn.stop.reason) == (True, "", "complete")
    assert not tape.commands("conversation/process") + tape.commands("call_service")


async def test_a_near_miss_is_no_call_and_a_trigger_is_one(hass):
    async with opened(hass(LAMP).url) as target:
        assert not (await say_once(target, "turn on the flux capacitor")).calls
        assert not (await say_once(target, "purple monkey dishwasher")).calls
        assert called(await say_once(target, "good night")) == [("trigger_sentence", {})]


async def test_a_match_that_reaches_no_exposed_device_is_not_handled(hass):
    async with opened(hass(KETTLE | {"exposed": False}, areas=[{"name": "Shed"}]).url) as target:
        assert (await say_once(target, "turn on the kettle")).stop.reason == "not_handled"
        assert (await say_once(target, "turn on the lights in the shed")).stop.reason == "not_handled"
        timer = await say_once(target, "set a timer named kettle for 3 minutes")
    assert (timer.stop.reason, timer.calls[0].aliases) == ("complete", {})


async def test_the_speakers_area_tells_apart_devices_that_share_a_name(hass):
    areas = [{"name": "Den"}, {"name": "Guest Room"}]
    tape = hass(LAMP | {"area": "Den"}, LAMP | {"area": "Guest Room"}, areas=areas, speaker_area="Guest Room")
    async with opened(tape.url) as target:
        near = await say_once(target, "turn on the desk lamp", context={"device": "speaker"})
        here = await say_once(target, "turn on the lights", context={"device": "Speaker"})
        with pytest.raises(OutageError, match=r'no device "Speakr" \(did you mean "Speaker"'):
            await say_once(target, "turn on the lights", context={"device": "Speakr"})
    assert near.calls[0].aliases == {"name": ["light.desk_lamp_2"]}
    assert {here.calls[0].args["area"], *here.calls[0].aliases["area"]} == {"Guest Room", "guest_room"}


async def test_matching_needs_no_administrator_and_takes_the_suites_language(hass):
    async with opened(hass(LAMP).url + "/api/", token=TOKENS["guest"]) as target:
        turn = await say_once(target, "schalte Desk Lamp ein", language="de")
    assert called(turn) == [("HassTurnOn", {"name": "Desk Lamp"})]
