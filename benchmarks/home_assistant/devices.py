"""Devices that exist only in memory. It runs inside Home Assistant, as the launcher's set-up module.

A home is described as in the published sentence files: `floors`, `areas` and `entities`. An entity may also
have `aliases`, `exposed: false`, a `delay` in seconds, or `broken: true`. The services `benchmark.furnish`
and `benchmark.set_timers` replace the home and the running timers.
"""

import asyncio
from typing import Any

from homeassistant.components import (
    assist_satellite,
    climate,
    cover,
    fan,
    lawn_mower,
    light,
    lock,
    media_player,
    scene,
    switch,
    todo,
    vacuum,
    valve,
)
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.components.intent import timers
from homeassistant.config_entries import ConfigEntry
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import area_registry, device_registry, entity_registry, floor_registry
from homeassistant.helpers.entity import Entity, ToggleEntity
from homeassistant.setup import async_setup_component
from homeassistant.util import slugify

SPEAKER = "Speaker"  # The device that is spoken to. It stands in the home's `speaker_area`.


class InMemory(Entity):
    _attr_should_poll = False

    def __init__(self, spec: dict[str, Any]) -> None:
        self.spec = spec
        self._attr_name = spec["name"]
        self._attr_device_class = spec.get("attributes", {}).get("device_class")
        self.begin_in(spec.get("state"))

    def begin_in(self, state: str | None) -> None:
        self._attr_is_on = state == "on"

    def change(self, **attributes: Any) -> None:
        def report() -> None:
            for name, value in attributes.items():
                setattr(self, f"_attr_{name}", value)
            self.async_write_ha_state()

        if self.spec.get("broken"):
            raise HomeAssistantError(f"{self.name} does not respond")
        if delay := self.spec.get("delay"):
            asyncio.get_running_loop().call_later(delay, report)
        else:
            report()


def setting(**attributes: Any) -> Any:
    """A method that ignores its arguments and changes `attributes`."""

    async def method(self: InMemory, *args: Any, **kwargs: Any) -> None:
        self.change(**attributes)

    return method


def setting_from(attribute: str) -> Any:
    """A method that changes `attribute` to its one argument."""

    async def method(self: InMemory, *args: Any, **kwargs: Any) -> None:
        self.change(**{attribute: [*args, *kwargs.values()][0]})

    return method


class Switch(InMemory, switch.SwitchEntity):
    async_turn_on = setting(is_on=True)
    async_turn_off = setting(is_on=False)


class Script(InMemory, ToggleEntity):
    async_turn_on = setting()


class Scene(InMemory, scene.Scene):
    async_activate = setting()


class Light(InMemory, light.LightEntity):
    _attr_supported_color_modes = {light.ColorMode.HS, light.ColorMode.COLOR_TEMP}
    _attr_color_mode = light.ColorMode.COLOR_TEMP
    _attr_color_temp_kelvin = 3000
    _attr_min_color_temp_kelvin = 2000
    _attr_max_color_temp_kelvin = 6500
    _attr_brightness = 255
    async_turn_off = setting(is_on=False)

    async def async_turn_on(self, **kwargs: Any) -> None:
        if "hs_color" in kwargs:
            kwargs["color_mode"] = light.ColorMode.HS
        elif "color_temp_kelvin" in kwargs:
            kwargs["color_mode"] = light.ColorMode.COLOR_TEMP
        self.change(is_on=True, **kwargs)


class Fan(InMemory, fan.FanEntity):
    _attr_supported_features = (
        fan.FanEntityFeature.SET_SPEED | fan.FanEntityFeature.TURN_ON | fan.FanEntityFeature.TURN_OFF
    )
    async_turn_off = setting(percentage=0)
    async_set_percentage = setting_from("percentage")

    def begin_in(self, state: str | None) -> None:
        self._attr_percentage = 100 if state == "on" else 0

    async def async_turn_on(self, percentage: int | None = None, *args: Any, **kwargs: Any) -> None:
        self.change(percentage=percentage or 100)


class Cover(InMemory, cover.CoverEntity):
    async_open_cover = setting(current_cover_position=100)
    async_close_cover = setting(current_cover_position=0)
    async_set_cover_position = setting_from("current_cover_position")

    def begin_in(self, state: str | None) -> None:
        self._attr_current_cover_position = 100 if state == "open" else 0

    @property
    def is_closed(self) -> bool:
        return self.current_cover_position == 0


class Valve(InMemory, valve.ValveEntity):
    _attr_reports_position = True
    _attr_supported_features = (
        valve.ValveEntityFeature.OPEN | valve.ValveEntityFeature.CLOSE | valve.ValveEntityFeature.SET_POSITION
    )
    async_set_valve_position = setting_from("current_valve_position")

    def begin_in(self, state: str | None) -> None:
        self._attr_current_valve_position = 100 if state == "open" else 0


