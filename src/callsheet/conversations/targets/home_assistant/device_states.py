"""Reads the states of Home Assistant's devices, sets them for a case, and puts them back afterwards."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Collection, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any

from callsheet.conversations.targets.home_assistant.connection import CommandError, Connection, shaped
from callsheet.conversations.targets.home_assistant.domains import (
    CANNOT_BE_SET,
    CONTROLS,
    ON_OFF,
    service_call,
)
from callsheet.conversations.targets.home_assistant.inventory import Inventory, State, read_states
from callsheet.conversations.targets.home_assistant.touched_devices import (
    EVENT_TYPES,
    BusEvent,
    TouchedDevices,
)
from callsheet.model.errors import OutageError
from callsheet.support.notices import notify
from callsheet.support.text import did_you_mean

REPORT_SECONDS = 2.0  # For a device to report a command's effect, before we conclude that it had none.


class DeviceStates:
    def __init__(self, connection: Connection, home: Inventory, settle: float) -> None:
        self._connection = connection
        self._home = home
        self._states = home.states
        self._settle = settle
        self._changed = asyncio.Event()
        self._touched: TouchedDevices | None = None

    async def watch(self) -> None:
        """Follow events from here on, so that awaiting a state costs the instance next to nothing."""
        for event_type in EVENT_TYPES:
            await self._connection.subscribe("subscribe_events", self._take, event_type=event_type)
        self._states.update(await read_states(self._connection))

    async def read(self, wanted: Collection[str]) -> dict[str, Any]:
        """The value of each name in `wanted`; with none, all that Assist can control."""
        try:
            await self._connection.ask("ping")  # A dead connection must not read as "nothing changed".
        except CommandError:  # A server without even that may send no events either.
            self._states.update(await read_states(self._connection))
        if wanted:
            return {name: self._value(*self._split(name)) for name in wanted}
        values: dict[str, Any] = {}
        for state in (self._states[key] for key in self._home.exposed if key in self._states):
            if state.domain in CONTROLS:
                values[state.entity_id] = state.state
                values |= {
                    f"{state.entity_id}.{key}": state.attributes.get(key) for key in CONTROLS[state.domain]
                }
        if not values:
            message = "`unchanged` has nothing to watch: no exposed device can be controlled"
            raise OutageError(message, rule="state-unknown", hint="name the entities under `state`")
        return values

    @asynccontextmanager
    async def visit(self, given: dict[str, Any]) -> AsyncIterator[TouchedDevices]:
        """Start from the `given` states, and afterwards undo them and all that the case did."""
        starting = self._starting_states(given)
        touched = self._touched = TouchedDevices(self._home.user_id, self._states)
        try:
            for state in starting:
                touched.claim(state.entity_id, self._states)
            if missed := await self._set(starting):
                hint = "check the value; a slow device needs a higher `settle`"
                raise OutageError(f"`given` was not reached: {missed}", rule="state-unknown", hint=hint)
            yield touched
        finally:
            touched.end_turn()  # It is still open after a time-out or Ctrl-C.
            try:
                await self._put_back(touched)
            finally:
                self._touched = None

    async def _put_back(self, touched: TouchedDevices) -> None:
        def undoable() -> list[State]:
            return [back for state in touched.before.values() if (back := _way_back(state))]

        def all_reported() -> bool:
            return not any(state.entity_id in touched.unconfirmed for state in undoable())

        await self._until(all_reported, min(REPORT_SECONDS, self._settle))
        changed = [
            state
            for state in undoable()
            if self._differs(touched.before[state.entity_id]) and self._differs(state)
        ]
        try:
            missed = await self._set(changed)
        except OutageError:
            _warn_of(", ".join(state.entity_id for state in changed))
            raise
        if missed:
            _warn_of(missed)
            hint = "set it by hand; a slow device needs a higher `settle`"
            raise OutageError("a device was not put back", rule="state-unknown", hint=hint)

    async def _set(self, states: list[State]) -> str:
        """Bring `states` about, and describe those that did not come."""
        refusals = {}
        for (
            state
        ) in states:  # One by one, so that a broken device does not keep the others from their states.
            try:
                await self._connection.ask("call_service", **service_call(state))
            except CommandError as error:
                refusals[state.entity_id] = f"{state.entity_id}: {error.message}"
        awaited = [state for state in states if state.entity_id not in refusals]
        await self._until(lambda: not any(map(self._shortfall, awaited)), self._settle)
        return "; ".join([*refusals.values(), *filter(None, map(self._shortfall, awaited))])

    async def _until(self, holds: Callable[[], bool], seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not holds():
                    self._changed.clear()
                    await self._changed.wait()

    def _take(self, raw: Any) -> None:
        event: BusEvent = shaped(raw, BusEvent, "event")
        if self._touched:
            self._touched.note(event)
        if event.event_type == "state_changed":
            if event.data.new_state:
                self._states[event.data.entity_id] = event.data.new_state
            else:
                self._states.pop(event.data.entity_id, None)
            self._changed.set()

    def _split(self, name: str) -> tuple[State, str | None]:
        """`light.desk`, `Desk Lamp`, or either with `.attribute` after it."""
        owner, _, attribute = name.rpartition(".")
        has_attribute = name not in self._states and ("." in owner or bool(self._home.named(owner)))
        if not has_attribute or self._home.named(name):
            return self._state_of(name), None
        state = self._state_of(owner)
        _check_attributes(state, [attribute])
        return state, attribute

    def _state_of(self, name: str) -> State:
        entity_id = self._home.entity(name)
        return self._states.get(entity_id) or State(entity_id, "unavailable")

    @staticmethod
    def _value(state: State, attribute: str | None) -> Any:
        return state.attributes.get(attribute) if attribute else state.state

    def _starting_states(self, given: dict[str, Any]) -> list[State]:
        wanted: dict[str, dict[str, Any]] = {}
        for name, value in given.items():
            now, attribute = self._split(name)
            if now.domain not in CONTROLS or now.domain in CANNOT_BE_SET:
                raise OutageError(f"`given` cannot set {now.entity_id}: no service sets a {now.domain}",
                                  rule="state-unknown")  # fmt: skip
            fields = value if isinstance(value, dict) and not attribute else {attribute or "state": value}
            _check_attributes(now, fields.keys() - {"state"})
            wanted.setdefault(now.entity_id, {"state": now.state}).update(fields)
        return [State(key, _state_text(fields.pop("state")), fields) for key, fields in wanted.items()]

    def _differs(self, earlier: State) -> bool:
        now = self._states.get(earlier.entity_id, earlier)
        controls = CONTROLS[earlier.domain]
        return now.state != earlier.state or any(
            now.attributes.get(k) != earlier.attributes.get(k) for k in controls
        )

    def _shortfall(self, wanted: State) -> str | None:
        now = self._states.get(wanted.entity_id) or State(wanted.entity_id, "unavailable")
        if not _is_close(now.state, wanted.state):
            return f"{wanted.entity_id} is {now.state}, not {wanted.state}"
        for key in CONTROLS[wanted.domain]:
            actual, value = now.attributes.get(key), wanted.attributes.get(key)
            # Lamps bend a colour to what they can show, so it is set but not awaited.
            if value is not None and not isinstance(value, list) and not _is_close(actual, value, key):
                return f"{wanted.entity_id}.{key} is {actual}, not {value}"
        return None


def _warn_of(not_put_back: str) -> None:
    """At once, and whatever the case's result: someone may have to lock a door."""
    notify(f"warning: not put back: {not_put_back}")


