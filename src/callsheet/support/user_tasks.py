"""Awaits the user's async code from our own tasks, and accounts for the time that it waits for its loop."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import Context, copy_context
from time import perf_counter
from typing import Any

from callsheet.support.metered_loop import Account
from callsheet.support.system_limits import HarnessError
from callsheet.support.time_limit import HELD_UP_HINT, current_limit, off_the_clock
from callsheet.support.user_loop import POLL_SECONDS, UserLoop, user_loop
from callsheet.support.user_threads import offspring

_counterparts: dict[asyncio.Task[Any], "_Counterpart"] = {}


class _Call:
    def __init__(self, work: Callable[[], Awaitable[Any]]) -> None:
        self.work, self.offspring, self.account = work, offspring.get(), Account()
        self.start: Future[float] = Future()  # Cancelling it withdraws the call.
        self.end: Future[None] = Future()
        self.end.set_running_or_notify_cancel()
        self.returned: Any = None
        self.raised: BaseException | None = None


class _Counterpart:
    """The task, on the user's loop, that makes all the calls of one task of ours.

    What a hook or a turn opens, such as an anyio task group, may be closed only by the same task. The
    context variables that it sets are seen by the later calls.
    """

    def __init__(self, context: Context) -> None:
        self.home, self.context = user_loop(), context
        self.is_usable = True
        self._calls: asyncio.Queue[_Call | None] = asyncio.Queue()
        self._task: asyncio.Task[None] | None = None

    def submit(self, call: _Call | None) -> None:
        """None ends the task."""

        def accept() -> None:
            self._calls.put_nowait(call)
            self._keep_serving()

        self.home.call_soon(accept)

    async def cancel(self, call: _Call) -> None:
        """Gives it a moment to clean up. Code that blocks, or that ignores this, is left behind."""
        if call.start.cancel():
            return

        def cancel_task() -> None:
            if self._task and not call.end.done():
                self._task.cancel()

        self.home.call_soon(cancel_task)
        since = perf_counter()
        try:
            while self.home.may_wait(since) and not await _is_done_soon(call.end):
                pass
        finally:
            if not call.end.done():
                self.is_usable = False
                self.home.stubborn.add(self._task)

    def _keep_serving(self, _ended: object = None) -> None:
        """The user's code may have the task cancelled between two calls."""
        if not self._calls.empty() and (self._task is None or self._task.done()):
            self._task = self.home.loop.create_task(self._serve(), context=self.context)
            self._task.add_done_callback(self._keep_serving)

    async def _serve(self) -> None:
        while call := await self._calls.get():
            if call.start.set_running_or_notify_cancel():
                await self._make(call)

    async def _make(self, call: _Call) -> None:
        loop = self.home.loop
        offspring.set(call.offspring)
        if call.offspring:
            call.offspring.follow_this_thread()
        loop.open_account(call.account)
        call.start.set_result(perf_counter())
        try:
            call.returned = await call.work()
        except BaseException as error:
            call.raised = error
        while self._task and self._task.uncancel():
            pass
        loop.close_account(call.account)
        call.end.set_result(None)


async def await_on_user_loop(work: Callable[[], Awaitable[Any]]) -> Any:
    """`await work()`, except that being cancelled always ends it."""
    while True:
        counterpart, call = _counterpart(), _Call(work)
        try:
            await _wait_for(call, counterpart)
        except asyncio.CancelledError:
            await counterpart.cancel(call)
            raise
        if not call.start.cancelled():  # Else the loop was wedged, and has been replaced.
            return _result(call, counterpart.home)


def user_context() -> Context:
    """A copy of our context variables, with those that the user's async code has set for this task."""
    task = asyncio.current_task()
    return _counterparts[task].context.copy() if task in _counterparts else copy_context()


def _counterpart() -> _Counterpart:
    task = asyncio.current_task()
    assert task is not None
    old = _counterparts.get(task)
    if old and old.is_usable and old.home is user_loop():
        return old
    new = _counterparts[task] = _Counterpart(user_context())
    if old:
        old.submit(None)
    else:
        task.add_done_callback(lambda ended: _counterparts.pop(ended).submit(None))
    return new


async def _wait_for(call: _Call, counterpart: _Counterpart) -> None:
    limit, home, asked_at = current_limit(), counterpart.home, perf_counter()
    with off_the_clock():
        counterpart.submit(call)
        while not await _is_done_soon(call.start):
            home.withdraw_if_wedged(call.start, asked_at)
    if call.start.cancelled():
        return
    if limit:
        limit.excuse(call.start.result() - perf_counter())  # It began before we heard of it.
    try:
        if not call.end.done():
            await asyncio.wrap_future(call.end)
    finally:
        if limit:
            limit.held_up += home.loop.held_up(call.account)


async def _is_done_soon(future: Future[Any]) -> bool:
    if not future.done():
        ours, done = asyncio.get_running_loop(), asyncio.Event()

        def tell(_: object) -> None:
            with suppress(RuntimeError):  # Our loop has closed.
                ours.call_soon_threadsafe(done.set)

        future.add_done_callback(tell)
        timer = ours.call_later(POLL_SECONDS, done.set)
        await done.wait()
        timer.cancel()
    return future.done()


def _result(call: _Call, home: UserLoop) -> Any:
    error = call.raised
    if home.is_replacement and isinstance(error, RuntimeError) and "loop" in str(error):
        message = "it uses an object of the event loop that another case left blocked"
        raise HarnessError(message, rule="loop-replaced", hint=HELD_UP_HINT) from error
    if error is not None:
        raise error
    return call.returned
