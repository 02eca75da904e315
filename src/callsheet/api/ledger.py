"""Keeping a run's results safe while it goes on."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter

from msgspec.structs import replace

from callsheet.model.results import Key, Provenance, Result, Run
from callsheet.reports.outputs import Outputs
from callsheet.runner.plan import Job, Plan
from callsheet.store.journal import Journal
from callsheet.store.last_outcomes import remember
from callsheet.support.config import Config

# The journal holds every result. The results file is brought up to date too, but only while that is cheap.
_CHECKPOINT_ALLOWANCE = 0.02  # Seconds.
_CHECKPOINT_SHARE = 0.02
_SECONDS_PER_ENTRY = 0.0001  # A generous guess at the cost of writing one.


class Ledger:
    def __init__(self, plan: Plan, config: Config, outputs: Outputs, provenance: Provenance) -> None:
        self._plan, self._config, self._outputs = plan, config, outputs
        self._journal = Journal(config.state_folder, outputs.results)
        self._provenance = provenance
        self._started = perf_counter()
        self._spent_on_checkpoints = 0.0
        self._is_stale = False
        self.results: dict[Key, Result] = {}
        self._engines: dict[str, str] = {}
        self.on_result: Callable[[Result], None] = lambda result: None

    def resume(self) -> None:
        kept = self._journal.read(self._plan.resume_hash())
        self.results = {result.key: result for result in kept if result.outcome != "error"}

    @contextmanager
    def open(self, inputs: Sequence[Path]) -> Iterator[None]:
        self._outputs.begin(self.run(finished=False), self._config.state_folder, inputs)
        with self._journal.writing(self._plan.resume_hash(), self.results.values()):
            yield

    def add(self, result: Result) -> None:
        self.results[result.key] = result
        self._journal.append(result)
        self._is_stale = True
        self._checkpoint_if_cheap()
        self.on_result(result)

    def missing_jobs(self, target: str) -> list[Job]:
        if not self.results:
            return self._plan.jobs()
        return [
            job
            for job in self._plan.jobs()
            if job.planned.key(target, job.condition.label) not in self.results
        ]

    def note_engines(self, target: str, engines: dict[str, str]) -> None:
        for role, engine in engines.items():
            if self._engines.setdefault(role, engine) != engine:
                self._engines[f"{role} ({target})"] = engine

    async def keep_checkpointing(self) -> None:
        """For the results that came just before the run stalled."""
        while True:
            await asyncio.sleep(0.5)
            self._checkpoint_if_cheap()

    def close(self, *, interrupted: bool) -> Run:
        run = replace(self.run(finished=True), interrupted=interrupted)
        self._outputs.write(run)
        remember(self._config.state_folder, run.results)
        return run

    def run(self, *, finished: bool) -> Run:
        results, pending = [], []
        for key in self._plan.keys():  # noqa: SIM118
            if result := self.results.get(key):
                results.append(result)
            else:
                pending.append(key)
        seconds = round(perf_counter() - self._started, 3)
        return Run(
            kind="run",
            results=tuple(results),
            pending=tuple(pending),
            finished=finished,
            policy=self._plan.options.policy,
            provenance=replace(self._provenance, seconds=seconds, engines=self._engines),
        )

    def _checkpoint_if_cheap(self) -> None:
        started = perf_counter()
        affordable = _CHECKPOINT_ALLOWANCE + _CHECKPOINT_SHARE * (started - self._started)
        cost = self._spent_on_checkpoints + self._plan.size * _SECONDS_PER_ENTRY
        if (
            self._is_stale
            and cost <= affordable
            and self._outputs.results
            and self._outputs.results.is_file()
        ):
            Outputs(results=self._outputs.results).write(self.run(finished=False))
            self._spent_on_checkpoints += perf_counter() - started
            self._is_stale = False
