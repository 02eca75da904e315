"""Carrying a plan out, one target after another."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import TypeAlias

from callsheet.conversations.runner.plan import Job, Plan
from callsheet.conversations.runner.pool import run_jobs
from callsheet.conversations.runner.requirements import refuse_unsupported
from callsheet.conversations.runner.session import open_session
from callsheet.conversations.targets.registry import ChosenTarget
from callsheet.model.results import Provenance
from callsheet.runs.recorder import RunRecorder
from callsheet.support.config import Config
from callsheet.support.signals import run_interruptibly

Executor: TypeAlias = Callable[[Plan, ChosenTarget, list[Job], Config, RunRecorder], Awaitable[None]]
Venue: TypeAlias = AbstractAsyncContextManager[Executor]


def provenance_of(plan: Plan, rerun: tuple[str, ...] = ()) -> Provenance:
    targets = {target.name: target.description for target in plan.targets}
    return Provenance(
        rerun=rerun, targets=targets, spoken=plan.options.speech.full, shard=plan.shard, plan_hash=plan.hash
    )


def check_targets(plan: Plan, config: Config) -> None:
    """Find every mistake that can be found before the first request."""
    for chosen in plan.targets:
        capabilities = chosen.create(config).capabilities
        for planned in plan.cases:
            refuse_unsupported(planned.case, capabilities, chosen.name)


async def run_here(
    plan: Plan, chosen: ChosenTarget, jobs: list[Job], config: Config, recorder: RunRecorder
) -> None:
    async with open_session(chosen, [job.planned.case for job in jobs], plan.options, config) as session:
        session.audio_tag = plan.audio_tag(chosen)
        note_engines(recorder, chosen.name, session.engines)
        await run_jobs(session, jobs, recorder.add)


def note_engines(recorder: RunRecorder, target: str, engines: dict[str, str]) -> None:
    """A role whose engine differs from an earlier target's is listed under this target's name."""
    known = dict(recorder.provenance.engines)
    for role, engine in engines.items():
        if known.setdefault(role, engine) != engine:
            known[f"{role} ({target})"] = engine
    recorder.describe(engines=known)


def execute(plan: Plan, config: Config, recorder: RunRecorder, venue: Venue) -> None:
    """Run what `recorder` lacks."""
    run_interruptibly(_execute(plan, config, recorder, venue))


async def _execute(plan: Plan, config: Config, recorder: RunRecorder, venue: Venue) -> None:
    async with venue as executor:
        for chosen in plan.targets:
            jobs = [
                job
                for job in plan.jobs()
                if recorder.is_pending(job.planned.key(chosen.name, job.condition.label))
            ]
            if jobs:
                await executor(plan, chosen, jobs, config, recorder)
