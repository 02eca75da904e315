"""Lists the kinds of target, and turns what follows `--target` into one."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from types import ModuleType
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, fields, replace

from callsheet.conversations.targets.bare_addresses import hint_for_bare
from callsheet.model.errors import UsageError
from callsheet.plugins.registry import Registry
from callsheet.plugins.target import Settings, Target
from callsheet.support.config import Config
from callsheet.support.secret_sources import hide_in_addresses, hide_in_settings
from callsheet.support.secrets import scrub
from callsheet.support.text import did_you_mean

TARGETS: Registry[ModuleType] = Registry(
    "target",
    {
        "openai": "callsheet.conversations.targets.openai",
        "responses": "callsheet.conversations.targets.responses",
        "anthropic": "callsheet.conversations.targets.anthropic",
        "ag-ui": "callsheet.conversations.targets.ag_ui",
        "a2a": "callsheet.conversations.targets.a2a",
        "jarvis": "callsheet.conversations.targets.jarvis",
        "home-assistant": "callsheet.conversations.targets.home_assistant",
        "gateway": "callsheet.gateway.target",
        "python": "callsheet.conversations.targets.python",
        "http": "callsheet.conversations.targets.http",
        "pipecat": "callsheet.conversations.targets.pipecat",
        "twilio": "callsheet.conversations.targets.twilio",
        "realtime": "callsheet.conversations.targets.realtime",
        "sample": "callsheet.conversations.targets.sample",
    },
    entry_point_group="callsheet.targets",
    requires=("Settings", "create"),
)


class TargetFlags(Struct, frozen=True, kw_only=True):
    models: tuple[str, ...] = ()
    stream: bool = False
    act: bool = False
    hides_calls: bool = False


NO_FLAGS = TargetFlags()


class ChosenTarget(Struct, frozen=True):
    """Plain data, so that it can be sent to another machine and be made again there."""

    name: str  # What results are filed under.
    spec: str  # What `--target` takes.
    settings: Settings

    @property
    def description(self) -> str:
        model, options = getattr(self.settings, "model", None), getattr(self.settings, "options", None)
        model = model or (options.get("model") if isinstance(options, dict) else None)
        address = f"{self.settings.kind}:{self.settings.url}".removesuffix(":")
        return scrub(f"{address} ({model})" if model else address)

    def create(self, config: Config) -> Target:
        self._hide_secrets(config)
        kind = self.settings.kind
        target = TARGETS.load(kind).create(self.settings, config)
        if not (isinstance(target, Target) and hasattr(target, "capabilities")):
            raise _unfinished(kind, "`create` must return a Target that has `capabilities`")
        return target

    def _hide_secrets(self, config: Config) -> None:
        """Again, for a process that was sent these settings and did not read them, such as a Dask worker."""
        config.hide_variables()
        hide_in_settings(asdict(self.settings))
        if self.spec in config.table("targets"):
            with suppress(UsageError):  # Its machine need not have the variables.
                _configured(self.spec, config)


def choose_targets(specs: Sequence[str], config: Config, flags: TargetFlags = NO_FLAGS) -> list[ChosenTarget]:
    """One for each of `specs`, and for each model where the kind has models."""
    all_settings = {spec: settings_of(spec, config) for spec in specs}
    for flag, is_given in (("model", flags.models), ("stream", flags.stream)):
        if is_given and not any(hasattr(settings, flag) for settings in all_settings.values()):
            hint = "it is for openai, responses and anthropic targets"
            raise UsageError(f"--{flag} means nothing to {', '.join(specs)}", hint=hint)
    if flags.hides_calls:
        all_settings = {spec: _with_calls_hidden(spec, each) for spec, each in all_settings.items()}
    chosen, names = [], _names(list(all_settings), config)
    for spec, settings in all_settings.items():
        switches = {
            flag: True for flag in ("stream", "act") if getattr(flags, flag) and hasattr(settings, flag)
        }
        switched, name = replace(settings, **switches), names[spec]
        if flags.models and hasattr(settings, "model"):
            for model in dict.fromkeys(flags.models):
                chosen.append(ChosenTarget(f"{name} ({model})", spec, replace(switched, **{"model": model})))  # noqa: PIE804
        else:
            chosen.append(ChosenTarget(name, spec, switched))
    return chosen


def _names(specs: Sequence[str], config: Config) -> dict[str, str]:
    """What each is filed under. Addresses that differ only in a secret are numbered, or one would be lost."""
    names, uses = {}, Counter[str]()
    for spec in specs:
        name = spec if spec in config.table("targets") else scrub(spec)
        uses[name] += 1
        names[spec] = name if uses[name] == 1 else f"{name} ({uses[name]})"
    return names


def _with_calls_hidden(spec: str, settings: Settings) -> Settings:
    if not hasattr(settings, "calls"):
        hint = "such a target says itself which of its calls can be seen"
        raise UsageError(f"--calls means nothing to {scrub(spec)}", hint=hint)
    return replace(settings, **{"calls": "hidden"})  # noqa: PIE804


def settings_of(spec: str, config: Config) -> Settings:
    named = config.table("targets")
    if spec in named:
        return _configured(spec, config)
    hide_in_addresses([spec])
    kind, _, address = spec.partition(":")
    if address.startswith("//"):
        raise UsageError(f'the target "{spec}" has no kind', hint=hint_for_bare(spec))
    if kind not in TARGETS:
        known = TARGETS.names() if address else [*named, "sample"]
        hint = f"{did_you_mean(kind, known)}; or write KIND:ADDRESS"
        raise UsageError(f'unknown target "{kind}"', hint=hint)
    shape = _settings_type(kind)
    given: dict[str, Any] = {"url": address} if address else {}
    if not address and any(field.name == "url" and field.required for field in fields(shape)):
        raise UsageError(f'the target "{kind}" has no address', hint=f"write it as {kind}:ADDRESS")
    try:
        return shape(kind=kind, **given)
    except TypeError:
        hint = f'describe it under [targets.NAME] in callsheet.toml, with kind = "{kind}"'
        raise UsageError(f"a target of kind {kind} needs more than an address", hint=hint) from None


def _configured(name: str, config: Config) -> Settings:
    kind = config.table("targets", name).get("kind")
    if kind not in TARGETS:
        message = f"[targets.{name}] has no kind" if kind is None else f'unknown kind of target "{kind}"'
        raise config.error(message, "targets", name, "kind", hint=did_you_mean(str(kind), TARGETS.names()))
    return config.section(_settings_type(str(kind)), "targets", name, expand=True)


def _settings_type(kind: str) -> type[Settings]:
    shape = TARGETS.load(kind).Settings
    if not (isinstance(shape, type) and issubclass(shape, Settings)):
        raise _unfinished(kind, "its `Settings` must be a subclass of callsheet.plugins.Settings")
    return shape


def _unfinished(kind: str, problem: str) -> UsageError:
    hint = "this is a fault of the package that offers it"
    return UsageError(f'the target "{kind}" cannot be used: {problem}', hint=hint)