class Lock(InMemory, lock.LockEntity):
    async_lock = setting(is_locked=True)
    async_unlock = setting(is_locked=False)

    def begin_in(self, state: str | None) -> None:
        self._attr_is_locked = state != "unlocked"


class Thermostat(InMemory, climate.ClimateEntity):
    _attr_supported_features = climate.ClimateEntityFeature.TARGET_TEMPERATURE
    _attr_hvac_modes = [climate.HVACMode.HEAT, climate.HVACMode.OFF]
    _attr_hvac_mode = climate.HVACMode.HEAT
    _attr_native_temperature_unit = "°C"
    _attr_native_target_temperature = 18
    _attr_min_temp = 0
    _attr_max_temp = 100
    async_set_hvac_mode = setting_from("hvac_mode")

    def begin_in(self, state: str | None) -> None:
        self._attr_native_current_temperature = self.spec.get("attributes", {}).get("current_temperature", 20)

    async def async_set_temperature(self, **kwargs: Any) -> None:
        self.change(native_target_temperature=kwargs["temperature"])


class Player(InMemory, media_player.MediaPlayerEntity):
    _attr_supported_features = ~media_player.MediaPlayerEntityFeature.GROUPING
    _attr_volume_level = 0.4
    _attr_is_volume_muted = False
    async_turn_on = async_media_next_track = async_media_previous_track = setting()
    async_media_play = async_play_media = setting(state=media_player.MediaPlayerState.PLAYING)
    async_media_pause = setting(state=media_player.MediaPlayerState.PAUSED)
    async_media_stop = setting(state=media_player.MediaPlayerState.IDLE)
    async_set_volume_level = setting_from("volume_level")
    async_mute_volume = setting_from("is_volume_muted")

    def begin_in(self, state: str | None) -> None:
        self._attr_state = media_player.MediaPlayerState(state or "playing")

    async def async_search_media(self, query: media_player.SearchMediaQuery) -> media_player.SearchMedia:
        found = media_player.BrowseMedia(
            media_class="track",
            media_content_id="found",
            media_content_type="music",
            title=query.search_query,
            can_play=True,
            can_expand=False,
        )
        return media_player.SearchMedia(result=[found])


class Vacuum(InMemory, vacuum.StateVacuumEntity):
    _attr_supported_features = (
        vacuum.VacuumEntityFeature.STATE
        | vacuum.VacuumEntityFeature.START
        | vacuum.VacuumEntityFeature.RETURN_HOME
        | vacuum.VacuumEntityFeature.CLEAN_AREA
    )
    _attr_activity = vacuum.VacuumActivity.DOCKED
    async_start = async_clean_segments = setting(activity=vacuum.VacuumActivity.CLEANING)
    async_return_to_base = setting(activity=vacuum.VacuumActivity.DOCKED)


class Mower(InMemory, lawn_mower.LawnMowerEntity):
    _attr_supported_features = (
        lawn_mower.LawnMowerEntityFeature.START_MOWING | lawn_mower.LawnMowerEntityFeature.DOCK
    )
    _attr_activity = lawn_mower.LawnMowerActivity.DOCKED
    async_start_mowing = setting(activity=lawn_mower.LawnMowerActivity.MOWING)
    async_dock = setting(activity=lawn_mower.LawnMowerActivity.DOCKED)


class TodoList(InMemory, todo.TodoListEntity):
    """It keeps its `items` whatever it is told, so that each sentence finds them."""

    _attr_supported_features = ~todo.TodoListEntityFeature(0)
    async_create_todo_item = async_update_todo_item = async_delete_todo_items = setting()

    def begin_in(self, state: str | None) -> None:
        status = todo.TodoItemStatus.NEEDS_ACTION
        self._attr_todo_items = [todo.TodoItem(item, item, status) for item in self.spec.get("items", ())]


class Satellite(InMemory, assist_satellite.AssistSatelliteEntity):
    _attr_supported_features = assist_satellite.AssistSatelliteEntityFeature.ANNOUNCE
    async_internal_announce = async_set_configuration = setting()
    async_get_configuration = on_pipeline_event = None


class Reading(InMemory):
    def begin_in(self, state: str | None) -> None:
        self._attr_state = state or "off"
        self._attr_extra_state_attributes = self.spec.get("attributes", {})


