"""Tracks which devices a case changed, apart from what people and automations did meanwhile."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

from callsheet.conversations.targets.home_assistant.domains import LEADS_TO
from callsheet.conversations.targets.home_assistant.inventory import Context, State


class EventData(Struct, frozen=True):
    entity_id: str = ""
    old_state: State | None = None
    new_state: State | None = None
    service: str = ""
    service_data: dict[str, Any] | None = None

    @property
    def targets(self) -> list[str]:
        named = (self.service_data or {}).get("entity_id", [])
        return [str(each) for each in (named if isinstance(named, list) else [named])]


class BusEvent(Struct, frozen=True):
    event_type: str
    data: EventData
    context: Context = Context()


EVENT_TYPES = ("state_changed", "call_service", "automation_triggered")
_CALLED_BY_NOBODY = ("set_temperature",)  # HassClimateSetTemperature does not say who asked for it.


@dataclass
class TouchedDevices:
    user_id: str | None  # Where the instance does not say, any user counts as ours.
    states: dict[str, State]  # The live ones.
    before: dict[str, State] = field(default_factory=dict)  # Of the entities that are ours to put back.
    unconfirmed: set[str] = field(default_factory=set)  # Told to change, and yet to report it.
    services_called: int = 0
    _causes: set[str] = field(default_factory=set)
    _turn: list[BusEvent] | None = None

    def begin_turn(self) -> None:
        self._turn = []

    def end_turn(self, *, ran_trigger: bool = False, affected: Collection[str] = ()) -> None:
        """What our user caused during a turn is ours, and so is what its intents did in nobody's name."""
        events, self._turn = self._turn or [], None
        for event in events:
            cause, data = event.context, event.data
            if cause.user_id is not None:
                is_ours = self.user_id in (None, cause.user_id)
            elif event.event_type == "automation_triggered":
                is_ours = ran_trigger and cause.parent_id is None
            else:
                is_intents = data.service in _CALLED_BY_NOBODY or any(key in affected for key in data.targets)
                is_ours = is_intents and cause.parent_id is None
            if is_ours:
                self._causes.add(cause.id)
        as_they_were = {
            event.data.entity_id: event.data.old_state for event in reversed(events) if event.data.old_state
        }
        earlier = self.states | as_they_were
        for event in events:
            self._attribute(event, earlier)
        for entity_id in affected:  # HassSetVolumeRelative, for one, reaches its devices without a service.
            if entity_id not in self.before and entity_id not in as_they_were:
                self.unconfirmed.add(entity_id)
            self.claim(entity_id, earlier)

    def note(self, event: BusEvent) -> None:
        """Called before the live states take the event in."""
        if self._turn is None:
            self._attribute(event, self.states)
        else:
            self._turn.append(event)

    def claim(self, entity_id: str, states: dict[str, State]) -> None:
        if entity_id in states and entity_id not in self.before:
            self.before[entity_id] = states[entity_id]
            for member in states[entity_id].members:
                self.claim(member, states)

    def _attribute(self, event: BusEvent, states: dict[str, State]) -> None:
        data = event.data
        is_ours = bool(self._causes & {event.context.id, event.context.parent_id})
        if is_ours:
            self._causes.add(event.context.id)
        if event.event_type == "state_changed":
            self.unconfirmed.discard(data.entity_id)
            # A group changes with any one member, which is no reason to claim the others.
            if is_ours and data.old_state and not data.old_state.members:
                self.before.setdefault(data.entity_id, data.old_state)
        elif event.event_type == "call_service" and is_ours:
            self.services_called += 1
            fields = (data.service_data or {}).keys() - {"entity_id"}
            for entity_id in data.targets:
                self.claim(entity_id, states)
                if entity_id in states and (fields or LEADS_TO.get(data.service) != states[entity_id].state):
                    self.unconfirmed.add(entity_id)
