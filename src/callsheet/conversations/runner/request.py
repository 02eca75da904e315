"""What the user asked to run, and the steps from there to a plan."""

from collections.abc import Set
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from callsheet.conversations.runner.failed_cases import NONE_FAILED, failed_cases
from callsheet.conversations.runner.options import RunOptions, Selection
from callsheet.conversations.runner.plan import Plan, make_plan
from callsheet.conversations.runner.selection import Numbered, select
from callsheet.conversations.suites import load_suites
from callsheet.conversations.targets.given import GivenTarget, choose
from callsheet.conversations.targets.registry import ChosenTarget, TargetFlags
from callsheet.conversations.voice.options import conditions
from callsheet.model.errors import UsageError
from callsheet.runs.store.last_outcomes import CaseName
from callsheet.support.config import Config

_TARGET_HINT = "give --target openai:http://127.0.0.1:8080/v1 or --target sample, or set `target` under [run]"


class RunDefaults(Struct, frozen=True):
    """`[run]` in callsheet.toml.

    Attributes:
        suites: The suite files or folders to run when the command names none.
        target: The target, or a list of targets, to use when there is no `--target`.
    """

    suites: str | list[str] = []
    target: str | list[str] = []


class Request(Struct, frozen=True, kw_only=True):
    """What to test, and against what. Empty `suites` and `targets` mean those under `[run]`."""

    suites: tuple[Path, ...] = ()
    tools: Path | None = None
    targets: tuple[GivenTarget, ...] = ()
    target_flags: TargetFlags = TargetFlags()
    selection: Selection = Selection()
    options: RunOptions = RunOptions()
    root: Path | None = None  # Suites are named from here; by default, from the project's folder.
    target_hint: str = _TARGET_HINT  # How this caller's user names a target.


class Loaded(Struct, frozen=True):
    """The cases that a request selects."""

    chosen: list[Numbered]  # Before the shard is taken.
    files: list[Path]  # Every input, none of which an output may replace.
    notices: tuple[str, ...] = ()


def load(request: Request, config: Config, begun: Set[CaseName] = frozenset()) -> Loaded:
    """`begun` holds the cases that a run to be resumed has done. `--failed` picked them, and must again."""
    paths = request.suites or [
        config.folder / each for each in _listed(config.section(RunDefaults, "run").suites)
    ]
    if not paths:
        raise UsageError(
            "there is no suite to run", hint="name a file or folder, or start one with `callsheet init`"
        )
    suites = load_suites(paths, root=request.root or config.folder, tools=request.tools)
    failed = NONE_FAILED
    if request.selection.failed:
        failed = failed_cases(suites.cases, _sides(request, config), config)
        failed = replace(failed, names=failed.names | begun)
    others = filter(None, (config.path, request.options.speech.noise))
    notices = (f"warning: {failed.lost}",) if failed.lost else ()
    return Loaded(select(suites.cases, request.selection, failed), [*suites.files, *others], notices)


def _sides(request: Request, config: Config) -> set[tuple[str, str]]:
    """Each target's name with each speech condition. There are none for a listing that has no target."""
    try:
        labels = [each.label for each in conditions(replace(request.options.speech, full=True))]
        return {(target.name, label) for target in targets_of(request, config) for label in labels}
    except UsageError:  # A run meets it again when it is planned.
        return set()


def plan(request: Request, loaded: Loaded, config: Config) -> Plan:
    targets, options = targets_of(request, config), request.options
    for target in targets:  # If one is phoned, all are spoken to, so that they can be compared.
        options = options.on(target.create(config).capabilities)
    return make_plan(loaded.chosen, targets, options, request.selection.shard)


def targets_of(request: Request, config: Config) -> list[ChosenTarget]:
    given = request.targets or default_targets(config)
    if not given:
        raise UsageError("there is no target to run against", hint=request.target_hint)
    return choose(given, config, request.target_flags)


def default_targets(config: Config) -> list[str]:
    return _listed(config.section(RunDefaults, "run").target)


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value
