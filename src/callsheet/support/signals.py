"""SIGTERM is how CI stops a job, so it has to clean up as Ctrl-C does."""

import asyncio
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


def cancel_on_sigterm() -> None:
    """For async code: SIGTERM cancels the calling task. Windows and other threads have no such handler."""
    task = asyncio.current_task()
    if task and _is_main_thread() and hasattr(signal, "SIGHUP"):
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)


@contextmanager
def signals_as_interrupts() -> Iterator[None]:
    """For blocking code: SIGTERM and SIGHUP raise KeyboardInterrupt."""
    wanted = (signal.SIGTERM, signal.SIGHUP) if _is_main_thread() else ()
    numbers = [number for number in wanted if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
