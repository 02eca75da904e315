"""Carries out the jobs of a plan, one target after another."""

from collections.abc import Callable
from dataclasses import dataclass

from callsheet.conversations.runner.options import RunOptions
from callsheet.conversations.runner.plan import Job, Plan
from callsheet.conversations.runner.pool import run_jobs
from callsheet.conversations.runner.session import open_session
from callsheet.conversations.targets.registry import ChosenTarget
from callsheet.model.results import Result
from callsheet.runs.recorder import RunRecorder
from callsheet.support.config import Config


@dataclass(frozen=True, repr=False)  # Dask logs a task's arguments, and a target's headers are secret.
class Batch:
    """Jobs for one target, with all that another process would need to run them."""

    target: ChosenTarget
    jobs: list[Job]
    options: RunOptions
    config: Config
    audio_tag: tuple[str, ...] = ()

    async def run(
        self,
        on_result: Callable[[Result], None],
        on_engines: Callable[[dict[str, str]], None] | None = None,
    ) -> None:
        """`on_engines` learns the speech engines and the judge, by role, once they are open."""
        cases = [job.planned.case for job in self.jobs]
        async with open_session(self.target, cases, self.options, self.config) as session:
            session.audio_tag = self.audio_tag
            if on_engines:
                on_engines(session.engines)
            await run_jobs(session, self.jobs, on_result)


class Executor:
    """Runs the jobs whose results a recorder lacks, in this process."""

    def __init__(self, plan: Plan, config: Config, recorder: RunRecorder) -> None:
        self._plan, self._config, self._recorder = plan, config, recorder

    async def execute(self) -> None:
        plan = self._plan
        for target in plan.targets:
            jobs = [
                job
                for job in plan.jobs()
                if self._recorder.is_pending(job.planned.key(target.name, job.condition.label))
            ]
            if jobs:
                await self._run(Batch(target, jobs, plan.options, self._config, plan.audio_tag(target)))

    async def _run(self, batch: Batch) -> None:
        await batch.run(self._recorder.add, lambda engines: self._note_engines(batch.target.name, engines))

    def _note_engines(self, target: str, engines: dict[str, str]) -> None:
        """A role whose engine differs from an earlier target's is listed under this target's name."""
        known = dict(self._recorder.provenance.engines)
        for role, engine in engines.items():
            if known.setdefault(role, engine) != engine:
                known[f"{role} ({target})"] = engine
        self._recorder.describe(engines=known)
