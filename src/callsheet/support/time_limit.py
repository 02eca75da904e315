"""A time limit whose clock leaves out the time that is not the assistant's."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import perf_counter
from typing import Any, Self

from callsheet.model.errors import OutageError

HELD_UP_HINT = "async code should not block: move that work to `asyncio.to_thread`, or run with -j 1"
_NEGLIGIBLE_SHARE = 0.1  # Work that was held up for less of its limit has really timed out.

_current: ContextVar["TimeLimit | None"] = ContextVar("time_limit", default=None)


class TimeLimit:
    """`asyncio.timeout`, for work that may have to wait for other cases.

    A wait whose length we know is taken `off_the_clock`, which moves the deadline. `held_up` is the time
    for which other async code blocked the event loop while ours was under way. That may or may not have
    delayed it, so reaching the deadline then raises an OutageError that says so, and not TimeoutError.
    """

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.held_up = 0.0
        self._waited = 0.0
        self._timeout = asyncio.timeout(seconds)
        self._deadline = self._timeout.when()
        self._is_running = False

    async def __aenter__(self) -> Self:
        await self._timeout.__aenter__()
        self._token, self._is_running = _current.set(self), True
        return self

    async def __aexit__(self, *failure: Any) -> None:
        _current.reset(self._token)
        self._is_running = False
        try:
            await self._timeout.__aexit__(*failure)
        except TimeoutError:
            if self.held_up < _NEGLIGIBLE_SHARE * self.seconds:
                raise
            message = (
                f"the {self.seconds:g} s ran out, but other async code "
                f"blocked the event loop for {self.held_up:.3g} s of them"
            )
            raise OutageError(message, rule="time-unknown", hint=HELD_UP_HINT) from None

    def now(self) -> float:
        """A clock that stands still for whatever is not charged to this work."""
        return perf_counter() - self._waited - self.held_up

    def excuse(self, seconds: float) -> None:
        """Take `seconds` off the clock, or put them back if they are negative."""
        self._waited += seconds
        if self._deadline is not None:
            self._deadline += seconds
        self._schedule(self._deadline)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        started = perf_counter()
        self._schedule(None)
        try:
            yield
        finally:
            self.excuse(perf_counter() - started)

    def _schedule(self, deadline: float | None) -> None:
        if self._is_running and not self._timeout.expired():
            self._timeout.reschedule(deadline)


def current_limit() -> TimeLimit | None:
    return _current.get()


def now_on_the_clock() -> float:
    """For timing a part of the work in progress."""
    limit = _current.get()
    return limit.now() if limit else perf_counter()


@contextmanager
def off_the_clock() -> Iterator[None]:
    """This wait counts toward neither the latency nor the time limit of the work that it is part of."""
    if limit := _current.get():
        with limit.stopped():
            yield
    else:
        yield
