"""Running one target's jobs on a fixed pool of workers."""

import asyncio
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from callsheet.conversations.checks.verdict import (
    NOT_HEARINGS_FAULT,
    blame_hearing,
    conclude,
    doubt_hearing,
    misheard_turn,
    skipped,
)
from callsheet.conversations.runner.attempt import Performance
from callsheet.conversations.runner.options import DEFAULT_JOBS
from callsheet.conversations.runner.plan import Job
from callsheet.conversations.runner.requirements import notes_on, skip_reason
from callsheet.conversations.runner.session import Setting
from callsheet.model.case import Case, Expectation, Turn
from callsheet.model.results import Attempt, ConversationDetail, Result

# Words of our own, so that a target that acts is not asked for anything twice.
_WARM_UP = Turn(Expectation(), utterance="hello")
# Workers that start together get their answers together, and each would then time the others' checks too.
_STAGGER_SECONDS = 0.003


async def run_jobs(setting: Setting, jobs: Sequence[Job], on_result: Callable[[Result], None]) -> None:
    if setting.options.warm_up and jobs:
        await _warm_up(setting, jobs[0].planned.case)

    async def work(queue: Iterator[Job], delay: float) -> None:
        await asyncio.sleep(delay)
        for job in queue:
            on_result(await run_job(setting, job))
            if setting.outage:
                await asyncio.sleep(0)  # Nothing else waits now, and Ctrl-C needs its turn.

    queue = iter(jobs)
    try:
        async with asyncio.TaskGroup() as workers:
            for number in range(min(worker_count(setting), len(jobs))):
                workers.create_task(work(queue, number * _STAGGER_SECONDS))
    except ExceptionGroup as group:
        raise group.exceptions[0] from group.exceptions[0].__cause__


def worker_count(setting: Setting) -> int:
    if setting.target.abilities.shares_state:
        return 1
    has_shared_world = any(hooks.before or hooks.after or hooks.state for hooks in setting.hooks.values())
    return setting.options.jobs or (1 if setting.rig or has_shared_world else DEFAULT_JOBS)


async def run_job(setting: Setting, job: Job) -> Result:
    planned, abilities = job.planned, setting.target.abilities
    case, key = setting.with_tools(planned.case), planned.key(setting.name, job.condition.label)
    if case.skip is not None:
        return skipped(key, planned.number, planned.detail(), case.skip, requested=True)
    reason = skip_reason(case, abilities, setting.hooks_for(case))
    if reason and case.suite not in setting.dead_toolboxes:
        return skipped(key, planned.number, planned.detail(), reason, requested=False)
    count = setting.options.repeat or case.repeat or 1
    attempts = []
    for index in range(count):
        tag = " ".join(setting.audio_tag + ((f"attempt {index + 1}",) if count > 1 else ()))
        attempt = await Performance(setting, case, job.condition, tag).play()
        if _deserves_a_text_retry(setting, attempt):
            attempt = blame_hearing(
                case, attempt, await Performance(setting, case, None, f"{tag} retry").play()
            )
        attempts.append(attempt if attempt.as_text or not setting.rig else doubt_hearing(attempt))
    detail = ConversationDetail(case, planned.sent_hash, tuple(attempts))
    return conclude(key, planned.number, detail, notes_on(case, abilities))


def _deserves_a_text_retry(setting: Setting, attempt: Attempt) -> bool:
    if attempt.outcome != "fail" or not setting.options.blame or setting.target.abilities.acts:
        return False
    first = next(each for each in attempt.findings if each.severity == "error")
    return first.layer not in NOT_HEARINGS_FAULT and misheard_turn(attempt.transcript) is not None


async def _warm_up(setting: Setting, like: Case) -> None:
    """With the first case's tools and prompt, which a model server can then keep cached."""
    case = replace(setting.with_tools(like), suite="", turns=(_WARM_UP,), until="first_response", given={})
    await Performance(setting, case, None).play()
