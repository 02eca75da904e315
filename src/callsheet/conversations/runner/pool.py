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
from callsheet.conversations.runner.attempt import AttemptRunner
from callsheet.conversations.runner.options import DEFAULT_JOBS
from callsheet.conversations.runner.plan import Job
from callsheet.conversations.runner.requirements import notes_on, skip_reason
from callsheet.conversations.runner.session import TargetSession
from callsheet.model.case import Case, Expectation, Turn
from callsheet.model.results import Attempt, ConversationDetail, Result

# Words of our own, so that a target that acts is not asked for anything twice.
_WARM_UP = Turn(Expectation(), utterance="hello")
# Workers that start together get their answers together, and each would then time the others' checks too.
_STAGGER_SECONDS = 0.003


async def run_jobs(session: TargetSession, jobs: Sequence[Job], on_result: Callable[[Result], None]) -> None:
    if session.options.warm_up and jobs:
        await _warm_up(session, jobs[0].planned.case)

    async def work(queue: Iterator[Job], delay: float) -> None:
        await asyncio.sleep(delay)
        for job in queue:
            on_result(await run_job(session, job))
            if session.outage:
                await asyncio.sleep(0)  # Nothing else waits now, and Ctrl-C needs its turn.

    queue = iter(jobs)
    try:
        async with asyncio.TaskGroup() as workers:
            for number in range(min(worker_count(session), len(jobs))):
                workers.create_task(work(queue, number * _STAGGER_SECONDS))
    except ExceptionGroup as group:
        raise group.exceptions[0] from group.exceptions[0].__cause__


def worker_count(session: TargetSession) -> int:
    if session.target.capabilities.shares_state:
        return 1
    has_shared_world = any(hooks.before or hooks.after or hooks.state for hooks in session.hooks.values())
    return session.options.jobs or (1 if session.speech_pipeline or has_shared_world else DEFAULT_JOBS)


async def run_job(session: TargetSession, job: Job) -> Result:
    planned, capabilities = job.planned, session.target.capabilities
    case, key = session.with_tools(planned.case), planned.key(session.name, job.condition.label)
    if case.skip is not None:
        return skipped(key, planned.number, planned.detail(), case.skip, requested=True)
    reason = skip_reason(case, capabilities, session.hooks_for(case))
    if reason and case.suite not in session.dead_toolboxes:
        return skipped(key, planned.number, planned.detail(), reason, requested=False)
    count = session.options.repeat or case.repeat or 1
    attempts = []
    for index in range(count):
        tag = " ".join(session.audio_tag + ((f"attempt {index + 1}",) if count > 1 else ()))
        attempt = await AttemptRunner(session, case, job.condition, tag).run()
        if _deserves_a_text_retry(session, attempt):
            attempt = blame_hearing(
                case, attempt, await AttemptRunner(session, case, None, f"{tag} retry").run()
            )
        attempts.append(attempt if attempt.as_text or not session.speech_pipeline else doubt_hearing(attempt))
    detail = ConversationDetail(case, planned.sent_hash, tuple(attempts))
    return conclude(key, planned.number, detail, notes_on(case, capabilities))


def _deserves_a_text_retry(session: TargetSession, attempt: Attempt) -> bool:
    if attempt.outcome != "fail" or not session.options.blame or session.target.capabilities.acts:
        return False
    first = next(each for each in attempt.findings if each.severity == "error")
    return first.layer not in NOT_HEARINGS_FAULT and misheard_turn(attempt.transcript) is not None


async def _warm_up(session: TargetSession, like: Case) -> None:
    """With the first case's tools and prompt, which a model server can then keep cached."""
    case = replace(session.with_tools(like), suite="", turns=(_WARM_UP,), until="first_response", given={})
    await AttemptRunner(session, case, None).run()
