"""Runs blocking work on threads that cannot keep the process alive."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Any, TypeVar

from callsheet.support.leftovers import Offspring

_Returned = TypeVar("_Returned")

# Of the call to the user's code that is in progress.
offspring: ContextVar[Offspring | None] = ContextVar("offspring", default=None)


def start_thread(work: Callable[[], _Returned]) -> Future[_Returned]:
    future: Future[_Returned] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            if processes := offspring.get():
                processes.follow_this_thread()
            future.set_result(work())
        except StopIteration as error:  # An asyncio future cannot carry this one, and would never finish.
            future.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return future


class ThreadForEachJob(ThreadPoolExecutor):
    """For `asyncio.to_thread`. Jobs that hang would fill a pool, and Python waits for a pool on exit."""

    def submit(self, work: Callable[..., _Returned], /, *args: Any, **kwargs: Any) -> Future[_Returned]:
        return start_thread(partial(work, *args, **kwargs))
