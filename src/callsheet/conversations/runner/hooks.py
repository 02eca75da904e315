"""Loads and calls a suite's `before`, `after` and `state` hooks."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from callsheet.model.case import Case
from callsheet.model.errors import Location, OutageError, UsageError
from callsheet.support.config import Config
from callsheet.support.text import excerpt
from callsheet.support.user_code import as_plain_data, call_user, describe, import_user_module

_NAMES = ("before", "after", "state")


@dataclass(frozen=True)
class Hooks:
    before: Callable[[Case], Any] | None = None
    after: Callable[[Case], Any] | None = None
    state: Callable[[dict[str, Any]], Any] | None = None

    async def call(self, name: str, argument: object) -> Any:
        try:
            return await call_user(getattr(self, name), copy.deepcopy(argument))
        except Exception as error:
            raise OutageError(
                f"the `{name}` hook raised {excerpt(describe(error))}", rule="hook-failed"
            ) from error

    async def read_state(self, context: dict[str, Any]) -> dict[str, Any]:
        """A copy, since a hook may well return the very dictionary that the tools then change."""
        try:
            state = as_plain_data(await self.call("state", context))
        except (TypeError, ValueError, RecursionError) as error:
            message = f"the `state` hook returned what JSON cannot hold: {excerpt(describe(error))}"
            raise OutageError(message, rule="hook-failed") from error
        if not isinstance(state, dict):
            raise OutageError(
                f"the `state` hook must return a dict, not {excerpt(repr(state), 80)}", rule="hook-failed"
            )
        return state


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
    return Hooks(**found)
