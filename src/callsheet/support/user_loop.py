"""The event loop of the user's async code, on a thread apart from the loop that does the timing.

There is only one, because targets, tools and hooks may share a client, a lock or a queue that is bound to it.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from time import perf_counter
from typing import Any, TypeVar

from callsheet.support.leftovers import kill_abandoned_processes
from callsheet.support.metered_loop import MeteredLoop
from callsheet.support.notices import notify
from callsheet.support.time_limit import current_limit
from callsheet.support.user_threads import ThreadForEachJob

WEDGE_MARGIN_SECONDS = 3.0  # A loop that is blocked for this much longer than the time limit is replaced.
POLL_SECONDS = 0.05
_LIMIT_WHERE_NONE_IS_SET = 60.0
_CLEAN_UP_SECONDS = 1.0  # For code that was cancelled.
_BLOCKS_SECONDS = 0.25  # Code that has blocked for this long is not waited for.

_Returned = TypeVar("_Returned")

_lock = threading.Lock()
_current: "UserLoop | None" = None
_runs: dict[asyncio.AbstractEventLoop, asyncio.Task[Any]] = {}  # Our loops that have called the user's code.


class UserLoop:
    """A `MeteredLoop`, and the thread that runs it until it is closed."""

    def __init__(self, *, is_replacement: bool = False) -> None:
        self.is_replacement = is_replacement
        self.loop = MeteredLoop()
        self.loop.set_default_executor(ThreadForEachJob())
        self.stubborn: set[asyncio.Task[Any] | None] = set()  # They were cancelled, and did not end.
        self._while_stopped: list[Callable[[], None]] = []
        self._is_closing, self._is_closed = False, threading.Event()
        threading.Thread(target=self._serve, name="callsheet-user-loop", daemon=True).start()

    def call_soon(self, callback: Callable[[], object]) -> None:
        with suppress(RuntimeError):  # It has closed.
            self.loop.call_soon_threadsafe(callback)

    def call_while_stopped(self, callback: Callable[[], None]) -> None:
        """On the loop's thread, where `callback` may then use `asyncio.run`."""
        self._while_stopped.append(callback)
        self.call_soon(self.loop.stop)

    def withdraw_if_wedged(self, start: Future[Any], asked_at: float) -> None:
        """Cancels `start`, and replaces this loop, if it is not going to take up the work."""
        global _current
        if not (self._is_closing or self.loop.ignored(asked_at) > _patience()) or not start.cancel():
            return
        with _lock:
            if _current is not self:
                return
            _current = UserLoop(is_replacement=True)
        self.close()
        notify("async code blocked its event loop past the time limit, so later cases ran on a new loop")

    def may_wait(self, since: float) -> bool:
        """Whether to wait any longer for code that was cancelled at that time."""
        return perf_counter() - since < _CLEAN_UP_SECONDS and self.loop.stall() < _BLOCKS_SECONDS

    def close(self) -> None:
        self._is_closing = True
        self.call_soon(self.loop.stop)
        since = perf_counter()
        while self.may_wait(since) and not self._is_closed.wait(POLL_SECONDS):
            pass

    def _serve(self) -> None:
        loop = self.loop
        asyncio.set_event_loop(loop)
        while not self._is_closing:
            with suppress(KeyboardInterrupt, SystemExit):  # The task keeps them for whoever waits on it.
                loop.run_forever()
            while self._while_stopped:
                self._while_stopped.pop(0)()
                asyncio.set_event_loop(loop)
        with suppress(BaseException):
            loop.run_until_complete(self._cancel_tasks())
        unfinished = asyncio.all_tasks(loop)
        loop.close()
        self._is_closed.set()
        if unfinished:  # Collecting a task that ignores cancellation would run it again, perhaps for ever.
            threading.Event().wait()

    async def _cancel_tasks(self) -> None:
        """As the end of `asyncio.run` does."""
        tasks = asyncio.all_tasks() - {asyncio.current_task(), *self.stubborn}
        for task in tasks:
            task.cancel()
        async with asyncio.timeout(_CLEAN_UP_SECONDS):
            if tasks:
                await asyncio.wait(tasks)
            await self.loop.shutdown_asyncgens()


def _patience() -> float:
    limit = current_limit()
    if limit is None:
        return _LIMIT_WHERE_NONE_IS_SET + WEDGE_MARGIN_SECONDS
    task = asyncio.current_task()
    is_interrupted = task and task.cancelling()  # It only wants to run its `after` hook.
    return (0 if is_interrupted else limit.seconds) + WEDGE_MARGIN_SECONDS


def user_loop() -> UserLoop:
    """It starts on first use."""
    global _current
    with _lock:
        _current = _current or UserLoop()
        return _current


def call_on_user_thread(work: Callable[[], _Returned], *, in_loop: bool) -> _Returned:
    """Waits for `work`, which finds the loop running only if it is to be `in_loop`."""

    def run(result: Future[_Returned]) -> None:
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(work())
            except BaseException as error:
                result.set_exception(error)

    while True:
        home, asked_at, result = user_loop(), perf_counter(), Future[_Returned]()
        (home.call_soon if in_loop else home.call_while_stopped)(partial(run, result))
        while not (result.cancelled() or wait([result], POLL_SECONDS).done):
            home.withdraw_if_wedged(result, asked_at)
        if not result.cancelled():
            return result.result()


def seconds_blocked() -> float:
    """A running total of the time for which async code has blocked the loop."""
    current = _current
    return current.loop.stalled() if current else 0.0


def clean_up_after_this_run() -> None:
    """The user's code lasts as long as the loop of ours that calls it, or the last of several."""
    ours = asyncio.get_running_loop()
    if ours not in _runs:
        task = ours.create_task(asyncio.Event().wait())
        task.add_done_callback(lambda _: _clean_up(ours))  # A loop cancels its tasks when it ends.
        with _lock:
            _runs[ours] = task


def _clean_up(ours: asyncio.AbstractEventLoop) -> None:
    global _current
    with _lock:
        del _runs[ours]
        if _runs:
            return
        ended, _current = _current, None
    if ended:
        ended.close()
    kill_abandoned_processes()
