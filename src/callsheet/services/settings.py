"""`[services.*]` and `[lanes.*]` of callsheet.toml, read and checked."""

import graphlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from callsheet.model.errors import UsageError
from callsheet.support.config import Config
from callsheet.support.text import did_you_mean, excerpt

FAKES = ("llm", "whisper", "tts")

_Text = Annotated[str, Meta(pattern=r"\S")]
_Seconds = Annotated[float, Meta(gt=0, le=86_400)]
_Environment = dict[str, str | int]

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
_SLUG = re.compile(r"\w[\w.-]*", re.ASCII)
_HEALTH = re.compile(r"tcp|/[!-~]*")
VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
CASES = re.compile(r"CASE-([0-9]{1,9})(?:\.\.(?:CASE-)?([0-9]{1,9}))?")


class HealthCommand(Struct, frozen=True, forbid_unknown_fields=True):
    """A health check that runs a command.

    Attributes:
        command: A shell command that exits with 0 once the service is healthy.
    """

    command: _Text


class Service(Struct, frozen=True, kw_only=True):
    """`[services.NAME]` in callsheet.toml.

    Attributes:
        path: The service's folder. Its commands run there, or else in the folder of callsheet.toml.
        install: A command that replaces the install which the service's files imply. `false` skips the
            install.
        test: A command that replaces the test command which the service's files imply.
        coverage: The package whose coverage `--coverage` measures.
        min_coverage: The percentage of coverage under which `--coverage` fails.
        start: A shell command that serves on `{port}`.
        stop: A command that runs before the service's processes are stopped. With it, `start` may return at
            once.
        port: A fixed port for the service or its fake. By default, a free port is chosen.
        bind: The address that fills `{bind}`.
        health: How to tell that the service is up: a path that must answer with 2xx, `"tcp"`, or a command.
        health_timeout: How many seconds the service has to become healthy.
        needs: The services that must start first. They are started even if the lane does not list them.
        env: The service's environment variables.
        seed: A command that runs once the service is healthy.
        fake: What stands in for the service when a lane lists it under `fakes`: `llm`, `whisper` or `tts`.
        responses: The file of the fake's canned responses.
        repo: The git URL or path from which the service is built.
        slug: The service's name in pull requests and in `--from-source`. The default is NAME.
        build: A command that runs in the checkout, before `start`.
        cases: The cases that join a lane's plan when this service is built from source.
        fake_cases: The cases that need this service's fake. They leave the plan when it is built from source.
    """

    path: _Text | None = None
    install: _Text | bool = True
    test: _Text | None = None
    coverage: _Text | None = None
    min_coverage: Annotated[float, Meta(ge=0, le=100)] = 80
    start: _Text | None = None
    stop: _Text | None = None
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    bind: _Text = "127.0.0.1"
    health: str | HealthCommand = "tcp"
    health_timeout: _Seconds = 60
    needs: tuple[str, ...] = ()
    env: _Environment = {}
    seed: _Text | None = None
    fake: str | None = None
    responses: _Text | None = None
    repo: _Text | None = None
    slug: str | None = None
    build: _Text | None = None
    cases: tuple[str, ...] = ()
    fake_cases: tuple[str, ...] = ()


class Lane(Struct, frozen=True, kw_only=True):
    """`[lanes.NAME]` in callsheet.toml.

    Attributes:
        run: The shell command that runs the tests. It should write JUnit XML to `{junit}`.
        description: The text that `callsheet lane list` shows.
        services: The services to start for real.
        fakes: The services to replace with their fakes.
        from_source: The services to build, each as `SERVICE` or `SERVICE@REF`, unless `--from-source` names
            others.
        env: Variables for every real service, every seed and `run`. They win over a service's own.
        seed: A command that runs once all the services are healthy.
        cases: The cases that must run, such as `["CASE-001..003"]`. Without it, every test counts. With `[]`,
            only the `cases` of the services built from source count.
        requires: Environment variables without which the lane does not run. `"A|B"` accepts either one.
        allow_skips: Lets a lane without `cases` pass although a test was skipped.
        timeout: How many seconds each build step, each seed and `run` may take.
    """

    run: _Text
    description: str = ""
    services: tuple[str, ...] = ()
    fakes: tuple[str, ...] = ()
    from_source: tuple[str, ...] = ()
    env: _Environment = {}
    seed: _Text | None = None
    cases: tuple[str, ...] | None = None
    requires: tuple[str, ...] = ()
    allow_skips: bool = False
    timeout: _Seconds = 1800


@dataclass(frozen=True)
class Stack:
    config: Config
    services: dict[str, Service]
    lanes: dict[str, Lane]

    def service(self, name: str) -> Service:
        if name not in self.services:
            raise self._unknown("service", name, self.services)
        return self.services[name]

    def lane(self, name: str) -> Lane:
        if name not in self.lanes:
            raise self._unknown("lane", name, self.lanes)
        return self.lanes[name]

    def folder(self, name: str) -> Path:
        """A service's `path`, or the config's folder when it has none."""
        return self.config.folder / Path(self.service(name).path or "").expanduser()

    def slug(self, name: str) -> str:
        """What pull requests call the service."""
        return self.service(name).slug or name

    def name_of(self, slug: str) -> str:
        """The service with this slug or, failing that, this name. Anything else is a UsageError."""
        names = {name: name for name in self.services} | {self.slug(name): name for name in self.services}
        if slug not in names:
            raise self._unknown("service", slug, names)
        return names[slug]

    def in_start_order(self, names: Iterable[str]) -> list[str]:
        """`names`, each after those of them that it needs, and otherwise as given."""
        names = list(names)
        ordered: dict[str, None] = {}

        def place(name: str) -> None:
            if name in names and name not in ordered:
                for needed in self.services[name].needs:
                    place(needed)
                ordered[name] = None

        for name in names:
            place(name)
        return list(ordered)

    def _unknown(self, kind: str, name: str, known: Iterable[str]) -> UsageError:
        hint = did_you_mean(name[:100], known) if known else f"add a [{kind}s.NAME] table to callsheet.toml"
        return UsageError(f'unknown {kind} "{excerpt(name, 80)}"', hint=hint)


