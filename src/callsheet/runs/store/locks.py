"""Locks that keep the runs of one project from writing over each other."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def locked(state_folder: Path, name: str, *, wait: bool = True) -> Iterator[bool]:
    """Yields False if another run holds the lock and `wait` is off. The system frees that of a killed run."""
    with ExitStack() as stack:
        is_free = True
        try:
            stack.enter_context(FileLock(state_folder / "locks" / f"{name}.lock", blocking=wait))
        except Timeout:
            is_free = False
        except OSError:
            pass  # The folder cannot be written. Whatever must be written there says so itself.
        yield is_free
