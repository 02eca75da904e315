"""Records any command's results as they arrive, so that an interrupt or a crash loses none."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from time import perf_counter
from types import TracebackType
from typing import Any, Self

from msgspec.structs import replace

from callsheet.model.errors import CallsheetError
from callsheet.model.results import Key, Provenance, Result, Run
from callsheet.runs.analysis.summary import summarize
from callsheet.runs.claimed_outputs import ClaimedOutputs
from callsheet.runs.listeners import RunListener
from callsheet.runs.resuming import RenamedPlan, resumption
from callsheet.runs.store.journal import Journal, JournalLink
from callsheet.runs.store.last_outcomes import expect_outcomes, remember
from callsheet.runs.store.unfinished import numbered
from callsheet.support.config import Config
from callsheet.support.notices import receiving_notices
from callsheet.support.signals import signals_as_interrupts

# The journal holds every result. The results file is brought up to date too, but only while that is cheap.
_CHECKPOINT_ALLOWANCE = 0.02  # Seconds.
_CHECKPOINT_SHARE = 0.02
_CHECKPOINT_INTERVAL = 0.5
_SECONDS_PER_ENTRY = 0.0001  # A generous guess at the cost of writing one.


class RunRecorder:
    """Turns the results of one command into a saved `Run`. It owns the journal, signals, timing and outputs.

        outputs = claim_outputs(asked_for)  # Before the command does anything else.
        ...
        with RunRecorder(planned, outputs, config, listeners) as recorder:
            recorder.add(result)
        return exit_code(recorder.run)

    `planned` is a run whose keys are all pending. Entering writes an incomplete results file, and leaving
    writes every output. Ctrl-C, SIGTERM and SIGHUP end the block without an exception, and mark the run
    interrupted. `inputs` are files that no output may replace. A library turns `handles_signals` off.
    """

    run: Run  # Set on leaving.

    def __init__(
        self,
        planned: Run,
        outputs: ClaimedOutputs,
        config: Config,
        listeners: Sequence[RunListener] = (),
        *,
        inputs: Iterable[Path] = (),
        resume_hash: str = "",
        handles_signals: bool = True,
    ) -> None:
        self._planned, self._outputs, self._config = replace(planned, pending=()), outputs, config
        self._listeners, self._inputs, self._handles_signals = listeners, inputs, handles_signals
        self._journal, self._resume_hash = Journal(config.state_folder, outputs.results), resume_hash
        self._added: list[Result] = []  # As against those kept from an earlier run.
        self._is_timed = True
        self._results: dict[Key, tuple[Result, ...]] = dict.fromkeys(planned.pending, ())
        self._started = perf_counter()
        self._lock = threading.RLock()
        self._is_saved = True
        self._spent_on_checkpoints = 0.0

    def resume(self, renamed: RenamedPlan | None = None) -> None:
        """Take over the results of the last run of this plan, less its errors. Call it before entering."""
        kept, provenance = resumption(
            self._journal, self._resume_hash, self._results.keys(), self.provenance, renamed
        )
        self._results |= {result.key: (result,) for result in kept}
        self._planned = replace(self._planned, provenance=provenance)
        self._is_timed = not (kept and all(self._results.values()))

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
                self._added.append(result)
                self._journal.append(result, under)
            self._is_saved = False
            self._checkpoint_if_cheap()
        for listener in self._listeners:
            for result in results:
                listener.result_added(result)

    def describe(self, **fields: Any) -> None:
        """Set fields of the run's `Provenance` that are only known once it is under way."""
        with self._lock:
            self._set_provenance(**fields)
            self._journal.describe(self.provenance)

    def notice(self, text: str) -> None:
        """Keep a message that is about the run and not about one result."""
        with self._lock:
            self._set_provenance(notices=(*self.provenance.notices, text))
        for listener in self._listeners:
            listener.noticed(text)

    def __enter__(self) -> Self:
        so_far = self._so_far()
        self._outputs.check(self._inputs, planned=len(so_far.pending) + 1)
        with ExitStack() as saving, ExitStack() as running:
            if self._handles_signals:
                running.enter_context(signals_as_interrupts())
            # A command that cannot resume, and was asked for no results file, leaves nothing behind.
            if self._outputs.results or so_far.kind == "run":
                self._start_journal(so_far, saving)
            else:
                self._outputs.make_way()
            running.enter_context(receiving_notices(self.notice))
            self._start_checkpoints(running)
            for listener in self._listeners:
                listener.started(len(so_far.pending))
                running.callback(listener.stopped)
            self._saving, self._running = saving.pop_all(), running.pop_all()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        with self._saving:
            self._running.close()
            is_interrupted = isinstance(error, KeyboardInterrupt)
            if error and not is_interrupted:
                self._checkpoint()
                return False
            self._finish(replace(self._so_far(), finished=True, interrupted=is_interrupted))
        return True

    def _start_journal(self, so_far: Run, stack: ExitStack) -> None:
        """The old journal is replaced last, once all that needs it has been saved."""
        run_id = self._outputs.run_id
        stack.enter_context(self._journal.reserved())
        self._outputs.begin(so_far, self._journal_link)
        if so_far.kind == "run":
            expect_outcomes(self._config.state_folder, run_id, self._journal.path)
        stack.enter_context(self._journal.writing(run_id, self._resume_hash, self.provenance, so_far.results))

    def _finish(self, run: Run) -> None:
        self.run, summary, overlaps = run, summarize(run.results, run.pending), []
        with suppress(CallsheetError):  # It only adds how long the run took.
            self._journal.describe(run.provenance)
        try:
            overlaps = self._outputs.finish(run, summary)
            if run.kind == "run":
                spoken = run.provenance.spoken
                remember(self._config.state_folder, self._outputs.run_id, self._added, spoken=spoken)
        finally:  # A full disk must not also cost the summary.
            for listener in self._listeners:
                listener.finished(run, summary)
            for text in overlaps:
                self.notice(text)
        self.run = replace(run, provenance=replace(run.provenance, notices=self.provenance.notices))

    @property
    def _journal_link(self) -> JournalLink:
        return JournalLink(self._outputs.run_id, str(self._journal.path))

    def _set_provenance(self, **fields: Any) -> None:
        self._planned = replace(self._planned, provenance=replace(self.provenance, **fields))

    def _so_far(self) -> Run:
        seconds = round(perf_counter() - self._started, 3) if self._is_timed else self.provenance.seconds
        return replace(
            self._planned,
            results=numbered(self._planned.kind, self.results),
            pending=tuple(key for key, found in self._results.items() if not found),
            finished=False,
            provenance=replace(self.provenance, seconds=seconds),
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
        if self._outputs.results and not self._is_saved:
            with suppress(CallsheetError):  # The journal has the results, and the final write reports this.
                self._is_saved = self._outputs.checkpoint(self._so_far(), self._journal_link)
