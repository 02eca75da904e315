"""An event loop that knows whose code blocks it, and who has to wait meanwhile."""

import asyncio
import sys
from collections.abc import Callable
from contextvars import Context, ContextVar
from dataclasses import dataclass
from time import perf_counter
from typing import Any

STALL_SECONDS = 0.02  # A shorter step is ordinary work, like that of another thread.

if sys.platform == "win32":
    _StandardLoop = asyncio.ProactorEventLoop
else:
    _StandardLoop = asyncio.SelectorEventLoop


@dataclass(eq=False)
class Account:
    """Of one call: the seconds for which other code blocked the loop while it was under way."""

    held_up: float = 0.0


@dataclass
class _Step:
    """One callback, such as a task from one `await` to the next."""

    owner: Account | None
    started: float


_account: ContextVar[Account | None] = ContextVar("account", default=None)


class MeteredLoop(_StandardLoop):
    """Times every step. Its measurements may be read from other threads."""

    def __init__(self) -> None:
        self._open_accounts: set[Account] = set()
        self._step: _Step | None = None
        self._past_stalls = self._last_step_ended = 0.0
        super().__init__()

    def open_account(self, account: Account) -> None:
        """The running task works for `account` from now on, as do the tasks that it starts."""
        _account.set(account)
        self._open_accounts.add(account)
        if self._step:
            self._step.owner = account

    def close_account(self, account: Account) -> None:
        self._open_accounts.discard(account)

    def stall(self) -> float:
        """For how long the step in progress has blocked the loop."""
        return _stall_of(self._step)

    def stalled(self) -> float:
        """For how long the loop has been blocked in all."""
        return self._past_stalls + self.stall()

    def ignored(self, asked_at: float) -> float:
        """For how long it has not moved, as seen by one who gave it work at that time."""
        step = self._step
        return perf_counter() - (step.started if step else max(self._last_step_ended, asked_at))

    def held_up(self, account: Account) -> float:
        """With the stall in progress."""
        step = self._step
        is_waiting = step and step.owner is not account and account in self._open_accounts
        return account.held_up + (_stall_of(step) if is_waiting else 0)

    def call_soon(self, callback: Callable[..., object], *args: Any, context: Context | None = None) -> Any:  # type: ignore[override]
        return super().call_soon(self._take_step, self._step, callback, args, context=context)

    def call_at(  # type: ignore[override]
        self, when: float, callback: Callable[..., object], *args: Any, context: Context | None = None
    ) -> Any:
        return super().call_at(when, self._take_step, self._step, callback, args, context=context)

    def _take_step(self, cause: _Step | None, callback: Callable[..., object], args: tuple[Any, ...]) -> None:
        owner = _account.get()
        if cause and owner not in self._open_accounts:
            owner = (
                cause.owner
            )  # A task that outlives its call, such as a queue's worker, serves who wakes it.
        outer, step = self._step, _Step(owner, perf_counter())  # nest_asyncio runs steps inside a step.
        self._step = step
        try:
            callback(*args)
        finally:
            if seconds := _stall_of(step):
                self._past_stalls += seconds
                for account in self._open_accounts - {step.owner}:
                    account.held_up += seconds
            self._last_step_ended, self._step = perf_counter(), outer


def _stall_of(step: _Step | None) -> float:
    seconds = perf_counter() - step.started if step else 0.0
    return seconds if seconds >= STALL_SECONDS else 0.0
