"""Running the user's functions that contain `yield`. Calling one runs none of its body."""

import asyncio
import inspect
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, AbstractContextManager, aclosing
from queue import SimpleQueue
from typing import Any, TypeAlias

from callsheet.support.user_code import (
    add_yielded,
    as_user_call,
    call_and_read,
    call_user,
    drain,
    start_user_thread,
)

UserGenerator: TypeAlias = Generator[Any, None, Any] | AsyncGenerator[Any]
_ENDED = object()


def generator_in(returned: object) -> UserGenerator | None:
    """The generator that a function gave, also through `contextlib.contextmanager`."""
    if isinstance(returned, AbstractContextManager | AbstractAsyncContextManager):
        returned = getattr(returned, "gen", None)
    return returned if isinstance(returned, Generator | AsyncGenerator) else None


async def call_to_end(
    function: Callable[..., Any], read: Callable[[Any], Any], /, *args: Any, **kwargs: Any
) -> Any:
    """`read` of what it returns, or else of a list of what it yields."""

    def read_unless_generator(returned: object) -> tuple[UserGenerator | None, Any]:
        generator = generator_in(returned)
        return generator, None if generator else read(returned)

    generator, value = await call_and_read(function, read_unless_generator, *args, **kwargs)
    if generator:
        return await call_and_read(_drain_async if inspect.isasyncgen(generator) else drain, read, generator)
    return value


async def _drain_async(generator: AsyncGenerator[Any]) -> list[Any]:
    items: list[Any] = []
    async with aclosing(generator):
        async for item in generator:
            add_yielded(items, item)
    return items


class Steps:
    """Runs a generator from one `yield` to the next."""

    def __init__(self, generator: UserGenerator) -> None:
        self._is_async = isinstance(generator, AsyncGenerator)
        self._steps = _in_one_thread(generator) if isinstance(generator, Generator) else generator

    async def advance(self) -> bool:
        """Whether it stopped at a `yield`, and not at its end."""
        if self._is_async:
            return await call_user(self._next) is not _ENDED
        with as_user_call():
            return await self._next() is not _ENDED

    async def _next(self) -> object:
        return await anext(self._steps, _ENDED)


async def _in_one_thread(generator: Iterator[Any]) -> AsyncIterator[Any]:
    """What it opens before a `yield`, such as an SQLite connection, may be closed only in the same thread."""
    requests: SimpleQueue[Future[Any] | None] = SimpleQueue()

    def serve() -> None:
        while request := requests.get():
            try:
                request.set_result(next(generator, _ENDED))
            except BaseException as error:
                request.set_exception(error)

    start_user_thread(serve)
    try:
        while True:
            step: Future[Any] = Future()
            step.set_running_or_notify_cancel()
            requests.put(step)
            if (item := await asyncio.wrap_future(step)) is _ENDED:
                return
            yield item
    finally:
        requests.put(None)
