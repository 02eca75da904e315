"""Carrying a plan out, one target after another."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import TypeAlias

from callsheet.api.ledger import Ledger
from callsheet.model.results import Provenance
from callsheet.runner.fit import refuse_misfit
from callsheet.runner.plan import Job, Plan
from callsheet.runner.pool import run_jobs
from callsheet.runner.setting import open_setting
from callsheet.support.config import Config
from callsheet.support.signals import cancel_on_sigterm
from callsheet.targets.registry import ChosenTarget

Executor: TypeAlias = Callable[[Plan, ChosenTarget, list[Job], Config, Ledger], Awaitable[None]]
Venue: TypeAlias = AbstractAsyncContextManager[Executor]


def provenance_of(plan: Plan, rerun: tuple[str, ...] = ()) -> Provenance:
    targets = {target.name: target.description for target in plan.targets}
    return Provenance(
        rerun=rerun, targets=targets, spoken=plan.options.speech.full, shard=plan.shard, plan_hash=plan.hash
    )


def check_targets(plan: Plan, config: Config) -> None:
    """Find every mistake that can be found before the first request."""
    for chosen in plan.targets:
        abilities = chosen.create(config).abilities
        for planned in plan.cases:
            refuse_misfit(planned.case, abilities, chosen.name)


async def run_here(plan: Plan, chosen: ChosenTarget, jobs: list[Job], config: Config, ledger: Ledger) -> None:
    async with open_setting(chosen, [job.planned.case for job in jobs], plan.options, config) as setting:
        setting.audio_tag = plan.audio_tag(chosen)
        ledger.note_engines(chosen.name, setting.engines)
        await run_jobs(setting, jobs, ledger.add)


def execute(plan: Plan, config: Config, ledger: Ledger, venue: Venue) -> bool:
    """Run what `ledger` lacks. Returns whether Ctrl-C or SIGTERM cut it short."""
    try:
        asyncio.run(_execute(plan, config, ledger, venue))
    except (KeyboardInterrupt, asyncio.CancelledError):
        return True
    return False


async def _execute(plan: Plan, config: Config, ledger: Ledger, venue: Venue) -> None:
    cancel_on_sigterm()
    checkpoints = asyncio.create_task(ledger.keep_checkpointing())
    try:
        async with venue as executor:
            for chosen in plan.targets:
                if jobs := ledger.missing_jobs(chosen.name):
                    await executor(plan, chosen, jobs, config, ledger)
    finally:
        checkpoints.cancel()
