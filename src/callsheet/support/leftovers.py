"""Stops what the user's code leaves running: the processes of a call that we gave up on, and threads."""

import atexit
import os
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from psutil import Process

THREAD_SECONDS = 2.0  # How long the process waits for the user's threads, once its work is done.
EXIT_HANDLER_SECONDS = 10.0

_abandoned: set["Offspring"] = set()
_spared: set["Process"] = set()
_gave_up = threading.Event()


class Offspring:
    """The processes that one call to the user's code starts.

    They are told from a host program's own by the thread that started them, which only Linux shows.
    """

    def __init__(self) -> None:
        self._earlier: dict[threading.Thread, set[int]] = {}
        self._found: set[Process] = set()

    def follow_this_thread(self) -> None:
        thread = threading.current_thread()
        self._earlier[thread] = _children_of(thread)

    def abandon(self) -> None:
        """They are killed when the run ends. Until then, other cases may be using a server among them."""
        self._look()  # A thread or a process that ends hands its children to another.
        _abandoned.add(self)
        _gave_up.set()

    def kill(self) -> None:
        self._look()
        _kill_trees(self._found)

    def _look(self) -> None:
        import psutil

        for thread, earlier in self._earlier.copy().items():
            for pid in _children_of(thread) - earlier:
                with suppress(psutil.Error, OSError):
                    child = psutil.Process(pid)
                    self._found |= {child, *child.children(recursive=True)}


def kill_abandoned_processes() -> None:
    while _abandoned:
        _abandoned.pop().kill()


def spare_present_children() -> None:
    """For those that a shell left to us, such as a `tee`, and those that a module starts on import."""
    _spared.update(_our_children())


def end_process(code: int) -> None:
    """See to it that the process exits with `code`. Only the `callsheet` program may call this, last."""
    _in_background(THREAD_SECONDS + EXIT_HANDLER_SECONDS, os._exit, code)
    if _gave_up.is_set():
        _kill_trees(_our_children() - _spared)
        _exit_now(code)  # Python's own exit aborts if a thread that still runs is printing.
    # Python waits for threads before it runs exit handlers, and runs this one first.
    atexit.register(_in_background(THREAD_SECONDS, _exit_now, code).cancel)


def _in_background(seconds: float, leave: Callable[[int], object], code: int) -> threading.Timer:
    timer = threading.Timer(seconds, leave, [code])
    timer.daemon = True
    with suppress(RuntimeError):  # The limit on threads.
        timer.start()
    return timer


def _exit_now(code: int) -> None:
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):
            stream.flush()
    os._exit(code)


def _children_of(thread: threading.Thread) -> set[int]:
    if thread.is_alive():  # Another thread may have its number by now.
        with suppress(OSError):
            return set(map(int, Path(f"/proc/self/task/{thread.native_id}/children").read_bytes().split()))
    return set()


def _our_children() -> set["Process"]:
    import psutil

    with suppress(psutil.Error, OSError):
        return set(psutil.Process().children())
    return set()


def _kill_trees(roots: Iterable["Process"]) -> None:
    import psutil

    for root in roots:
        with suppress(psutil.Error, OSError):
            for process in (root, *root.children(recursive=True)):
                with suppress(psutil.Error):
                    process.kill()
