"""Lists a Home Assistant's entities, devices, areas and floors, and the names that they go by."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from callsheet.conversations.targets.home_assistant.connection import CommandError, Connection
from callsheet.model.errors import OutageError
from callsheet.support.text import did_you_mean


class Context(Struct, frozen=True):
    """Home Assistant's record of what caused an event."""

    id: str = ""
    parent_id: str | None = None
    user_id: str | None = None


class State(Struct, frozen=True):
    entity_id: str
    state: str
    attributes: dict[str, Any] = {}

    @property
    def domain(self) -> str:
        return self.entity_id.partition(".")[0]

    @property
    def name(self) -> str:
        return str(self.attributes.get("friendly_name") or self.entity_id)

    @property
    def members(self) -> list[str]:
        """The entities that a group stands for. A scene lists entities too, but is no group."""
        listed = self.attributes.get("entity_id") or self.attributes.get("group_entities")
        return listed if isinstance(listed, list) and self.domain != "scene" else []


class Entry(Struct, frozen=True):
    """An entity's registration."""

    area_id: str | None = None
    device_id: str | None = None
    aliases: list[str | None] = []  # None stands for its own name.


class Device(Struct, frozen=True):
    id: str
    name: str | None = None
    name_by_user: str | None = None
    area_id: str | None = None
    parent_device_id: str | None = None


class Area(Struct, frozen=True):
    id: str = ""
    name: str = ""
    aliases: list[str] = []
    floor_id: str | None = None


class _ListedArea(Area, frozen=True, rename={"id": "area_id"}):
    id: str = ""


class _User(Struct):
    id: str


class _Exposure(Struct):
    exposed_entities: dict[str, dict[str, bool]]


@dataclass(frozen=True)
class Inventory:
    user_id: str | None
    is_administrator: bool  # True unless it was refused something that administrators are told.
    states: dict[str, State]
    entries: dict[str, Entry | None]
    devices: dict[str, Device]
    areas: dict[str, Area]
    floors: dict[str, Area]
    exposed: list[str]  # To Assist. Only an administrator is told; all, on a server that has no such list.

    def names_of(self, entity_id: str) -> list[str]:
        entry, state = self.entries.get(entity_id), self.states.get(entity_id)
        aliases = filter(None, entry.aliases if entry else ())
        return list(dict.fromkeys([state.name if state else entity_id, *aliases, entity_id]))

    def named(self, name: str, among: Collection[str] | None = None) -> list[str]:
        """The entities that go by `name`, which may be an entity id or an alias."""
        candidates = self.states if among is None else among
        return [entity_id for entity_id in candidates if _is_among(name, self.names_of(entity_id))]

    def area_of(self, entity_id: str) -> Area | None:
        entry = self.entries.get(entity_id) or Entry()
        device = self.devices.get(entry.device_id or "")
        parent = device and self.devices.get(device.parent_device_id or "")
        area_ids = (owner.area_id for owner in (entry, device, parent) if owner and owner.area_id)
        return self.areas.get(next(area_ids, ""))

    def aliases(self, intent: str, slots: dict[str, Any], targets: Collection[str]) -> dict[str, list[Any]]:
        """The other ways to write each slot. `targets` tells apart the devices that share a name."""
        if "Timer" in intent:  # A timer may be named like a device, and is not that device.
            slots = {slot: value for slot, value in slots.items() if slot != "name"}
        found = {slot: list(self._spellings(slot, value, targets)) for slot, value in slots.items()}
        others = {slot: [each for each in found[slot] if each != slots[slot]] for slot in slots}
        return {slot: spellings for slot, spellings in others.items() if spellings}

    def _spellings(self, slot: str, value: Any, targets: Collection[str]) -> Iterator[Any]:
        if slot in ("domain", "device_class") and isinstance(value, list) and len(value) == 1:
            yield value[0]  # Language models are asked for a list here, and the built-in agent gives text.
        elif slot == "name" and isinstance(value, str):
            entities = self.named(value, targets) or self.named(value)
            if len(entities) == 1:
                yield from self.names_of(entities[0])
        elif slot in ("area", "floor") and isinstance(value, str):
            for place in (self.areas if slot == "area" else self.floors).values():
                if _is_among(value, names := [place.name, *place.aliases, place.id]):
                    yield from names

    def entity(self, name: str) -> str:
        """The one entity that a suite means by `name`."""
        if name in self.states:
            return name
        found = self.named(name, self.exposed) or self.named(name)
        if len(found) == 1:
            return found[0]
        if found:
            message, hint = f'several entities are called "{name}"', f"use one of {', '.join(found)}"
        else:
            known = self.states if "." in name else [state.name for state in self.states.values()]
            message, hint = f'Home Assistant has no entity "{name}"', did_you_mean(name, known)
        raise OutageError(message, rule="state-unknown", hint=hint)

    def speaker(self, context: dict[str, Any]) -> str | None:
        """The id of the device that is spoken to. Home Assistant would ignore an unknown one."""
        wanted = context.get("device", context.get("device_id"))
        if wanted is None:
            return None
        if not self.devices and "device_id" in context:  # An instance without `config` lists none.
            return str(wanted)
        names = {each.id: each.name_by_user or each.name or each.id for each in self.devices.values()}
        found = [key for key, name in names.items() if _is_among(str(wanted), [key, name])]
        if len(found) == 1:
            return found[0]
        if found:
            message, hint = f'several devices are called "{wanted}"', f"use one of {', '.join(found)}"
        else:
            message = f'Home Assistant has no device "{wanted}"'
            hint = did_you_mean(str(wanted), names.values())
        raise OutageError(message, rule="state-unknown", hint=hint)


def _is_among(name: str, names: list[str]) -> bool:
    return name.strip().casefold() in (each.strip().casefold() for each in names)


async def read_home(connection: Connection) -> Inventory:
    async def ask(command: str, shape: Any, **fields: Any) -> Any:
        """None where we may not know, or where an instance runs without `auth` or `config`."""
        try:
            return await connection.ask(command, shape, **fields)
        except CommandError as error:
            if error.code in ("unauthorized", "unknown_command"):
                return None
            raise

    states = await read_states(connection)
    user = await ask("auth/current_user", _User)
    entries = await ask(
        "config/entity_registry/get_entries", dict[str, Entry | None], entity_ids=sorted(states)
    )
    devices = await ask("config/device_registry/list", list[Device])
    areas = await ask("config/area_registry/list", list[_ListedArea])
    floors = await ask("config/floor_registry/list", list[Area])
    exposed = await _exposed(connection, states)
    return Inventory(
        user_id=user.id if user else None,
        is_administrator=exposed is not None,
        states=states,
        entries=entries or {},
        devices={device.id: device for device in devices or ()},
        areas={area.id: area for area in areas or ()},
        floors={floor.floor_id: Area(floor.floor_id, floor.name, floor.aliases) for floor in floors or ()},
        exposed=exposed or [],
    )


async def _exposed(connection: Connection, entities: Collection[str]) -> list[str] | None:
    try:
        told: _Exposure | None = await connection.ask_if_known("homeassistant/expose_entity/list", _Exposure)
    except CommandError as error:
        if error.code == "unauthorized":
            return None
        raise
    return sorted(
        key for key in entities if not told or told.exposed_entities.get(key, {}).get("conversation")
    )


async def read_states(connection: Connection) -> dict[str, State]:
    states = await connection.ask_if_known("get_states", list[State])
    if states is None:
        states = await connection.fetch("/api/states", list[State])
    return {state.entity_id: state for state in states or ()}
