"""Home Assistant's built-in intents as tool schemas, cut down to what one home can use."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from callsheet.model.case import Tool

SWITCHABLE = ("light", "switch", "fan", "cover", "valve", "lock", "input_boolean", "media_player",
              "climate", "humidifier", "scene", "script")  # fmt: skip


def _percent(what: str) -> dict[str, Any]:
    return {"type": "integer", "minimum": 0, "maximum": 100, "description": f"{what}, in percent"}


class _Intent(NamedTuple):
    name: str
    description: str
    domains: tuple[str, ...]  # Offered when the home has one of these; with none, always.
    slots: dict[str, Any] = {}
    required: tuple[str, ...] = ()


_INTENTS = (
    _Intent("HassTurnOn", "Turn a device on, open it, lock it, or start a scene or script", SWITCHABLE),
    _Intent("HassTurnOff", "Turn a device off, close it, or unlock it", SWITCHABLE),
    _Intent(
        "HassGetState",
        "Report a device's state or a sensor's reading",
        (),
        {"state": {"type": "string", "description": "The state that is asked about, such as on or locked"}},
    ),
    _Intent(
        "HassLightSet",
        "Change a light's brightness or colour",
        ("light",),
        {
            "brightness": _percent("Brightness"),
            "color": {"type": "string", "description": "A colour's name"},
            "temperature": {"type": "integer", "description": "Colour temperature, in kelvin"},
        },
    ),
    _Intent(
        "HassSetPosition",
        "Move a cover or a valve to a position",
        ("cover", "valve"),
        {"position": _percent("How far open")},
        ("position",),
    ),
    _Intent(
        "HassFanSetSpeed",
        "Change a fan's speed",
        ("fan",),
        {"percentage": _percent("Speed")},
        ("percentage",),
    ),
    _Intent(
        "HassClimateSetTemperature",
        "Change a thermostat's target temperature",
        ("climate",),
        {"temperature": {"type": "number"}},
        ("temperature",),
    ),
    _Intent("HassClimateGetTemperature", "Report the temperature indoors", ("climate",)),
    _Intent("HassMediaPause", "Pause a media player", ("media_player",)),
    _Intent("HassMediaUnpause", "Resume a media player", ("media_player",)),
    _Intent("HassMediaNext", "Skip to the next track", ("media_player",)),
    _Intent(
        "HassSetVolume",
        "Change a media player's volume",
        ("media_player",),
        {"volume_level": _percent("Volume")},
        ("volume_level",),
    ),
    _Intent("HassVacuumStart", "Start a vacuum cleaner", ("vacuum",)),
    _Intent("HassVacuumReturnToBase", "Send a vacuum cleaner back to its base", ("vacuum",)),
    _Intent(
        "HassListAddItem",
        "Add an item to a to-do list",
        ("todo",),
        {"item": {"type": "string"}},
        ("name", "item"),
    ),
    _Intent("HassGetWeather", "Report the weather outside", ("weather",)),
)


def tools_for(domains: Collection[str], *, has_areas: bool, has_floors: bool) -> Iterator[dict[str, Any]]:
    for intent in _INTENTS:
        usable = sorted(domain for domain in domains if domain in intent.domains or not intent.domains)
        if not usable:
            continue
        slots: dict[str, Any] = {"name": {"type": "string", "description": "One device's name, as listed"}}
        if has_areas:
            slots["area"] = {"type": "string", "description": "An area's name, as listed"}
        if has_floors:
            slots["floor"] = {"type": "string", "description": "A floor's name, as listed"}
        slots["domain"] = {"type": "string", "enum": usable, "description": "The kind of device"}
        parameters: dict[str, Any] = {"type": "object", "properties": slots | intent.slots}
        if intent.required:
            parameters["required"] = list(intent.required)
        yield Tool.of(intent.name, intent.description, parameters).spec
