"""Importing and calling the user's own Python."""

import asyncio
import contextvars
import importlib
import inspect
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import msgspec

from callsheet.model.errors import Location, UsageError

MAX_YIELDS = 100_000

_Returned = TypeVar("_Returned")


def import_user_module(name: str, *folders: Path, where: Location | None = None) -> ModuleType:
    """Import `name`, with the working folder and `folders` importable."""
    for folder in map(str, (*folders, Path.cwd())):
        if folder not in sys.path:
            sys.path.insert(0, folder)
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(name)
    except (Exception, SystemExit) as error:
        is_missing = isinstance(error, ModuleNotFoundError) and name.startswith(error.name or "")
        hint = "give a module's dotted name, as seen from the working folder" if is_missing else None
        raise UsageError(f'cannot import "{name}": {describe(error)}', where=where, hint=hint) from error
    _refuse_namesake(name.partition(".")[0], [Path.cwd(), *reversed(folders)], where)
    return module


def _refuse_namesake(name: str, folders: list[Path], where: Location | None) -> None:
    """Python keeps one module for each name, so a second suite's `hooks.py` would silently be the first's."""
    specs = (PathFinder.find_spec(name, [str(folder)]) for folder in folders)
    meant = [Path(spec.origin).resolve() for spec in specs if spec and spec.origin]
    loaded = getattr(sys.modules.get(name), "__file__", None)
    if meant and not (loaded and Path(loaded).resolve() in meant):
        message = f"cannot import {meant[0]}: another module of that name is in use ({loaded or 'built in'})"
        raise UsageError(message, where=where, hint="rename it")


def describe(error: BaseException) -> str:
    said = str(error).encode(errors="backslashreplace").decode()  # A file's name may not be Unicode.
    return f"{type(error).__name__}: {said}" if said else type(error).__name__


async def call_user(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a plain or async function. Whatever it raises is an error of its own, not the end of our run."""
    try:
        if inspect.iscoroutinefunction(function):
            return await function(*args, **kwargs)
        returned = await off_loop(lambda: function(*args, **kwargs))
        return await returned if inspect.isawaitable(returned) else returned
    except SystemExit as error:
        raise RuntimeError(f"it called sys.exit({error.code!r})") from error
    except (Exception, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # Such as pytest.fail, or the cancelling of a task of its own.
        task = asyncio.current_task()
        if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
            raise
        raise RuntimeError(describe(error)) from error


async def off_loop(work: Callable[[], _Returned]) -> _Returned:
    """Like `asyncio.to_thread`, but work that hangs past its time-out cannot keep the process alive."""
    future: Future[_Returned] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except StopIteration as error:  # An asyncio future cannot carry this one, and would never finish.
            future.set_exception(RuntimeError(describe(error)))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return await asyncio.wrap_future(future)


def as_plain_data(value: object) -> Any:
    """A copy of `value` that JSON can hold, so that it reads back from a results file just the same."""
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=_unusual))


def _unusual(value: Any) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if inspect.isgenerator(value) or isinstance(value, map | filter | zip):
        return drain(value)
    for method in ("model_dump", "tolist"):  # Pydantic and NumPy.
        if hasattr(value, method):
            return getattr(value, method)()
    return str(value)


def drain(iterator: Iterator[Any]) -> Any:
    """What it returns, or else a list of what it yields."""
    items: list[Any] = []
    try:
        while True:
            add_yielded(items, next(iterator))
    except StopIteration as end:
        return items if end.value is None else end.value


def add_yielded(items: list[Any], item: object) -> None:
    if len(items) == MAX_YIELDS:
        raise ValueError(f"it yields more than the limit of {MAX_YIELDS:,} values")
    items.append(item)
