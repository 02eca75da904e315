"""Importing and calling the user's own Python."""

import asyncio
import importlib
import inspect
import sys
import sysconfig
import traceback
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import msgspec

from callsheet.model.errors import Location, UsageError
from callsheet.support.files import anchored
from callsheet.support.leftovers import Offspring, spare_present_children
from callsheet.support.user_loop import call_on_user_thread, clean_up_after_this_run
from callsheet.support.user_tasks import await_on_user_loop, user_context
from callsheet.support.user_threads import offspring, start_thread

MAX_YIELDS = 100_000

_Returned = TypeVar("_Returned")
_is_command = ContextVar("is_command", default=False)


@contextmanager
def running_as_command() -> Iterator[None]:
    """No program of the user's calls us, so their modules need not be imported on this thread."""
    token = _is_command.set(True)
    try:
        yield
    finally:
        _is_command.reset(token)


def import_user_module(name: str, *folders: Path, where: Location | None = None) -> ModuleType:
    """Import `name`, with the working folder and `folders` importable."""
    for folder in map(str, (*folders, anchored(Path()))):
        if folder not in sys.path:
            sys.path.insert(0, folder)
    importlib.invalidate_caches()
    try:
        module = _import(name)
    except (Exception, SystemExit) as error:
        is_missing = isinstance(error, ModuleNotFoundError) and name.startswith(error.name or "")
        hint = "give a module's dotted name, as seen from the working folder"
        message = f'cannot import "{name}": {describe(error)}'
        raise UsageError(message, where=where, hint=hint if is_missing else raised_at(error)) from error
    _refuse_namesake(name.partition(".")[0], [anchored(Path()), *reversed(folders)], where)
    return module


def _import(name: str) -> ModuleType:
    """On the thread of the user's async code, since an SQLite connection, for one, is bound to its thread."""
    is_in_loop = asyncio._get_running_loop() is not None
    if name in sys.modules or not (is_in_loop or _is_command.get()):
        return importlib.import_module(name)
    context = copy_context()
    work = partial(context.run, importlib.import_module, name)
    try:
        module = call_on_user_thread(work, in_loop=is_in_loop)
    except (ValueError, RuntimeError) as error:
        if "main thread" not in str(error):
            raise
        module = work()  # It sets a signal handler.
    for variable, value in context.items():
        variable.set(value)
    spare_present_children()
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


def raised_at(error: BaseException) -> str | None:
    """A hint that names the last line of the user's own code in the traceback, if it has one."""
    folder = anchored(Path())
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        code = frame.f_code
        if _is_users(path := Path(code.co_filename)):
            shown = path.relative_to(folder) if path.is_relative_to(folder) else path
            return f"it was raised at {shown}:{line}, in {code.co_name}"
    return None


def _is_users(path: Path) -> bool:
    """Whether a source file is outside Callsheet, Python's own library and the installed packages."""
    if path.name.startswith("<") or {"site-packages", "dist-packages"} & set(path.parts):
        return False
    return not (
        path.is_relative_to(Path(__file__).parents[1]) or path.is_relative_to(sysconfig.get_path("stdlib"))
    )


async def call_user(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a plain or async function. Whatever it raises is an error of its own, not the end of our run."""
    return await call_and_read(function, lambda returned: returned, *args, **kwargs)


async def call_and_read(
    function: Callable[..., Any], read: Callable[[Any], Any], /, *args: Any, **kwargs: Any
) -> Any:
    """`call_user`, with `read` applied to what it returns before other async code can change that."""

    async def when_awaited(start: Callable[[], Awaitable[Any]]) -> Any:
        return read(await start())

    def in_thread() -> Any:
        returned = function(*args, **kwargs)
        return returned if inspect.isawaitable(returned) else read(returned)

    with as_user_call():
        if inspect.iscoroutinefunction(function):
            return await await_on_user_loop(partial(when_awaited, partial(function, *args, **kwargs)))
        returned = await off_loop(in_thread)
        if inspect.isawaitable(returned):
            return await await_on_user_loop(partial(when_awaited, lambda: returned))
        return returned


@contextmanager
def as_user_call() -> Iterator[None]:
    """Around a wait for the user's code: tames what it raises, and follows the processes that it starts."""
    clean_up_after_this_run()
    token = offspring.set(processes := Offspring())
    try:
        yield
    except SystemExit as error:
        raise RuntimeError(f"it called sys.exit({error.code!r})") from error
    except (Exception, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # Such as pytest.fail, or the cancelling of a task of its own.
        task = asyncio.current_task()
        if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
            processes.abandon()
            raise
        raise RuntimeError(describe(error)) from error
    finally:
        offspring.reset(token)


async def off_loop(work: Callable[[], _Returned]) -> _Returned:
    """Like `asyncio.to_thread`, but work that hangs past its time-out cannot keep the process alive."""
    return await asyncio.wrap_future(start_user_thread(work))


def start_user_thread(work: Callable[[], _Returned]) -> Future[_Returned]:
    """It sees the context variables that the user's async code has set."""
    context = user_context()
    context.run(offspring.set, offspring.get())
    return context.run(start_thread, work)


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
