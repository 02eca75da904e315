"""Gathers the state around a whole goal conversation, and the state that its `solution` leads to."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from callsheet.conversations.checks.state import changes
from callsheet.conversations.runner.state import ReadState, State, StateWatch
from callsheet.model.case import Case
from callsheet.model.errors import OutageError
from callsheet.model.transcript import Clock, Simulation
from callsheet.plugins.toolbox import Toolbox, ToolError

_WHOLE_STATE_BYTES = 64_000  # Of a larger state, only the parts that matter are saved.
_WHOLE_LIST_ITEMS = 20


class World:
    def __init__(self, case: Case, read: ReadState, clock: Clock) -> None:
        self._solution, self._read = case.solution, read
        expectation = case.turns[0].expect
        watched = replace(expectation, extra_changes=False) if case.solution else expectation
        reads_state = any(each.reads_state for each in watched.walk())
        self._watch = (
            StateWatch(watched, read, clock, has_solution=bool(case.solution)) if reads_state else None
        )
        self._named = watched.named_states
        self._fresh: State | None = None
        self._solved: State | None = None

    async def solve(self, toolbox: Toolbox) -> None:
        """Runs the solution on a world that the `before` hook has just set up."""
        self._fresh = await self._read(())
        for call in self._solution:
            if not toolbox.has_own(call.tool):  # Passed over, it would leave an idle assistant nothing to do.
                message = f'the `solution` calls "{call.tool}", which `execute` does not have'
                raise OutageError(message, rule="hook-failed", hint="check the tool's name")
            with suppress(ToolError):
                await toolbox.call(call.tool, call.args)
        self._solved = await self._read(())

    async def start(self) -> None:
        if self._watch:
            await self._watch.start()
        if self._watch and self._fresh is not None:
            # Or the solution's own work would be there already, and an idle assistant would pass.
            for change in changes(self._fresh, self._watch.before):
                message = f"the `before` hook does not give a fresh world: after `solution` ran, {change}"
                raise OutageError(message, rule="hook-failed", hint="reset all that the tools can change")
        self._fresh = None

    async def add_to(self, simulation: Simulation, longest_wait: float) -> Simulation:
        if self._watch is None:
            return simulation
        after = await self._watch.finish(longest_wait)
        states = [self._watch.baseline, after, self._solved]
        is_partial = any(len(msgspec.json.encode(each)) > _WHOLE_STATE_BYTES for each in states)
        if is_partial:
            known = iter(_parts_that_matter([each for each in states if each is not None], self._named))
            states = [None if each is None else next(known) for each in states]
        before, kept, solved = states
        return replace(
            simulation,
            state_before=before,
            state_after=kept,
            state_solved=solved,
            kept_states=tuple(self._named) if is_partial else None,
        )


def _parts_that_matter(states: list[Any], named: Collection[str], path: str = "") -> list[Any]:
    """The same states, less the values that are alike in all of them and that no check names."""
    if path in named:
        return states
    if all(isinstance(each, list) for each in states):
        states = _by_position(states, is_named=any(each.startswith(f"{path}.") for each in named))
    if not all(isinstance(each, dict) for each in states):
        return states
    kept: list[Any] = [{} for _ in states]
    for name in {key: None for each in states for key in each}:
        inner, values = f"{path}.{name}" if path else name, [each.get(name, UNSET) for each in states]
        is_named = any(f"{each}.".startswith(f"{inner}.") for each in named)
        if is_named or any(value != values[0] for value in values[1:]):
            for state, value in zip(kept, _parts_that_matter(values, named, inner), strict=True):
                if value is not UNSET:
                    state[name] = value
    return kept


def _by_position(lists: list[list[Any]], *, is_named: bool) -> list[Any]:
    """Long lists as maps, so that items can be left out. An added item must not shift all that follow it."""
    lengths = {len(each) for each in lists}
    if max(lengths) <= _WHOLE_LIST_ITEMS or (is_named and len(lengths) > 1):
        return lists
    shared_end = 0
    while len(lengths) > 1 and shared_end < min(lengths):
        if any(each[-1 - shared_end] != lists[0][-1 - shared_end] for each in lists):
            break
        shared_end += 1
    return [{str(n): item for n, item in enumerate(each[: len(each) - shared_end])} for each in lists]
