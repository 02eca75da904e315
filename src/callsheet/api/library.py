"""The functions that `import callsheet` offers. Their signatures are promised: see docs/python.md."""

import asyncio
import contextvars
import os
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

from msgspec.structs import replace

from callsheet.api import execution
from callsheet.api.choosing import GivenTarget, choose
from callsheet.api.ledger import Ledger
from callsheet.api.request import Request, default_targets, load
from callsheet.api.written import Written
from callsheet.model.errors import CallsheetError, UsageError
from callsheet.model.results import Policy, Run
from callsheet.reports.outputs import Outputs
from callsheet.runner.options import DEFAULT_TIMEOUT, RunOptions
from callsheet.runner.plan import Plan, make_plan
from callsheet.store import results_file
from callsheet.store.entries import without_secrets
from callsheet.suites import fields
from callsheet.support.config import Config, load_config
from callsheet.support.secrets import scrub
from callsheet.targets.registry import TargetFlags

GivenPath: TypeAlias = str | os.PathLike[str]

_READERS = {
    "judge": fields.text,
    "repeat": fields.repeat,
    "jobs": fields.repeat,
    "timeout": fields.seconds,
    "min_pass_rate": fields.percent,
    "allow_skips": fields.flag,
}


def run(
    suites: GivenPath | Iterable[GivenPath] | None = None,
    *,
    target: GivenTarget | Iterable[GivenTarget] | None = None,
    model: str | Iterable[str] | None = None,
    tools: GivenPath | None = None,
    judge: str | None = None,
    repeat: int | None = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    min_pass_rate: float | None = None,
    allow_skips: bool = False,
    output: GivenPath | None = None,
) -> Run:
    """Run suites as `callsheet run` does, printing nothing. `exit_code` says whether the run is green.

    Bad input raises CallsheetError. On Ctrl-C, `output` is saved and KeyboardInterrupt is raised again.
    """
    with _errors_without_secrets():
        _check(judge=judge, repeat=repeat, jobs=jobs, timeout=timeout)
        _check(min_pass_rate=min_pass_rate, allow_skips=allow_skips)
        policy = Policy(min_pass_rate=min_pass_rate, allow_skips=allow_skips)
        options = RunOptions(
            jobs=jobs, timeout=timeout or DEFAULT_TIMEOUT, repeat=repeat, judge=judge, policy=policy
        )
        config = load_config()
        paths = tuple(map(Path, _listed("suites", suites)))
        loaded = load(Request(suites=paths, tools=None if tools is None else Path(tools)), config)
        given = _listed("target", target) or default_targets(config)
        if not given:
            hint = 'give target="sample", or set `target` under [run] in callsheet.toml'
            raise UsageError("there is no target to run against", hint=hint)
        targets = choose(given, config, TargetFlags(models=tuple(_listed("model", model))))
        plan = make_plan(loaded.chosen, targets, options)
        execution.check_targets(plan, config)
        outputs = Outputs(results=None if output is None else Path(output))
        ledger = Ledger(plan, config, outputs, execution.provenance_of(plan))
        with ledger.open(loaded.files):
            interrupted = _Aside(plan, config, ledger).execute()
        finished = ledger.close(interrupted=interrupted)
    if interrupted:
        raise KeyboardInterrupt
    return replace(finished, results=tuple(map(without_secrets, finished.results)))


def read_results(path: GivenPath) -> Run:
    """The run that a results file holds, whichever command wrote it."""
    return results_file.read_results(Path(path))


class _Aside:
    """Executes a plan on a thread of its own, leaving the caller's event loop and signal handlers alone."""

    def __init__(self, plan: Plan, config: Config, ledger: Ledger) -> None:
        self._plan, self._config, self._ledger = plan, config, ledger
        self._outcome: Future[bool] = Future()
        self._is_cancelled = False
        self._cancel: Callable[[], object] = lambda: None

    def execute(self) -> bool:
        """Returns whether Ctrl-C cut it short."""
        threading.Thread(target=contextvars.copy_context().run, args=(self._run,), daemon=True).start()
        try:
            return self._outcome.result()
        except BaseException as error:
            self._is_cancelled = True
            with suppress(RuntimeError):  # Its loop has closed already.
                self._cancel()
            with suppress(KeyboardInterrupt):  # A second Ctrl-C stops waiting for the target to close.
                self._outcome.exception()
            if isinstance(error, KeyboardInterrupt):
                return True
            raise

    def _run(self) -> None:
        try:
            self._outcome.set_result(execution.execute(self._plan, self._config, self._ledger, self._venue()))
        except BaseException as error:
            self._outcome.set_exception(error)

    @asynccontextmanager
    async def _venue(self) -> AsyncIterator[execution.Executor]:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task is not None
        self._cancel = lambda: loop.call_soon_threadsafe(task.cancel)
        if self._is_cancelled:
            raise asyncio.CancelledError
        yield execution.run_here


def _listed(name: str, given: Any) -> list[Any]:
    """An empty list, as from a glob that found nothing, must not fall back on the defaults."""
    if given is None:
        return []
    listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not listed or "" in listed:
        raise UsageError(f'"{name}" is empty', hint="give one or more, or leave it out")
    return listed


def _check(**options: object) -> None:
    written = Written({name: value for name, value in options.items() if value is not None})
    for name in written.keys:
        _READERS[name](written, written.keys, name)


@contextmanager
def _errors_without_secrets() -> Iterator[None]:
    try:
        yield
    except CallsheetError as error:
        error.message, error.hint = scrub(error.message), error.hint and scrub(error.hint)
        error.args = (error.message,)
        raise error from None
