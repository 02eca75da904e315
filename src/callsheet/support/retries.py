"""Sends an HTTP request again when a busy server asks for that, and never when it may have acted."""

import math
import time
from collections.abc import AsyncGenerator
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any, Self

import aiohttp

from callsheet.support import http

MAX_RETRIES = 5
MAX_RETRY_SECONDS = 120


class RetriedRequest:
    """A `request` that is sent again after a 429 or 503 with `Retry-After`. It takes the same arguments.

    The caller does the waiting, so that it can keep that time off the clock. A target leaves it to the
    runner:

        async with RetriedRequest(session, "POST", url, json=body) as request:
            async for seconds in request.waits():
                yield Backoff(seconds)
            if request.response.status != 200:
                raise await status_error(request.response)

    Attributes:
        response: The last response, of any status. It can be read from the end of `waits` to the end of the
            block. It is the refusal itself after five retries, or if that asks for a wait of over 120 s.
    """

    response: aiohttp.ClientResponse

    def __init__(self, session: aiohttp.ClientSession, method: str, url: str, **options: Any) -> None:
        self._send = partial(http.send, session, method, url, **options)
        self._url = url

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if hasattr(self, "response"):
            await self._release()
        if isinstance(error, aiohttp.ClientError):
            raise http.connection_error(error, self._url) from error

    async def waits(self) -> AsyncGenerator[float]:
        """Send the request, and yield the seconds to wait before each retry."""
        for retries_left in range(MAX_RETRIES, -1, -1):
            self.response = await self._send()
            seconds = _retry_after(self.response)
            if seconds is None or seconds > MAX_RETRY_SECONDS or not retries_left:
                return
            await self._release()
            yield seconds

    async def _release(self) -> None:
        self.response.release()
        await self.response.wait_for_close()


def _retry_after(response: aiohttp.ClientResponse) -> float | None:
    """Only a refusal that says when to come back is known not to have acted."""
    if response.status not in (429, 503) or (header := response.headers.get("Retry-After")) is None:
        return None
    try:
        seconds = float(header)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(header).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return max(seconds, 0) if math.isfinite(seconds) else None