def load_stack(config: Config) -> Stack:
    """Every service and lane, checked. `${NAME}` is left for the lane that runs to fill in."""
    stack = Stack(
        config,
        {name: config.section(Service, "services", name) for name in config.table("services")},
        {name: config.section(Lane, "lanes", name) for name in config.table("lanes")},
    )
    for name in stack.services:
        _check_service(stack, name)
    _check_distinct(stack)
    _check_no_cycle(stack)
    for name in stack.lanes:
        _check_lane(stack, name)
    return stack


def variable_prefix(name: str) -> str:
    """`llm-proxy` has LLM_PROXY_URL, LLM_PROXY_HOST and LLM_PROXY_PORT."""
    return name.upper().replace("-", "_")


def _check_service(stack: Stack, name: str) -> None:
    service, keys, error = stack.services[name], ("services", name), stack.config.error
    _check_table(stack, keys, service)
    _check_known(stack, service.needs, *keys, "needs")
    _check_cases(stack, service.fake_cases, *keys, "fake_cases")
    if isinstance(service.health, str) and not _HEALTH.fullmatch(service.health):
        hint = 'write a path such as "/health", "tcp", or { command = "..." }'
        raise error(f'"{service.health}" is not a health check', *keys, "health", hint=hint)
    if not _SLUG.fullmatch(stack.slug(name)):
        hint = "give the repository's name, without its owner"
        raise error(f'"{service.slug}" is not a valid slug', *keys, "slug", hint=hint)
    if service.fake not in (None, *FAKES):
        raise error(
            f'unknown fake "{service.fake}"', *keys, "fake", hint=did_you_mean(str(service.fake), FAKES)
        )
    if service.responses and not service.fake:
        raise error(f"{name} has responses but no fake", *keys, "responses", hint='add fake = "llm"')


def _check_lane(stack: Stack, name: str) -> None:
    lane, keys, error = stack.lanes[name], ("lanes", name), stack.config.error
    _check_table(stack, keys, lane)
    _check_known(stack, lane.services, *keys, "services")
    _check_known(stack, lane.fakes, *keys, "fakes")
    _check_variables(stack, (name for each in lane.requires for name in each.split("|")), *keys, "requires")
    for service in lane.services:
        if not stack.services[service].start:
            hint = f'add start = "COMMAND" to [services.{service}]'
            raise error(f"{service} has no start command", *keys, "services", hint=hint)
    for service in lane.fakes:
        if service in lane.services:
            raise error(f"{service} is in both services and fakes", *keys, "fakes", hint="keep one")
        if not stack.services[service].fake:
            hint = f'add fake = "llm", "whisper" or "tts" to [services.{service}]'
            raise error(f"{service} has no fake", *keys, "fakes", hint=hint)


def _check_table(stack: Stack, keys: tuple[str, str], table: Service | Lane) -> None:
    if not _NAME.fullmatch(keys[1]):
        hint = 'start with a letter, and go on with letters, digits, "-" and "_"'
        raise stack.config.error(f'"{keys[1]}" is not a valid name', *keys, hint=hint)
    _check_variables(stack, table.env, *keys, "env")
    _check_cases(stack, table.cases or (), *keys, "cases")


def _check_cases(stack: Stack, entries: Iterable[str], *keys: str) -> None:
    for entry in entries:
        if not CASES.fullmatch(entry):
            hint = 'write "CASE-101" or "CASE-101..215"'
            raise stack.config.error(f'"{entry}" is not a case id or a range', *keys, hint=hint)


def _check_known(stack: Stack, names: Iterable[str], *keys: str) -> None:
    for name in names:
        if name not in stack.services:
            raise stack.config.error(
                f'unknown service "{name}"', *keys, hint=did_you_mean(name, stack.services)
            )


def _check_variables(stack: Stack, names: Iterable[str], *keys: str) -> None:
    for name in names:
        if not VARIABLE_NAME.fullmatch(name):
            raise stack.config.error(f'"{name}" is not the name of an environment variable', *keys)


def _check_distinct(stack: Stack) -> None:
    owners: dict[str, str] = {}
    for name in stack.services:
        claims = {f"the name {each}" for each in (name, stack.slug(name))}
        for claim in (*sorted(claims), f"the variable {variable_prefix(name)}_URL"):
            if owners.setdefault(claim, name) != name:
                raise stack.config.error(f"{owners[claim]} and {name} share {claim}", "services", name)


def _check_no_cycle(stack: Stack) -> None:
    try:
        graphlib.TopologicalSorter({name: each.needs for name, each in stack.services.items()}).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        message = f"a dependency cycle: {' needs '.join(cycle)}"
        hint = "drop one of these needs; {NAME.url} works without it"
        raise stack.config.error(message, "services", cycle[0], "needs", hint=hint) from error
