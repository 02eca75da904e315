"""Lets `--resume` find a run of the first release, whose names for targets masked less of an address."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from msgspec.structs import replace

from callsheet.conversations.runner.plan import Plan, make_plan
from callsheet.conversations.runner.selection import Numbered
from callsheet.conversations.targets.registry import ChosenTarget
from callsheet.runs.resuming import RenamedPlan

# Stored journals hold hashes of the names that these gave, so they never change.
_PASSWORD = re.compile(r"://[^/:@]*:([^/]{6,})@")
_SECRET_PARAMETER = re.compile(r"(?i)[?&][^=&]*(?:auth|key|token|secret|cookie|password)[^=&]*=([^&#]{6,})")


def as_released(planned: Plan, chosen: Sequence[Numbered]) -> RenamedPlan | None:
    """The same plan under the first release's names, or None if they are today's."""
    targets = [replace(each, name=_released_name(each)) for each in planned.targets]
    names = {old.name: new.name for old, new in zip(targets, planned.targets, strict=True)}
    if all(old == new for old, new in names.items()):
        return None
    return RenamedPlan(make_plan(chosen, targets, planned.options, planned.shard).resume_hash(), names)


def _released_name(target: ChosenTarget) -> str:
    if "://" not in (name := target.spec):
        return target.name
    for secret in (*_PASSWORD.findall(name), *_SECRET_PARAMETER.findall(name)):
        name = name.replace(secret, "***").replace(unquote(secret), "***")
    model = f" ({getattr(target.settings, 'model', '')})"
    return name + model if target.name.endswith(model) else name