def _check_attributes(state: State, attributes: Iterable[str]) -> None:
    known = [*CONTROLS.get(state.domain, ()), *state.attributes]
    for attribute in attributes:
        if attribute not in known:
            message = f'{state.entity_id} has no attribute "{attribute}"'
            raise OutageError(message, rule="state-unknown", hint=did_you_mean(attribute, known))


def _way_back(state: State) -> State | None:
    """Setting a group would set all its members alike, so they are put back one by one instead."""
    if state.domain not in CONTROLS or state.domain in CANNOT_BE_SET or state.members:
        return None
    if state.state == "unknown" and state.domain in ON_OFF:  # Better off than left running.
        return State(state.entity_id, "off")
    return None if state.state in ("unknown", "unavailable") else state


def _state_text(value: Any) -> str:
    return ("on" if value else "off") if isinstance(value, bool) else str(value)


def _is_close(actual: Any, wanted: Any, attribute: str = "") -> bool:
    """Devices round to their own steps: a brightness of 128 may come back as 127."""
    steps = {
        "brightness": 3,
        "color_temp_kelvin": 100,
        "percentage": 1,
        "current_position": 2,
        "volume_level": 0.02,
    }
    try:
        return actual == wanted or math.isclose(float(actual), float(wanted), abs_tol=steps.get(attribute, 0))
    except (TypeError, ValueError):
        return False
