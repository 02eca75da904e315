"""Makes SIGTERM and SIGHUP clean up as Ctrl-C does, since that is how CI and a closed terminal stop a job."""

import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

_Value = TypeVar("_Value")


def signals_as_interrupts() -> AbstractContextManager[None]:
    """For blocking code: within this context, the signals raise KeyboardInterrupt."""
    return _handling(signal.default_int_handler)


def run_interruptibly(work: Coroutine[Any, Any, _Value]) -> _Value:
    """`asyncio.run`, except that a signal cancels `work`, and raises KeyboardInterrupt once it has ended."""
    import asyncio

    async def cancel_on_signal() -> _Value:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task is not None
        with _handling(lambda *_: loop.call_soon_threadsafe(task.cancel)):
            return await work

    try:
        return asyncio.run(cancel_on_signal())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


@contextmanager
def _handling(handler: Callable[..., object]) -> Iterator[None]:
    """A signal that is ignored, as under nohup, stays so. Windows has no SIGHUP."""
    names = ("SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    previous = {
        number: signal.signal(number, handler)
        for number in numbers
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, old in previous.items():
            signal.signal(number, old)
