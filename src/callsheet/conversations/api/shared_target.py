"""Keeps a target open while someone else, such as pytest, decides what runs next."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Generic, TypeVar

from callsheet.conversations.runner.options import RunOptions
from callsheet.conversations.runner.session import TargetSession, open_session
from callsheet.conversations.targets.given import ReadyTarget
from callsheet.conversations.targets.registry import ChosenTarget
from callsheet.model.case import Case
from callsheet.plugins.live_call import LiveCall, LiveTarget
from callsheet.plugins.target import Conversation, ConversationSetup
from callsheet.support.config import Config

_Value = TypeVar("_Value")


class Held(Generic[_Value]):
    """A context that opens on first use. One task enters and leaves it, as task groups demand."""

    def __init__(self, opening: Callable[[], AbstractAsyncContextManager[_Value]]) -> None:
        self._opening = opening
        self._holding: tuple[asyncio.Future[_Value], asyncio.Task[None]] | None = None
        self._released = asyncio.Event()

    async def get(self) -> _Value:
        """What went wrong in opening is raised again each time."""
        if self._holding is None:
            opened = asyncio.get_running_loop().create_future()
            self._holding = opened, asyncio.create_task(self._hold(opened))
        opened, task = self._holding
        await asyncio.wait((opened, task), return_when=asyncio.FIRST_COMPLETED)
        if task.done():
            task.result()
        return opened.result()

    async def release(self) -> None:
        if self._holding is None:
            return
        opened, task = self._holding
        self._released.set()
        if opened.done():
            await task
        else:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def _hold(self, opened: asyncio.Future[_Value]) -> None:
        async with self._opening() as value:
            opened.set_result(value)
            await self._released.wait()


class SharedTarget(LiveTarget):
    """Opens once, however many sessions use it, and stays open until `release`.

    It stands for a target of either kind, and `capabilities` says whether that one is phoned.
    """

    def __init__(self, chosen: ChosenTarget, options: RunOptions, config: Config) -> None:
        self.name, self._options, self._config = chosen.name, options, config
        self._target = chosen.create(config)
        self._chosen = ReadyTarget(chosen.name, chosen.spec, chosen.settings, self)
        self._held = Held(self._target.open)
        self.capabilities = self._target.capabilities
        if isinstance(self._target, LiveTarget):
            self.settings = self._target.settings

    def session_for(self, cases: Sequence[Case]) -> Held[TargetSession]:
        return Held(lambda: open_session(self._chosen, cases, self._options, self._config))

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        await self._held.get()
        self.capabilities = self._target.capabilities
        self.default_speech_engine = self._target.default_speech_engine
        yield

    def converse(self, setup: ConversationSetup) -> AbstractAsyncContextManager[Conversation]:
        return self._target.converse(setup)

    def dial(self, setup: ConversationSetup) -> AbstractAsyncContextManager[LiveCall]:
        assert isinstance(self._target, LiveTarget)
        return self._target.dial(setup)

    async def release(self) -> None:
        await self._held.release()
