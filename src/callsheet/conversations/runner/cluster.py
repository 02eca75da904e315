"""`--dask`: the same jobs, in batches, on a Dask cluster."""

import asyncio
import logging
import math
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from callsheet.conversations.runner.execution import Executor, note_engines
from callsheet.conversations.runner.options import RunOptions
from callsheet.conversations.runner.plan import Job, Plan
from callsheet.conversations.runner.pool import run_jobs
from callsheet.conversations.runner.session import open_session
from callsheet.conversations.targets.registry import ChosenTarget
from callsheet.model.errors import CallsheetError, UnreachableError, UsageError
from callsheet.model.results import Result
from callsheet.runs.recorder import RunRecorder
from callsheet.runs.store.entries import without_secrets
from callsheet.support.config import Config
from callsheet.support.extras import require_extra
from callsheet.support.text import excerpt

WORKER_WAIT_SECONDS = 60.0
_CONNECT_SECONDS = 4
# Each batch opens its target and engines anew, and is what a dying worker loses.
_BATCHES_PER_WORKER = 4
_LARGEST_BATCH = 500


@dataclass(frozen=True, repr=False)  # Dask logs a task's arguments, and a target's headers are secret.
class _Batch:
    chosen: ChosenTarget
    jobs: list[Job]
    options: RunOptions
    config: Config
    audio_tag: tuple[str, ...]


def check_can_spread(plan: Plan, config: Config) -> None:
    """A dead worker's cases run again elsewhere, and workers cannot take turns."""
    require_extra("dask", "distributed")
    for chosen in plan.targets:
        capabilities = chosen.create(config).capabilities
        if capabilities.acts or capabilities.shares_state:
            problem = "acts on the world" if capabilities.acts else "shares state between cases"
            raise UsageError(
                f"--dask cannot run {chosen.name}, which {problem}", hint="run it without --dask"
            )
    if case := next((planned.case for planned in plan.cases if planned.case.hooks), None):
        raise UsageError(
            f"--dask cannot run {case.suite}, whose hooks share state", hint="run it without --dask"
        )


@asynccontextmanager
async def on_cluster(address: str) -> AsyncIterator[Executor]:
    async with AsyncExitStack() as stack:
        client = await _connect(address, stack)

        async def execute(
            plan: Plan, chosen: ChosenTarget, jobs: list[Job], config: Config, recorder: RunRecorder
        ) -> None:
            size = min(
                math.ceil(len(jobs) / (await _count_workers(client) * _BATCHES_PER_WORKER)), _LARGEST_BATCH
            )
            tag = plan.audio_tag(chosen)
            batches = [
                _Batch(chosen, jobs[at : at + size], plan.options, config, tag)
                for at in range(0, len(jobs), size)
            ]
            waiting = {asyncio.ensure_future(client.submit(_run_batch, each, pure=False)) for each in batches}
            try:
                while waiting:
                    done, waiting = await asyncio.wait(
                        waiting, timeout=5, return_when=asyncio.FIRST_COMPLETED
                    )
                    for finished in done:
                        _enter_in(recorder, chosen, finished)
                    if not done:
                        await _count_workers(client)
            finally:
                for unfinished in waiting:
                    unfinished.cancel()

        yield execute


async def _connect(address: str, stack: AsyncExitStack) -> Any:
    from distributed import Client, LocalCluster

    scheduler: Any = address
    try:
        if address == "local":
            cluster = LocalCluster(
                n_workers=os.cpu_count(),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.ERROR,
                asynchronous=True,
            )
            scheduler = await stack.enter_async_context(cluster)
        timeout = WORKER_WAIT_SECONDS if address == "local" else _CONNECT_SECONDS
        return await stack.enter_async_context(
            Client(scheduler, asynchronous=True, timeout=timeout, set_as_default=False)
        )
    except OSError as error:
        raise UnreachableError(
            f"cannot reach the Dask scheduler at {address}", hint="is it running?"
        ) from error
    except (ValueError, TypeError) as error:
        raise UsageError(f'--dask "{address}" is not valid', hint="give tcp://HOST:PORT, or local") from error


async def _count_workers(client: Any) -> int:
    try:
        await client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        return max(len(await client.nthreads()), 1)
    except (TimeoutError, OSError) as error:
        raise UnreachableError(f"the Dask cluster has had no worker for {WORKER_WAIT_SECONDS:g} s") from error


def _enter_in(recorder: RunRecorder, chosen: ChosenTarget, finished: "asyncio.Future[Any]") -> None:
    try:
        outcome = finished.result()
    except (Exception, asyncio.CancelledError) as error:
        hint = "every worker needs this release of callsheet; --resume runs what is missing"
        raise CallsheetError(f"the Dask cluster lost a batch: {excerpt(repr(error))}", hint=hint) from error
    if isinstance(outcome, CallsheetError):
        raise outcome
    results, engines = outcome
    note_engines(recorder, chosen.name, engines)
    for result in results:
        recorder.add(result)


def _run_batch(batch: _Batch) -> tuple[list[Result], dict[str, str]] | CallsheetError:
    """On a worker. Only a whole batch is reported, so one that runs twice still counts once."""

    async def run() -> tuple[list[Result], dict[str, str]]:
        results: list[Result] = []
        cases = [job.planned.case for job in batch.jobs]
        async with open_session(batch.chosen, cases, batch.options, batch.config) as session:
            session.audio_tag = batch.audio_tag
            await run_jobs(session, batch.jobs, lambda result: results.append(without_secrets(result)))
            return results, session.engines

    try:
        return asyncio.run(run())
    except CallsheetError as error:
        return error
