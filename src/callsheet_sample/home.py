"""The state that the tools change: timers and the shopping list."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Timer:
    label: str | None
    duration_seconds: int
    ends: float  # On the monotonic clock.


@dataclass(slots=True)
class Home:
    timers: list[Timer] = field(default_factory=list)
    # An item is here once for each time it was added, so that two users of one home
    # who each add and remove milk do not trip over each other.
    shopping: list[str] = field(default_factory=list)

    def copy(self) -> "Home":
        return Home(list(self.timers), list(self.shopping))


_SHARED = Home()
_active: ContextVar[Home] = ContextVar("home")
_lock = threading.Lock()


@contextmanager
def living_in(home: Home) -> Iterator[None]:
    """Make the tools act on `home` instead of the one that the whole process shares."""
    token = _active.set(home)
    try:
        yield
    finally:
        _active.reset(token)


@contextmanager
def opened() -> Iterator[Home]:
    """The active home, locked: a harness may call the tools from several threads."""
    with _lock:
        yield _active.get(_SHARED)
