"""Targets as Python code gives them: what `--target` takes, or a function."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from callsheet.conversations.targets.registry import NO_FLAGS, ChosenTarget, TargetFlags, choose_targets
from callsheet.model.errors import UsageError
from callsheet.plugins.target import Target
from callsheet.support.config import Config

GivenTarget: TypeAlias = str | Callable[..., Any]


class ReadyTarget(ChosenTarget, frozen=True):
    """One that exists already, and so cannot be sent to another machine."""

    target: Target

    def create(self, config: Config) -> Target:
        return self.target


def choose(given: Sequence[GivenTarget], config: Config, flags: TargetFlags = NO_FLAGS) -> list[ChosenTarget]:
    specs = [each for each in given if isinstance(each, str)]
    if flags.models and not specs:
        raise UsageError(
            "a model means nothing to a function", hint="it is for openai, responses and anthropic targets"
        )
    named = choose_targets(specs, config, flags)
    chosen: dict[str, ChosenTarget] = {}
    for each in given:
        if isinstance(each, str):
            chosen |= {target.name: target for target in named if target.spec == each}
        else:
            target = _from_function(each, taken=[*chosen, *specs])
            chosen[target.name] = target
    return list(chosen.values())


def _from_function(function: object, taken: Sequence[str]) -> ReadyTarget:
    from callsheet.conversations.targets import python  # Most runs have no use for it.

    if not callable(function):
        hint = 'give text such as "openai:http://127.0.0.1:8080/v1", or a function'
        raise UsageError(f"a target cannot be of type {type(function).__name__}", hint=hint)
    name = plain_name = getattr(function, "__name__", type(function).__name__)
    copies = 1
    while name in taken:  # Results are filed by name, and every lambda has the same one.
        copies += 1
        name = f"{plain_name} ({copies})"
    settings = python.Settings(kind="python", url=name)
    return ReadyTarget(name, name, settings, python.PythonTarget(name, function))
