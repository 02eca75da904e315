"""Runs one target's jobs on a fixed pool of workers, each of which takes one attempt at a time."""

import asyncio
from collections.abc import Callable, Iterator, Sequence

from callsheet.conversations.runner.attempt import runner_class
from callsheet.conversations.runner.options import DEFAULT_JOBS
from callsheet.conversations.runner.plan import Job
from callsheet.conversations.runner.repeats import Repeats, skip_result
from callsheet.conversations.runner.retakes import Retakes
from callsheet.conversations.runner.session import TargetSession
from callsheet.conversations.runner.warm_up import greeting_like
from callsheet.model.case import Case
from callsheet.model.results import Result

# Workers that start together get their answers together, and each would then time the others' checks too.
_STAGGER_SECONDS = 0.003


async def run_jobs(session: TargetSession, jobs: Sequence[Job], on_result: Callable[[Result], None]) -> None:
    """Every way of running a suite's cases ends here: the command line, Dask, the library and pytest."""
    if session.options.warm_up and jobs:
        await _warm_up(session, jobs[0].planned.case)

    def shares_of_work() -> Iterator[tuple[Repeats, range]]:
        for job in jobs:
            if result := skip_result(session, job):
                on_result(result)
            else:
                repeats = Repeats(session, job)
                yield from ((repeats, numbers) for numbers in repeats.shares())

    async def work(queue: Iterator[tuple[Repeats, range]], delay: float) -> None:
        await asyncio.sleep(delay)
        for repeats, numbers in queue:
            if result := await repeats.run(numbers):
                retakes.keep_or_report(result, repeats)
            # Workers that take each step in a row find its code in the CPU's cache. And after an outage
            # nothing else waits, while Ctrl-C needs its turn.
            await asyncio.sleep(0)

    retakes = Retakes(session.target.capabilities, on_result)
    queue = shares_of_work()
    attempts = sum(session.options.repeat or job.planned.case.repeat or 1 for job in jobs)
    try:
        async with asyncio.TaskGroup() as workers:
            for number in range(min(_worker_count(session), attempts)):
                workers.create_task(work(queue, number * _STAGGER_SECONDS))
    except ExceptionGroup as group:
        raise group.exceptions[0] from group.exceptions[0].__cause__
    await retakes.run()


def _worker_count(session: TargetSession) -> int:
    if session.target.capabilities.shares_state:
        return 1
    has_shared_world = any(hooks.before or hooks.after or hooks.state for hooks in session.hooks.values())
    return session.options.jobs or (1 if session.speech_pipeline or has_shared_world else DEFAULT_JOBS)


async def _warm_up(session: TargetSession, like: Case) -> None:
    """With the first case's tools and prompt, which a model server can then keep cached."""
    case = greeting_like(session.with_tools(like))
    await runner_class(session)(session, case).run()
