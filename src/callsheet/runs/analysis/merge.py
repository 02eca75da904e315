"""Merges saved runs into one: shards of the same plan, or runs that have no case in common."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from callsheet.model.errors import Location, UsageError
from callsheet.model.results import Key, Policy, Provenance, Run

# One target may be served at another address on each machine. An engine's model follows a "#".
_ADDRESS = re.compile(r"[a-z]+://[^\s#]*", re.IGNORECASE)


def merge(runs: Sequence[tuple[str, Run]]) -> Run:
    """`runs` holds each run with its file's name. A missing shard leaves the result incomplete."""
    _refuse_misfits(runs)
    every = [run for _, run in runs]
    missing = _missing_shards(runs)
    _refuse_other_models(runs)
    if len(every) == 1 and not missing and not every[0].provenance.shard:
        return every[0]
    results = [result for run in every for result in run.results]
    is_one_plan = len({run.provenance.plan_hash for run in every}) == 1 and every[0].provenance.plan_hash
    if is_one_plan:
        results.sort(key=lambda result: result.number)
    provenance = _joined([run.provenance for run in every])
    notes = [f"Missing {'shards' if len(missing) > 1 else 'shard'}: {', '.join(missing)}."] if missing else []
    return Run(
        kind=every[0].kind,
        results=tuple(results),
        pending=tuple(key for run in every for key in run.pending),
        finished=not missing and all(run.finished for run in every),
        interrupted=any(run.interrupted for run in every),
        policy=_strictest([run.policy for run in every]),
        provenance=replace(
            provenance,
            notes=(*provenance.notes, *notes),
            rerun=provenance.rerun if is_one_plan else (),
            plan_hash=provenance.plan_hash if is_one_plan else None,
        ),
    )


def _refuse_misfits(runs: Sequence[tuple[str, Run]]) -> None:
    first_name, first = runs[0]
    owners: dict[Key, str] = {}
    for name, run in runs:
        if run.kind != first.kind:
            raise UsageError(
                f"these results of `{run.kind}` cannot join those of `{first.kind}` in {first_name}",
                where=Location(name),
            )
        keys = [*(result.key for result in run.results), *run.pending]
        if overlap := next((key for key in keys if key in owners), None):
            message = f'the results overlap: "{overlap.id}" is also in {owners[overlap]}'
            raise UsageError(
                message, where=Location(name), hint="to see what changed, use `callsheet compare`"
            )
        owners |= dict.fromkeys(keys, name)


def _refuse_other_models(runs: Sequence[tuple[str, Run]]) -> None:
    """Results are added up by the target's name, and the shards of a plan stand for one run."""
    first_seen: dict[str, tuple[str, str]] = {}
    for file, run in runs:
        origin = run.provenance
        used = {f'the target "{name}"': each for name, each in origin.targets.items() if run.kind == "run"}
        used |= {f'"{role}"': each for role, each in origin.engines.items() if origin.shard}
        for name, description in used.items():
            first_file, first = first_seen.setdefault(name, (file, description))
            if _ADDRESS.sub("", first) != _ADDRESS.sub("", description):
                message = f"{name} is {description} here, but {first} in {first_file}"
                hint = "run every part with the same models, or give each target a name of its own"
                raise UsageError(message, where=Location(file), hint=hint)


def _missing_shards(runs: Sequence[tuple[str, Run]]) -> list[str]:
    seen: dict[int, str] = {}
    plans = {}
    for name, run in runs:
        if shard := run.provenance.shard:
            plans[run.provenance.plan_hash, shard[1]] = name
            if len(plans) > 1:
                hint = "every shard needs the same suites, filters, target names and N"
                raise UsageError(
                    f"this is a shard of another plan than {next(iter(plans.values()))}",
                    where=Location(name),
                    hint=hint,
                )
            if shard[0] in seen:
                raise UsageError(
                    f"the results overlap: shard {shard[0]}/{shard[1]} is also in {seen[shard[0]]}",
                    where=Location(name),
                )
            seen[shard[0]] = name
    return [f"{index}/{count}" for _, count in plans for index in range(1, count + 1) if index not in seen]


def _strictest(policies: Sequence[Policy]) -> Policy:
    rates = [policy.min_pass_rate for policy in policies if policy.min_pass_rate is not None]
    return Policy(
        min_pass_rate=max(rates) if len(rates) == len(policies) else None,
        strict=any(policy.strict for policy in policies),
        allow_skips=all(policy.allow_skips for policy in policies),
        budget=min((policy.budget for policy in policies if policy.budget), default=None),
    )


def _joined(each: Sequence[Provenance]) -> Provenance:
    def union(maps: Sequence[Mapping[str, str]]) -> dict[str, str]:
        return {name: value for one in maps for name, value in one.items()}

    return replace(
        each[0],
        started=min(one.started for one in each),
        seconds=max((one.seconds for one in each if one.seconds is not None), default=None),
        targets=union([one.targets for one in each]),
        engines=union([one.engines for one in each]),
        commits=union([one.commits for one in each]),
        notes=tuple(dict.fromkeys(note for one in each for note in one.notes)),
        notices=tuple(dict.fromkeys(notice for one in each for notice in one.notices)),
        shard=None,
    )
