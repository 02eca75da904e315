"""Stops what the user's code leaves running: the processes of a call that we gave up on, and threads."""

import atexit
import os
import sys
import threading
import time
from collections.abc import Iterable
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
    """Once Python starts to exit, see to it that it does. Only the `callsheet` program may call this."""
    is_exiting, threads_have_ended = threading.Event(), threading.Event()

    def start_exiting() -> None:
        is_exiting.set()
        if _gave_up.is_set():
            _kill_trees(_our_children() - _spared)
            _exit_now(code)  # Python's own exit aborts if a thread that still runs is printing.

    def stop_waiting_for_threads() -> None:
        is_exiting.wait()
        if not threads_have_ended.wait(THREAD_SECONDS):
            _exit_now(code)

    def stop_waiting_for_exit_handlers() -> None:
        is_exiting.wait()
        time.sleep(THREAD_SECONDS + EXIT_HANDLER_SECONDS)
        os._exit(code)

    # Python runs the first of these, waits for threads, and runs the second ahead of other exit handlers.
    threading._register_atexit(start_exiting)  # type: ignore[attr-defined]
    atexit.register(threads_have_ended.set)
    for watch in (stop_waiting_for_threads, stop_waiting_for_exit_handlers):
        with suppress(RuntimeError):  # The limit on threads.
            threading.Thread(target=watch, daemon=True).start()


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
