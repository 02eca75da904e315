"""Executing a plan on a thread of its own, leaving the caller's event loop and signal handlers alone."""

import asyncio
import contextvars
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress

from callsheet.conversations.runner import execution
from callsheet.conversations.runner.plan import Plan
from callsheet.runs.recorder import RunRecorder
from callsheet.support.config import Config


def execute_aside(plan: Plan, config: Config, recorder: RunRecorder) -> None:
    return _Aside(plan, config, recorder).execute()


class _Aside:
    def __init__(self, plan: Plan, config: Config, recorder: RunRecorder) -> None:
        self._plan, self._config, self._recorder = plan, config, recorder
        self._outcome: Future[None] = Future()
        self._is_cancelled = False
        self._cancel: Callable[[], object] = lambda: None

    def execute(self) -> None:
        threading.Thread(target=contextvars.copy_context().run, args=(self._run,), daemon=True).start()
        try:
            return self._outcome.result()
        except BaseException:
            self._is_cancelled = True
            with suppress(RuntimeError):  # Its loop has closed already.
                self._cancel()
            with suppress(KeyboardInterrupt):  # A second Ctrl-C stops waiting for the target to close.
                self._outcome.exception()
            raise

    def _run(self) -> None:
        try:
            execution.execute(self._plan, self._config, self._recorder, self._venue())
            self._outcome.set_result(None)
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
