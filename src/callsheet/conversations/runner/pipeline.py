"""Load, plan, run, save."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from callsheet.conversations.runner import execution
from callsheet.conversations.runner.plan import Plan
from callsheet.conversations.runner.request import Loaded, Request, load, plan
from callsheet.model.errors import UsageError
from callsheet.model.results import Run
from callsheet.runs.listeners import RunListener
from callsheet.runs.outputs import Outputs
from callsheet.runs.recorder import RunRecorder
from callsheet.support.config import Config


@dataclass(frozen=True, kw_only=True)
class RunIO:
    """How a run is carried out and kept, as against what it tests."""

    outputs: Outputs = field(default_factory=Outputs)
    resume: bool = False
    replay: Path | None = None
    dask: str | None = None
    rerun: tuple[str, ...] = ()
    listeners: Sequence[RunListener] = ()
    handles_signals: bool = True


def run_request(request: Request, io: RunIO, config: Config) -> Run:
    """An interrupted run is saved and returned like any other."""
    loaded = load(request, config)
    if io.replay:
        return _replay(io.replay, request, loaded, io, config)
    planned, inputs = plan(request, loaded, config), loaded.files
    del loaded  # The plan has its own copy of each case.
    venue: execution.Venue = nullcontext(execution.run_here)
    if io.dask:
        from callsheet.conversations.runner.cluster import check_can_spread, on_cluster

        check_can_spread(planned, config)
        venue = on_cluster(io.dask)
    return run_plan(planned, inputs, io, config, partial(execution.execute, venue=venue))


def run_plan(
    planned: Plan,
    inputs: Sequence[Path],
    io: RunIO,
    config: Config,
    execute: Callable[[Plan, Config, RunRecorder], None],
) -> Run:
    """`execute` gives the recorder its results."""
    execution.check_targets(planned, config)
    provenance = execution.provenance_of(planned, io.rerun)
    recorder = RunRecorder(
        Run(kind="run", pending=tuple(planned.keys()), policy=planned.options.policy, provenance=provenance),
        io.outputs,
        config,
        io.listeners,
        inputs=inputs,
        resume_hash=planned.resume_hash(),
        handles_signals=io.handles_signals,
    )
    if io.resume:
        recorder.resume()
    with recorder:
        execute(planned, config, recorder)
    return recorder.run


def _replay(saved: Path, request: Request, loaded: Loaded, io: RunIO, config: Config) -> Run:
    from callsheet.conversations.runner.replay_file import replay_file

    if io.resume or io.dask:
        raise UsageError("--replay sends nothing, so it takes neither --resume nor --dask")
    run = replay_file(saved, request, loaded, io.rerun)
    io.outputs.begin(Run(kind="run"), config.state_folder, [*loaded.files, saved])
    io.outputs.write(run)
    for listener in io.listeners:
        listener.finished(run)
    return run
