"""Drafts a first suite for `callsheet init` from the devices that Home Assistant exposes. It only reads."""

import copy
from collections import Counter
from collections.abc import Iterator
from typing import Any

from callsheet.conversations.targets.home_assistant.connection import connect
from callsheet.conversations.targets.home_assistant.intents import tools_for
from callsheet.conversations.targets.home_assistant.inventory import Inventory, State, read_home
from callsheet.conversations.targets.home_assistant.settings import Settings, read_token
from callsheet.conversations.targets.home_assistant.target import address_of, require_administrator
from callsheet.model.errors import UsageError
from callsheet.support.config import Config

_Wording = tuple[str, str, dict[str, Any]]  # A sentence, its intent, and its slots besides the name.
_ON_OFF: list[_Wording] = [("turn on the {}", "HassTurnOn", {}), ("turn off the {}", "HassTurnOff", {})]
_OPEN_CLOSE: list[_Wording] = [("open the {}", "HassTurnOn", {}), ("close the {}", "HassTurnOff", {})]
_WORDINGS: dict[str, list[_Wording]] = {
    "light": _ON_OFF,
    "switch": _ON_OFF,
    "fan": _ON_OFF,
    "input_boolean": _ON_OFF,
    "cover": _OPEN_CLOSE,
    "valve": _OPEN_CLOSE,
    "lock": [("lock the {}", "HassTurnOn", {})],  # No draft unlocks a door.
    "climate": [("what is the {} temperature", "HassClimateGetTemperature", {})],
    "media_player": [("set the {} volume to 30 percent", "HassSetVolume", {"volume_level": 30})],
    "vacuum": [("return the {} to base", "HassVacuumReturnToBase", {})],
    "sensor": [("what is the {}", "HassGetState", {})],
    "weather": [("what is the weather in {}", "HassGetWeather", {})],
}
_DIMMING: _Wording = ("set the {} brightness to 40 percent", "HassLightSet", {"brightness": 40})
# The built-in sentences take a name together with an area only for switching these.
_NAMED_WITH_AREA = ("light", "switch", "fan", "input_boolean", "cover", "valve", "lock")
_ENTRANCES = ("door", "garage", "gate")

_INSTRUCTIONS = """\
You are the voice assistant of a home. Use a tool to control a device or to look up its state.
For one device, give its name exactly as it is listed. For all devices of a kind in an area, give the area \
and the domain. Answer anything else in one short sentence, without a tool.
"""


async def draft_suite(settings: Settings, config: Config) -> dict[str, Any]:
    """A suite document that runs on the instance itself, and on any model that takes tools."""
    async with connect(address_of(settings), read_token(settings, config), settings.proxy) as connection:
        home = await read_home(connection)
    require_administrator(home, "which devices are exposed")
    devices = [home.states[entity_id] for entity_id in home.exposed]
    cases = [*_device_cases(home, devices), *_area_cases(home, devices)]
    if not cases:
        hint = "expose some under Settings > Voice assistants > Expose"
        raise UsageError(
            "Home Assistant exposes no device to Assist that a case could be drafted for", hint=hint
        )
    domains = {device.domain for device in devices}
    tools = tools_for(domains, has_areas=bool(home.areas), has_floors=bool(home.floors))
    return {
        "system": _INSTRUCTIONS + "\nDevices:\n" + "".join(_listed(home, device) for device in devices),
        "tools": [copy.deepcopy(tool) for tool in tools],  # Shared parts would be saved as YAML aliases.
        "cases": [
            *cases,
            {"id": "small-talk", "category": "chat", "utterance": "tell me a joke", "tool": None},
        ],
    }


def _listed(home: Inventory, device: State) -> str:
    facts = [device.domain]
    if area := home.area_of(device.entity_id):
        facts.append(f"area: {area.name}")
        if floor := home.floors.get(area.floor_id or ""):
            facts.append(f"floor: {floor.name}")
    facts += [f"also called {alias}" for alias in home.names_of(device.entity_id)[1:-1]]
    return " ".join(f"- {device.name} ({', '.join(facts)})".split()) + "\n"


def _device_cases(home: Inventory, devices: list[State]) -> Iterator[dict[str, Any]]:
    def address(device: State) -> tuple[str, str | None]:
        area = home.area_of(device.entity_id)
        return device.name.casefold(), area.name if area else None

    names = Counter(device.name.casefold() for device in devices)
    addresses = Counter(map(address, devices))
    for device in devices:
        name, area = address(device)
        is_shared = names[name] > 1
        if device.state == "unavailable" or (is_shared and (not area or addresses[name, area] > 1)):
            continue  # No sentence reaches it alone.
        place = {"area": area} if is_shared else {}
        for sentence, intent, slots in _wordings(device, is_shared=is_shared):
            yield {
                "id": f"{device.entity_id}-{intent}",
                "category": device.domain,
                "utterance": sentence.format(f"{area} {device.name}" if is_shared else device.name),
                "tool": intent,
                "args": {"name": device.name, **place, **slots},
            }


def _wordings(device: State, *, is_shared: bool) -> list[_Wording]:
    if device.domain == "cover" and device.attributes.get("device_class") in _ENTRANCES:
        return _OPEN_CLOSE[1:]
    if is_shared and device.domain not in _NAMED_WITH_AREA:
        return []
    can_dim = not is_shared and set(device.attributes.get("supported_color_modes") or ()) - {
        "onoff",
        "unknown",
    }
    return [*_WORDINGS.get(device.domain, ()), *([_DIMMING] if can_dim else [])]


def _area_cases(home: Inventory, devices: list[State]) -> Iterator[dict[str, Any]]:
    lit = (home.area_of(device.entity_id) for device in devices if device.domain == "light")
    for area in {area.id: area for area in lit if area}.values():
        yield {
            "id": f"area.{area.id}-HassTurnOff",
            "category": "area",
            "utterance": f"turn off the lights in the {area.name}",
            "tool": "HassTurnOff",
            "args": {"area": area.name, "domain": "light"},
        }
