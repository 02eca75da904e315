"""Runs a request from end to end: loads the suites, plans the jobs, runs them and saves the results."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from callsheet.conversations.runner.background_loop import run_in_background
from callsheet.conversations.runner.executor import Executor
from callsheet.conversations.runner.failed_cases import forget_lost_failures
from callsheet.conversations.runner.plan import Plan
from callsheet.conversations.runner.released_plan import as_released
from callsheet.conversations.runner.request import Loaded, Request, load, plan
from callsheet.conversations.runner.requirements import refuse_unsupported
from callsheet.conversations.runner.unseen_calls import notices_of_unseen_calls
from callsheet.model.errors import UsageError
from callsheet.model.results import Provenance, Run
from callsheet.runs.analysis.summary import summarize
from callsheet.runs.claimed_outputs import ClaimedOutputs
from callsheet.runs.listeners import RunListener
from callsheet.runs.recorder import RunRecorder
from callsheet.runs.store.journal import Journal
from callsheet.runs.store.last_outcomes import CaseName
from callsheet.support.config import Config
from callsheet.support.signals import run_interruptibly


@dataclass(frozen=True, kw_only=True)
class RunIO:
    """How a run is carried out and kept, as against what it tests."""

    outputs: ClaimedOutputs
    resume: bool = False
    replay: Path | None = None
    dask: str | None = None
    rerun: tuple[str, ...] = ()
    listeners: Sequence[RunListener] = ()
    owns_process: bool = True  # A library does not, so it leaves the event loop and signal handlers alone.


def run_request(request: Request, io: RunIO, config: Config) -> Run:
    """An interrupted run is saved and returned like any other."""
    loaded = load(request, config, _begun(io, config) if io.resume and request.selection.failed else set())
    if io.replay:
        return _replay(io.replay, request, loaded, io)
    planned, inputs, notices = plan(request, loaded, config), loaded.files, loaded.notices
    released = as_released(planned, loaded.chosen) if io.resume else None
    del loaded  # The plan has its own copy of each case.
    recorder = _recorder_for(planned, inputs, io, config)
    if io.dask:
        from callsheet.conversations.runner.cluster import ClusterExecutor

        executor: Executor = ClusterExecutor(planned, config, recorder, io.dask)
    else:
        executor = Executor(planned, config, recorder)
    _check_targets(planned, config)
    if io.resume:
        recorder.resume(released)
    with recorder:
        for notice in notices:
            recorder.notice(notice)
        (run_interruptibly if io.owns_process else run_in_background)(executor.execute())
        for notice in notices_of_unseen_calls(recorder.results):
            recorder.notice(notice)
    if request.selection.is_everything and recorder.run.complete:
        forget_lost_failures([each.case for each in planned.cases], config)
    return recorder.run


def _begun(io: RunIO, config: Config) -> set[CaseName]:
    earlier = Journal(config.state_folder, io.outputs.results).earlier()
    return {(key.suite, key.id) for recorded in earlier for key in recorded.answered}


def _check_targets(planned: Plan, config: Config) -> None:
    """Finds every mistake that can be found before the first request."""
    for chosen in planned.targets:
        capabilities = chosen.create(config).capabilities
        for each in planned.cases:
            refuse_unsupported(each.case, capabilities, chosen.name)


def _recorder_for(planned: Plan, inputs: Sequence[Path], io: RunIO, config: Config) -> RunRecorder:
    provenance = Provenance(
        rerun=io.rerun,
        targets={target.name: target.description for target in planned.targets},
        spoken=planned.options.speech.full,
        shard=planned.shard,
        plan_hash=planned.hash,
    )
    return RunRecorder(
        Run(kind="run", pending=tuple(planned.keys()), policy=planned.options.policy, provenance=provenance),
        io.outputs,
        config,
        io.listeners,
        inputs=inputs,
        resume_hash=planned.resume_hash(),
        handles_signals=io.owns_process,
    )


def _replay(saved: Path, request: Request, loaded: Loaded, io: RunIO) -> Run:
    from callsheet.conversations.runner.replay_file import replay_file

    if io.resume or io.dask:
        raise UsageError("--replay sends nothing, so it takes neither --resume nor --dask")
    run = replay_file(saved, request, loaded, io.rerun)
    io.outputs.check([*loaded.files, saved])
    io.outputs.make_way()
    summary = summarize(run.results)
    overlaps = io.outputs.finish(run, summary)
    for listener in io.listeners:
        listener.finished(run, summary)
        for notice in (*loaded.notices, *overlaps):
            listener.noticed(notice)
    return run
