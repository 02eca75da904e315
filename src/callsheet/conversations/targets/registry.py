"""From what follows `--target` to a target."""

import importlib
from collections.abc import Sequence
from types import ModuleType

from msgspec import Struct
from msgspec.structs import replace

from callsheet.model.errors import UsageError
from callsheet.plugins.target import Settings, Target
from callsheet.support.config import Config
from callsheet.support.secrets import scrub
from callsheet.support.text import did_you_mean

KINDS = ("openai", "jarvis", "home-assistant", "gateway", "python", "http", "sample")


class TargetFlags(Struct, frozen=True, kw_only=True):
    models: tuple[str, ...] = ()
    stream: bool = False
    act: bool = False


NO_FLAGS = TargetFlags()


class ChosenTarget(Struct, frozen=True):
    """Plain data, so that it can be sent to another machine and be made again there."""

    name: str  # What results are filed under.
    spec: str  # What `--target` takes.
    settings: Settings

    @property
    def description(self) -> str:
        model = getattr(self.settings, "model", None)
        address = f"{self.settings.kind}:{self.settings.url}".removesuffix(":")
        return scrub(f"{address} ({model})" if model else address)

    def create(self, config: Config) -> Target:
        target: Target = _module(self.settings.kind).create(self.settings, config)
        return target


def choose_targets(specs: Sequence[str], config: Config, flags: TargetFlags = NO_FLAGS) -> list[ChosenTarget]:
    """One for each of `specs`, and for each model where the kind has models."""
    all_settings = {spec: settings_of(spec, config) for spec in specs}
    for flag, is_given in (("model", flags.models), ("stream", flags.stream)):
        if is_given and not any(hasattr(settings, flag) for settings in all_settings.values()):
            raise UsageError(f"--{flag} means nothing to {', '.join(specs)}", hint="it is for openai targets")
    chosen = []
    for spec, settings in all_settings.items():
        switches = {
            flag: True for flag in ("stream", "act") if getattr(flags, flag) and hasattr(settings, flag)
        }
        switched, name = replace(settings, **switches), scrub(spec)
        if flags.models and hasattr(settings, "model"):
            for model in dict.fromkeys(flags.models):
                chosen.append(ChosenTarget(f"{name} ({model})", spec, replace(switched, **{"model": model})))  # noqa: PIE804
        else:
            chosen.append(ChosenTarget(name, spec, switched))
    return chosen


def settings_of(spec: str, config: Config) -> Settings:
    named = config.table("targets")
    if spec in named:
        return _configured(spec, config)
    kind, _, address = spec.partition(":")
    if address.startswith("//"):
        raise UsageError(
            f'the target "{_hiding_credentials(spec)}" has no kind', hint=f"write it as openai:{spec}"
        )
    if kind not in KINDS:
        hint = did_you_mean(kind, KINDS if address else [*named, "sample"]) + "; or write KIND:ADDRESS"
        raise UsageError(f'unknown target "{kind}"', hint=hint)
    if not address and kind != "sample":
        raise UsageError(f'the target "{kind}" has no address', hint=f"write it as {kind}:ADDRESS")
    try:
        settings: Settings = _module(kind).Settings(kind=kind, url=_hiding_credentials(address))
    except TypeError:
        hint = f'describe it under [targets.NAME] in callsheet.toml, with kind = "{kind}"'
        raise UsageError(f"a target of kind {kind} needs more than an address", hint=hint) from None
    return settings


def _configured(name: str, config: Config) -> Settings:
    kind = config.table("targets", name).get("kind")
    if kind not in KINDS:
        message = f"[targets.{name}] has no kind" if kind is None else f'unknown kind of target "{kind}"'
        raise config.error(message, "targets", name, "kind", hint=did_you_mean(str(kind), KINDS))
    settings: Settings = config.section(_module(kind).Settings, "targets", name, expand=True)
    _hiding_credentials(settings.url)
    return settings


def _hiding_credentials(address: str) -> str:
    if "://" in address:
        from callsheet.support.http import hide_credentials_in

        hide_credentials_in(address)
    return address


def _module(kind: str) -> ModuleType:
    if kind == "gateway":
        return importlib.import_module("callsheet.gateway.target")
    return importlib.import_module(f"callsheet.conversations.targets.{kind.replace('-', '_')}")
