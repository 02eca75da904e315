"""What one run of a lane starts and expects. Mistakes are refused here, before anything starts."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias

from callsheet.model.errors import UsageError
from callsheet.services.lanes.catalog import cases_in, catalog_path, in_order, known_cases
from callsheet.services.lanes.templates import services_named_in
from callsheet.services.refs import check_ref
from callsheet.services.settings import HealthCommand, Lane, Stack
from callsheet.support.text import did_you_mean

Mode: TypeAlias = Literal["local", "fake", "source"]
DEFAULT_REF = "HEAD"


@dataclass(frozen=True)
class Plan:
    stack: Stack
    name: str
    members: dict[str, Mode]  # In the order that they start.
    refs: dict[str, str]  # Of the members that are built from source.
    cases: tuple[str, ...]
    dropped: tuple[str, ...] = ()  # The lane's cases that need a fake which this run replaces.

    @property
    def lane(self) -> Lane:
        return self.stack.lanes[self.name]

    @property
    def folder(self) -> Path:
        return self.stack.config.state_folder / "lanes" / self.name

    @property
    def logs(self) -> Path:
        return self.folder / "logs"

    @property
    def writes_junit(self) -> bool:
        return "{junit}" in self.lane.run


def plan_lane(stack: Stack, name: str, from_source: Sequence[str] = ()) -> Plan:
    lane = stack.lane(name)
    refs = _refs(stack, from_source or lane.from_source)
    members = _members(stack, lane, refs)
    plan = Plan(stack, name, members, refs, *_cases(stack, name, refs))
    if plan.cases and not plan.writes_junit:
        hint = 'as in run = "pytest --junitxml {junit}"'
        raise stack.config.error("to judge cases, run must write {junit}", "lanes", name, "run", hint=hint)
    _check_paths(plan)
    _check_addresses(plan)
    return plan


def unmet_requirements(stack: Stack, lane: Lane) -> list[str]:
    return [
        requirement.replace("|", " or ")
        for requirement in lane.requires
        if not any(map(stack.config.variable, requirement.split("|")))
    ]


def _refs(stack: Stack, sources: Sequence[str]) -> dict[str, str]:
    refs: dict[str, str] = {}
    for source in sources:
        slug, has_ref, ref = source.partition("@")
        name = stack.name_of(slug)
        ref = check_ref(ref) if has_ref else DEFAULT_REF
        if refs.setdefault(name, ref) != ref:
            raise UsageError(f"{name} is asked for at both {refs[name]} and {ref}", hint="give one ref")
        for key in ("repo", "start"):
            if not getattr(stack.services[name], key):
                message = f"{name} cannot run from source: it has no {key}"
                raise stack.config.error(message, "services", name, hint=f'add {key} = "..."')
    return refs


def _members(stack: Stack, lane: Lane, refs: dict[str, str]) -> dict[str, Mode]:
    """The lane's services, and those that they need. It adds to `refs` the ones that share a build."""
    modes: dict[str, Mode] = {}
    modes |= dict.fromkeys(lane.services, "local")
    modes |= dict.fromkeys(lane.fakes, "fake")
    modes |= dict.fromkeys(refs, "source")
    # Builds go first, so that a helper process which one of them needs comes from its checkout.
    waiting = [*refs, *(name for name, mode in modes.items() if mode == "local")]
    while waiting:
        name = waiting.pop(0)
        for needed in stack.services[name].needs:
            if needed in modes:
                continue
            if not stack.services[needed].start:
                message = f"{name} needs {needed}, which has no start command"
                hint = "give it one, or list it under the lane's fakes"
                raise stack.config.error(message, "services", name, "needs", hint=hint)
            if name in refs and stack.services[needed].repo == stack.services[name].repo:
                refs[needed] = refs[name]
            modes[needed] = "source" if needed in refs else "local"
            waiting.append(needed)
    fakes = [name for name, mode in modes.items() if mode == "fake"]
    real = stack.in_start_order(name for name in modes if name not in fakes)
    return {name: modes[name] for name in (*fakes, *real)}


def _cases(stack: Stack, name: str, refs: Mapping[str, str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The planned cases, and those that were dropped."""
    known = cache(lambda: known_cases(stack))

    def expand(entries: Sequence[str], *keys: str) -> Iterator[str]:
        for entry in entries:
            if not (cases := cases_in(entry, known() if ".." in entry else ())):
                path = catalog_path(stack)
                hint = f"a range takes its ids from {path if path.exists() else 'the markers under tests/'}"
                raise stack.config.error(f"the range {entry} holds no case", *keys, hint=hint)
            yield from cases

    own = set(expand(stack.lanes[name].cases or (), "lanes", name, "cases"))
    joining: set[str] = set()
    leaving: set[str] = set()
    for built in refs:
        if stack.services[built].fake and built in stack.lanes[name].services:
            continue  # This lane never fakes it, so its cases are not about replacing a fake.
        joining.update(expand(stack.services[built].cases, "services", built, "cases"))
        leaving.update(expand(stack.services[built].fake_cases, "services", built, "fake_cases"))
    planned = (own - leaving) | joining
    if own and not planned:
        message = f"every case of {name} needs a fake that this run replaces"
        raise stack.config.error(message, "lanes", name, "cases", hint="give the built service its own cases")
    if stack.lanes[name].cases == () and not planned:
        hint = "give --from-source a service that has cases, or leave cases out so that every test counts"
        message = "cases is empty, and this run builds no service that adds one"
        raise stack.config.error(message, "lanes", name, "cases", hint=hint)
    return tuple(in_order(planned)), tuple(in_order(own - planned))


def _check_paths(plan: Plan) -> None:
    config = plan.stack.config
    for name, mode in plan.members.items():
        responses, folder = plan.stack.services[name].responses, plan.stack.folder(name)
        if mode == "local" and not folder.is_dir():
            raise config.error(f"there is no folder {os.path.relpath(folder)}", "services", name, "path")
        if mode == "fake" and responses and not (config.folder / responses).is_file():
            raise config.error(f"there is no file {responses}", "services", name, "responses")


def _check_addresses(plan: Plan) -> None:
    for keys, text in _templates(plan):
        for name in services_named_in(text):
            if name not in plan.stack.services:
                hint = did_you_mean(name, plan.stack.services)
                raise plan.stack.config.error(f'unknown service "{name}"', *keys, hint=hint)
            if name not in plan.members:
                message = f"{name} has no address, because the lane {plan.name} does not start it"
                raise plan.stack.config.error(message, *keys, hint="add it to the lane's services or fakes")


def _templates(plan: Plan) -> Iterator[tuple[tuple[str, ...], str]]:
    """Every text that this run fills in, with its place."""
    lane = plan.lane
    yield from ((("lanes", plan.name, key), getattr(lane, key) or "") for key in ("seed", "run"))
    yield from ((("lanes", plan.name, "env", key), str(value)) for key, value in lane.env.items())
    for name in (name for name, mode in plan.members.items() if mode != "fake"):
        service = plan.stack.services[name]
        for key in ("start", "stop", "seed"):
            yield ("services", name, key), getattr(service, key) or ""
        if isinstance(service.health, HealthCommand):
            yield ("services", name, "health"), service.health.command
        for key, value in service.env.items():
            if key not in lane.env:
                yield ("services", name, "env", key), str(value)
