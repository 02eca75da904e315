"""Makes, opens and closes the object that a `python` target's class gives each conversation."""

import inspect
from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator, Mapping
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
    nullcontext,
    suppress,
)
from typing import Any

from callsheet.model.errors import OutageError
from callsheet.support.generators import Steps
from callsheet.support.text import excerpt
from callsheet.support.time_limit import TimeLimit
from callsheet.support.user_code import describe, raised_at

CLOSING_SECONDS = 10


@asynccontextmanager
async def opened(name: str, kind: Any, arguments: Mapping[str, Any]) -> AsyncIterator[Any]:
    """`kind(**arguments)`, inside `with` or `async with` if it is a context manager."""
    made: list[Any] = []

    def hold() -> Generator[None]:
        made.append(instance := kind(**arguments))
        with instance if isinstance(instance, AbstractContextManager) else nullcontext():
            yield

    async def hold_on_the_loop() -> AsyncGenerator[None]:
        made.append(instance := kind(**arguments))
        async with AsyncExitStack() as stack:
            if isinstance(instance, AbstractAsyncContextManager):
                await stack.enter_async_context(instance)
            elif isinstance(instance, AbstractContextManager):
                stack.enter_context(instance)
            yield

    is_async = issubclass(kind, AbstractAsyncContextManager) or inspect.iscoroutinefunction(kind.respond)
    steps = Steps(hold_on_the_loop() if is_async else hold())
    with _blaming(name, "opened"):
        await steps.advance()
    try:
        yield made[0]
    except BaseException:
        with suppress(OutageError):  # The first trouble is the one to report.
            await _close(name, steps)
        raise
    await _close(name, steps)


async def _close(name: str, steps: Steps) -> None:
    try:
        async with TimeLimit(CLOSING_SECONDS):
            with _blaming(name, "closed"):
                await steps.advance()
    except TimeoutError:
        raise OutageError(f"{name} did not close within {CLOSING_SECONDS} s", rule="timeout") from None


@contextmanager
def _blaming(name: str, step: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        message = f"{name} raised {excerpt(describe(error))} as it {step}"
        raise OutageError(message, rule="crashed", hint=raised_at(error)) from error
