"""What each kind of device (a domain, to Home Assistant) can be told to do."""

from typing import Any

from callsheet.conversations.targets.home_assistant.inventory import State

# The domains that can be controlled, each with the attributes that a command may change.
CONTROLS: dict[str, tuple[str, ...]] = {
    "alarm_control_panel": (),
    "automation": (),
    "button": (),
    "climate": ("temperature", "target_temp_low", "target_temp_high", "fan_mode", "preset_mode"),
    "counter": (),
    "cover": ("current_position", "current_tilt_position"),
    "fan": ("percentage", "preset_mode", "oscillating", "direction"),
    "group": (),
    "humidifier": ("humidity", "mode"),
    "input_boolean": (),
    "input_button": (),
    "input_datetime": (),
    "input_number": (),
    "input_select": (),
    "input_text": (),
    "lawn_mower": (),
    "light": ("brightness", "color_temp_kelvin", "rgb_color", "effect"),
    "lock": (),
    "media_player": ("volume_level", "is_volume_muted", "source"),
    "number": (),
    "remote": (),
    "scene": (),
    "script": ("last_triggered",),
    "select": (),
    "siren": (),
    "switch": (),
    "text": (),
    "timer": (),
    "todo": (),
    "vacuum": ("fan_speed",),
    "valve": ("current_position",),
    "water_heater": ("temperature",),
}
# Their state records what happened, or a count, and no service sets it.
CANNOT_BE_SET = frozenset({"button", "input_button", "scene", "script", "todo"})

ON_OFF = ("input_boolean", "light", "siren", "switch")
_SERVICES: dict[str, dict[str, str]] = {
    **{domain: {"on": "turn_on", "off": "turn_off"} for domain in ON_OFF},
    "lawn_mower": {"mowing": "start_mowing", "docked": "dock", "paused": "pause"},
    "lock": {"locked": "lock", "unlocked": "unlock"},
    "valve": {"open": "open_valve", "closed": "close_valve"},
}
_COLOURS = {
    "color_temp": "color_temp_kelvin",
    **{mode: f"{mode}_color" for mode in ("hs", "xy", "rgb", "rgbw", "rgbww")},
}

# A device that is already in the state that a service leads to will report no change.
LEADS_TO = {
    "turn_on": "on",
    "turn_off": "off",
    "lock": "locked",
    "unlock": "unlocked",
    "open_cover": "open",
    "close_cover": "closed",
    "open_valve": "open",
    "close_valve": "closed",
}


def service_call(state: State) -> dict[str, Any]:
    """The call that brings `state` about. `scene.apply` knows how for most domains, though not for all."""
    service, fields = _SERVICES.get(state.domain, {}).get(state.state), {}
    position = state.attributes.get("current_position")
    if state.domain == "valve" and position not in (None, 0, 100):
        service, fields = "set_valve_position", {"position": position}
    elif state.domain == "light" and service == "turn_on":
        fields = _light_fields(state.attributes)
    if service:
        return {
            "domain": state.domain,
            "service": service,
            "service_data": {"entity_id": state.entity_id, **fields},
        }
    # Given the media of an earlier moment, a player would start it afresh.
    attributes = {key: value for key, value in state.attributes.items() if not key.startswith("media_")}
    entities = {state.entity_id: attributes | {"state": state.state}}
    return {"domain": "scene", "service": "apply", "service_data": {"entities": entities}}


def _light_fields(attributes: dict[str, Any]) -> dict[str, Any]:
    """A light reports its colour in several forms, and takes only one."""
    mode = attributes.get("color_mode")
    colours = [_COLOURS[mode]] if mode in _COLOURS else list(_COLOURS.values())
    return {
        key: attributes[key] for key in ("brightness", "effect", *colours) if attributes.get(key) is not None
    }