KINDS = {
    "assist_satellite": Satellite,
    "binary_sensor": Reading,
    "climate": Thermostat,
    "cover": Cover,
    "fan": Fan,
    "lawn_mower": Mower,
    "light": Light,
    "lock": Lock,
    "media_player": Player,
    "person": Reading,
    "scene": Scene,
    "script": Script,
    "sensor": Reading,
    "switch": Switch,
    "todo": TodoList,
    "vacuum": Vacuum,
    "valve": Valve,
    "weather": Reading,
}


class Furnisher:
    def __init__(self, hass: Any) -> None:
        self.hass = hass
        self.entities: list[InMemory] = []
        self.areas: dict[str, str] = {}
        self.speaker_id = ""
        self.owner = ConfigEntry(  # A device has to belong to a config entry.
            domain="benchmark", title="Home", source="user", version=1, minor_version=1,
            data={}, options={}, unique_id=None, discovery_keys={}, subentries_data=None,
        )  # fmt: skip
        hass.config_entries._entries[self.owner.entry_id] = self.owner

    async def furnish(self, home: dict[str, Any]) -> None:
        areas, floors = area_registry.async_get(self.hass), floor_registry.async_get(self.hass)
        for entity in self.entities:
            entity_registry.async_get(self.hass).async_remove(entity.entity_id)
        for area in list(areas.async_list_areas()):
            areas.async_delete(area.id)
        for floor in list(floors.async_list_floors()):
            floors.async_delete(floor.floor_id)
        while any(self.hass.states.get(entity.entity_id) for entity in self.entities):  # noqa: ASYNC110
            await asyncio.sleep(0)
        floor_ids = {
            each["name"]: floors.async_create(each["name"]).floor_id for each in home.get("floors", ())
        }
        self.areas = {
            each["name"]: areas.async_create(each["name"], floor_id=floor_ids.get(each.get("floor"))).id
            for each in home.get("areas", ())
        }
        self.speaker_id = self.speaker(SPEAKER, home.get("speaker_area"))
        self.entities = [await self.add(number, spec) for number, spec in enumerate(home.get("entities", ()))]

    async def add(self, number: int, spec: dict[str, Any]) -> InMemory:
        domain = spec["domain"]
        if not await async_setup_component(self.hass, domain, {}):
            raise RuntimeError(f"could not set up {domain}")
        entity = KINDS[domain](spec)
        entity._attr_unique_id = f"{number}-{slugify(spec['name'])}"
        component = self.hass.data["entity_components"][domain]
        await component.async_add_entities([entity])
        registry = entity_registry.async_get(self.hass)
        registry.async_update_entity(
            entity.entity_id,
            area_id=self.areas.get(spec.get("area")),
            aliases=[entity_registry.COMPUTED_NAME, *spec.get("aliases", ())],
        )
        if domain == "vacuum":
            rooms = {area_id: [area_id] for area_id in self.areas.values()}
            registry.async_update_entity_options(entity.entity_id, domain, {"area_mapping": rooms})
        async_expose_entity(self.hass, "conversation", entity.entity_id, spec.get("exposed", True))
        return entity

    def speaker(self, name: str, area: str | None) -> str:
        devices = device_registry.async_get(self.hass)
        device = devices.async_get_or_create(
            config_entry_id=self.owner.entry_id, identifiers={("benchmark", name)}, name=name
        )
        devices.async_update_device(device.id, area_id=self.areas.get(area))
        timers.async_register_timer_handler(self.hass, device.id, lambda *event: None)
        return device.id

    async def set_timers(self, wanted: list[dict[str, Any]]) -> None:
        manager = self.hass.data[timers.TIMER_DATA]
        for timer_id in list(manager.timers):
            await manager.async_cancel_timer(timer_id)
        for timer in wanted:
            device_id = self.speaker("Other", timer["area"]) if "area" in timer else self.speaker_id
            length = (timer.get(f"start_{unit}") for unit in ("hours", "minutes", "seconds"))
            timer_id = manager.start_timer(device_id, *length, "en", timer.get("name"))
            if timer.get("paused"):
                await manager.async_pause_timer(timer_id)


async def async_setup(hass: Any, home: dict[str, Any] | None) -> None:
    furnisher = Furnisher(hass)
    if "shopping_list" in hass.config.components:  # YAML loads it, and only a flow gives it a list.
        await hass.config_entries.flow.async_init("shopping_list", context={"source": "user"}, data={})

    async def furnish(call: Any) -> None:
        await furnisher.furnish(call.data["home"])

    async def set_timers(call: Any) -> None:
        await furnisher.set_timers(call.data["timers"])

    hass.services.async_register("benchmark", "furnish", furnish)
    hass.services.async_register("benchmark", "set_timers", set_timers)
    await furnisher.furnish(home or {})
