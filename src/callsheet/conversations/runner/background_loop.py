"""An event loop on a thread of its own, for callers who may have a loop and signal handlers of theirs."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

_Value = TypeVar("_Value")


class BackgroundLoop:
    """Runs coroutines for plain code and for other loops, until it is closed."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._is_closing = False
        self._thread = threading.Thread(target=self._serve, name="callsheet", daemon=True)
        self._thread.start()

    def submit(self, work: Coroutine[Any, Any, _Value]) -> Future[_Value]:
        return asyncio.run_coroutine_threadsafe(self._tracked(work), self._loop)

    def call(self, work: Coroutine[Any, Any, _Value]) -> _Value:
        future = self.submit(work)
        try:
            return future.result()
        finally:
            future.cancel()  # After Ctrl-C, or the caller's own time limit.

    def close(self) -> None:
        """Waits for work that was cancelled to clean up. A second Ctrl-C stops the waiting."""
        asyncio.run_coroutine_threadsafe(self._stop_when_idle(), self._loop)
        self._thread.join()

    async def _tracked(self, work: Coroutine[Any, Any, _Value]) -> _Value:
        task = asyncio.current_task()
        assert task is not None
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return await work

    async def _stop_when_idle(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks)
        self._is_closing = True
        self._loop.stop()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop):
            while not self._is_closing:
                # Users' code may raise these. The task keeps them for whoever waits on it.
                with suppress(KeyboardInterrupt, SystemExit):
                    self._loop.run_forever()


def run_in_background(work: Coroutine[Any, Any, _Value]) -> _Value:
    """`asyncio.run` on another thread. Ctrl-C cancels `work`, and is raised again once it has ended."""
    loop = BackgroundLoop()
    try:
        return loop.call(work)
    finally:
        loop.close()
