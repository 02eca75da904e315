"""Runs the jobs of a plan in batches on a Dask cluster, for `--dask`."""

import asyncio
import logging
import math
import os
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any, TypeAlias

from callsheet.conversations.runner.executor import Batch, Executor
from callsheet.conversations.runner.plan import Plan
from callsheet.model.errors import CallsheetError, UnreachableError, UsageError
from callsheet.model.results import Result
from callsheet.runs.recorder import RunRecorder
from callsheet.runs.store.entries import without_secrets
from callsheet.support.config import Config
from callsheet.support.extras import require_extra
from callsheet.support.secrets import scrub
from callsheet.support.text import excerpt

WORKER_WAIT_SECONDS = 60.0
_CONNECT_SECONDS = 4
# Each batch opens its target and engines anew, and is what a dying worker loses.
_BATCHES_PER_WORKER = 4
_LARGEST_BATCH = 500

_Outcome: TypeAlias = tuple[list[Result], dict[str, str]]  # A batch's results, and its engines by role.


class ClusterExecutor(Executor):
    """Runs the jobs on the Dask cluster at `address`, or on one of its own for "local"."""

    def __init__(self, plan: Plan, config: Config, recorder: RunRecorder, address: str) -> None:
        _check_can_spread(plan, config)
        super().__init__(plan, config, recorder)
        self._address = address

    async def execute(self) -> None:
        async with AsyncExitStack() as stack:
            self._client = await _connect(self._address, stack)
            await super().execute()

    async def _run(self, batch: Batch) -> None:
        client, jobs = self._client, batch.jobs
        size = min(
            math.ceil(len(jobs) / (await _count_workers(client) * _BATCHES_PER_WORKER)), _LARGEST_BATCH
        )
        parts = [replace(batch, jobs=jobs[at : at + size]) for at in range(0, len(jobs), size)]
        waiting = {asyncio.ensure_future(client.submit(_run_on_worker, each, pure=False)) for each in parts}
        try:
            while waiting:
                done, waiting = await asyncio.wait(waiting, timeout=5, return_when=asyncio.FIRST_COMPLETED)
                for finished in done:
                    results, engines = _outcome_of(finished)
                    self._note_engines(batch.target.name, engines)
                    self._recorder.add(*results)
                if not done:
                    await _count_workers(client)
        finally:
            for unfinished in waiting:
                unfinished.cancel()


def _check_can_spread(plan: Plan, config: Config) -> None:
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


def _outcome_of(finished: "asyncio.Future[_Outcome | CallsheetError]") -> _Outcome:
    try:
        outcome = finished.result()
    except (Exception, asyncio.CancelledError) as error:
        hint = "every worker needs this release of callsheet; --resume runs what is missing"
        raise CallsheetError(f"the Dask cluster lost a batch: {excerpt(repr(error))}", hint=hint) from error
    if isinstance(outcome, CallsheetError):
        raise outcome
    return outcome


def _run_on_worker(batch: Batch) -> _Outcome | CallsheetError:
    """Only a whole batch is reported, so one that runs twice still counts once."""
    results: list[Result] = []
    engines: dict[str, str] = {}
    try:
        asyncio.run(batch.run(lambda result: results.append(without_secrets(result)), engines.update))
    except CallsheetError as error:
        error.message, error.hint = scrub(error.message), error.hint and scrub(error.hint)
        return error
    except Exception as error:  # Dask would log it as it stands.
        raise RuntimeError(scrub(repr(error))).with_traceback(error.__traceback__) from None
    return results, engines
