"""Records any command's results as they arrive, so that an interrupt or a crash loses none."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from time import perf_counter
from types import TracebackType
from typing import Any, Self

from msgspec.structs import replace

from callsheet.model.errors import CallsheetError
from callsheet.model.results import Key, Provenance, Result, Run
from callsheet.runs.analysis.summary import summarize
from callsheet.runs.listeners import RunListener
from callsheet.runs.outputs import Outputs
from callsheet.runs.store.journal import Journal
from callsheet.runs.store.last_outcomes import remember
from callsheet.support.config import Config
from callsheet.support.notices import receiving_notices
from callsheet.support.signals import signals_as_interrupts

# The journal holds every result. The results file is brought up to date too, but only while that is cheap.
_CHECKPOINT_ALLOWANCE = 0.02  # Seconds.
_CHECKPOINT_SHARE = 0.02
_CHECKPOINT_INTERVAL = 0.5
_SECONDS_PER_ENTRY = 0.0001  # A generous guess at the cost of writing one.
# These learn which tests exist only by running them, so their results are numbered by position.
_NUMBERED_BY_POSITION = ("test", "lane")


class RunRecorder:
    """Turns the results of one command into a saved `Run`. It owns the journal, signals, timing and outputs.

        with RunRecorder(planned, outputs, config, listeners) as recorder:
            recorder.add(result)
        return exit_code(recorder.run)

    `planned` is a run whose keys are all pending. Entering moves old outputs away, and leaving writes the
    new ones. Ctrl-C, SIGTERM and SIGHUP end the block without an exception, and mark the run interrupted.
    `inputs` are files that no output may replace. A library turns `handles_signals` off.
    """

    run: Run  # Set on leaving.

    def __init__(
        self,
        planned: Run,
        outputs: Outputs,
        config: Config,
        listeners: Sequence[RunListener] = (),
        *,
        inputs: Iterable[Path] = (),
        resume_hash: str = "",
        handles_signals: bool = True,
    ) -> None:
        self._planned, self._outputs, self._config = replace(planned, pending=()), outputs, config
        self._listeners, self._inputs, self._handles_signals = listeners, inputs, handles_signals
        self._journal = Journal(config.state_folder, outputs.results, resume_hash)
        self._results: dict[Key, tuple[Result, ...]] = dict.fromkeys(planned.pending, ())
        self._started = perf_counter()
        self._lock = threading.RLock()
        self._is_saved = True
        self._spent_on_checkpoints = 0.0

    def resume(self) -> None:
        """Take over the results of the last run of this plan, less its errors. Call it before entering."""
        for result in self._journal.read():
            if result.outcome != "error":
                self._results[result.key] = (result,)

    @property
    def provenance(self) -> Provenance:
        return self._planned.provenance

    @property
    def results(self) -> tuple[Result, ...]:
        return tuple(chain.from_iterable(self._results.values()))

    def is_pending(self, key: Key) -> bool:
        return not self._results.get(key)

    def add(self, *results: Result, under: Key | None = None) -> None:
        """Keep finished results. `under` is the planned key that they answer, if it is not their own."""
        with self._lock:
            for result in results:
                key = under or result.key
                self._results[key] = (*self._results.get(key, ()), result)
                self._journal.append(result)
            self._is_saved = False
            self._checkpoint_if_cheap()
        for listener in self._listeners:
            for result in results:
                listener.result_added(result)

    def describe(self, **fields: Any) -> None:
        """Set fields of the run's `Provenance` that are only known once it is under way."""
        with self._lock:
            self._planned = replace(self._planned, provenance=replace(self._planned.provenance, **fields))

    def notice(self, text: str) -> None:
        """Keep a message that is about the run and not about one result."""
        with self._lock:
            self.describe(notices=(*self._planned.provenance.notices, text))
        for listener in self._listeners:
            listener.noticed(text)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self._handles_signals:
                stack.enter_context(signals_as_interrupts())
            so_far = self._so_far()
            self._outputs.begin(so_far, self._config.state_folder, self._inputs)
            # A command that cannot resume, and was asked for no results file, leaves nothing behind.
            if self._outputs.results or so_far.kind == "run":
                stack.enter_context(self._journal.writing(so_far.results))
            stack.enter_context(receiving_notices(self.notice))
            self._start_checkpoints(stack)
            for listener in self._listeners:
                listener.started(len(so_far.pending))
                stack.callback(listener.stopped)
            self._stack = stack.pop_all()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        self._stack.close()
        is_interrupted = isinstance(error, KeyboardInterrupt)
        if error and not is_interrupted:
            self._checkpoint()
            return False
        self.run = replace(self._so_far(), finished=True, interrupted=is_interrupted)
        summary = summarize(self.run.results)
        try:
            self._outputs.write(self.run, summary)
            if self.run.kind == "run":
                remember(self._config.state_folder, self.run.results)
        finally:  # A full disk must not also cost the summary.
            for listener in self._listeners:
                listener.finished(self.run, summary)
        return True

    def _so_far(self) -> Run:
        results = self.results
        if self._planned.kind in _NUMBERED_BY_POSITION:
            results = tuple(replace(result, number=number) for number, result in enumerate(results))
        return replace(
            self._planned,
            results=results,
            pending=tuple(key for key, found in self._results.items() if not found),
            finished=False,
            provenance=replace(self._planned.provenance, seconds=round(perf_counter() - self._started, 3)),
        )

    def _start_checkpoints(self, stack: ExitStack) -> None:
        """A timer saves the results that came just before the run stalled."""
        stop = threading.Event()

        def keep_saving() -> None:
            while not stop.wait(_CHECKPOINT_INTERVAL):
                with self._lock:
                    self._checkpoint_if_cheap()

        timer = threading.Thread(target=keep_saving, name="callsheet-checkpoints", daemon=True)
        timer.start()
        stack.callback(timer.join)
        stack.callback(stop.set)

    def _checkpoint_if_cheap(self) -> None:
        started = perf_counter()
        affordable = _CHECKPOINT_ALLOWANCE + _CHECKPOINT_SHARE * (started - self._started)
        if self._spent_on_checkpoints + len(self._results) * _SECONDS_PER_ENTRY <= affordable:
            self._checkpoint()
            self._spent_on_checkpoints += perf_counter() - started

    def _checkpoint(self) -> None:
        path = self._outputs.results
        if self._is_saved or not (path and path.is_file()):
            return
        try:
            Outputs(results=path).write(self._so_far())
        except CallsheetError:
            return  # The journal has the results, and the final write reports the problem.
        self._is_saved = True
