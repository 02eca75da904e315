"""Executing a plan on a thread of its own, leaving the caller's event loop and signal handlers alone."""

import asyncio
import contextvars
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress

from callsheet.api import execution
from callsheet.api.ledger import Ledger
from callsheet.runner.plan import Plan
from callsheet.support.config import Config


def execute_aside(plan: Plan, config: Config, ledger: Ledger) -> bool:
    return _Aside(plan, config, ledger).execute()


class _Aside:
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
