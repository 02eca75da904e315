"""Keeps our own speech models from running while any call is being timed."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class QuietMachine:
    """Many calls may be timed at once, and many models may run at once, but never both kinds."""

    def __init__(self) -> None:
        self._changed = asyncio.Event()
        self._timed = self._working = 0

    @asynccontextmanager
    async def timing(self) -> AsyncIterator[None]:
        """Waits for speech work that is queued too, or a steady flow of calls would keep it out for ever."""
        while self._working:
            await self._changed.wait()
        self._timed += 1
        try:
            yield
        finally:
            self._timed -= 1
            self._wake()

    @asynccontextmanager
    async def speech_work(self) -> AsyncIterator[None]:
        self._working += 1
        try:
            while self._timed:
                await self._changed.wait()
            yield
        finally:
            self._working -= 1
            self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
