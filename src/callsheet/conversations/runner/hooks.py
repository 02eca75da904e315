"""Loads and calls a suite's `before`, `after` and `state` hooks."""

import copy
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from callsheet.model.case import Case
from callsheet.model.errors import Location, OutageError, UsageError
from callsheet.support.config import Config
from callsheet.support.generators import Steps, call_to_end, generator_in
from callsheet.support.snapshots import take_snapshot
from callsheet.support.text import excerpt
from callsheet.support.user_code import call_user, describe, import_user_module, raised_at

_NAMES = ("before", "after", "state")
_PLAIN_DATA = "return the values that matter, as dicts, lists, text and numbers"
# A `before` that waits at its `yield`. Attempts share their Hooks, but each runs in a task of its own.
_waiting: ContextVar[Steps | None] = ContextVar("waiting", default=None)


@dataclass(frozen=True)
class Hooks:
    """`after` is set wherever `before` is, since a `before` that yields must be finished."""

    before: Callable[[Case], Any] | None = None
    after: Callable[[Case], Any] | None = None
    state: Callable[[dict[str, Any]], Any] | None = None

    async def call(self, name: str, argument: object, read: Callable[[Any], Any] = lambda _: None) -> Any:
        if name == "before":
            return await self._set_up(argument)
        try:
            with _blaming(name):
                return await call_to_end(getattr(self, name), read, copy.deepcopy(argument))
        finally:
            if name == "after":
                await _tear_down()

    async def _set_up(self, case: object) -> None:
        with _blaming("before"):
            returned = await call_user(self.before or _nothing, copy.deepcopy(case))
            if (generator := generator_in(returned)) and await (steps := Steps(generator)).advance():
                _waiting.set(steps)

    async def read_state(self, context: dict[str, Any], wanted: Collection[str] = ()) -> dict[str, Any]:
        """A copy, since a hook may well return the very objects that the tools then change.

        Unless only the `wanted` names matter, every part of it must be readable.
        """
        snapshot = await self.call("state", context, _snapshot)
        if isinstance(snapshot, Exception):
            message = f"the `state` hook returned what JSON cannot hold: {excerpt(describe(snapshot))}"
            raise OutageError(message, rule="hook-failed", hint=_PLAIN_DATA) from snapshot
        state, unreadable = snapshot
        if not isinstance(state, dict):
            raise OutageError(
                f"the `state` hook must return a dict, not {excerpt(repr(state), 80)}", rule="hook-failed"
            )
        for path, kind in unreadable.items():
            if not wanted or any(f"{name}.".startswith(f"{path}.") for name in wanted):
                message = f'the `state` hook returned a {kind} at "{path}", whose contents cannot be read'
                raise OutageError(excerpt(message), rule="hook-failed", hint=_PLAIN_DATA)
        return state


def _snapshot(world: object) -> object:
    if isinstance(world, list) and len(world) == 1:  # It was yielded.
        (world,) = world
    try:
        return take_snapshot(world)
    except Exception as error:  # The user's own `__str__` or `model_dump` may raise anything.
        return error


async def _tear_down() -> None:
    if steps := _waiting.get():
        _waiting.set(None)
        with _blaming("before"):
            yields_again = await steps.advance()
        if yields_again:
            hint = "set up before one `yield`, and clean up after it"
            raise OutageError("the `before` hook yields more than once", rule="hook-failed", hint=hint)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise OutageError(
            f"the `{name}` hook raised {excerpt(describe(error))}", rule="hook-failed", hint=raised_at(error)
        ) from error


def _nothing(_case: Case) -> None:
    """Stands in for a hook that the module lacks."""


NO_HOOKS = Hooks()


def load_hooks(case: Case, config: Config) -> Hooks:
    if not case.hooks:
        return NO_HOOKS
    name, where = case.hooks.removeprefix("python:"), Location(case.suite)
    module = import_user_module(name, config.folder, (config.folder / case.suite).parent, where=where)
    found = {each: getattr(module, each) for each in _NAMES if callable(getattr(module, each, None))}
    if not found:
        hint = "define before(case), after(case) or state(context)"
        raise UsageError(f'"{name}" defines no hooks', where=where, hint=hint)
    if "before" in found:
        found.setdefault("after", _nothing)
    return Hooks(**found)
