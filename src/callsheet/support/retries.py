"""Sends an HTTP request again when a busy server asks for that, and never when it may have acted."""

import random
import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any, Self

import aiohttp

from callsheet.support import http
from callsheet.support.refusals import Refusal

MAX_RETRIES = 5
MAX_RETRY_SECONDS = 120
_FIRST_WAIT_SECONDS = 0.5
_BUSY = (429, 503, 529)


class RetriedRequest:
    """A `request` that is sent again after a 429, 503 or 529 that names a wait. It takes the same arguments.

    Pass `acts=False` for a server that changes nothing, such as a bare model. A 429 or 529 that names no wait
    is then sent again too, after waits that double from half a second, unless the account is out of credit.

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

    def __init__(
        self, session: aiohttp.ClientSession, method: str, url: str, *, acts: bool = True, **options: Any
    ) -> None:
        self._send = partial(http.send, session, method, url, **options)
        self._url, self._acts = url, acts

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if hasattr(self, "response"):
            await self._release()
        if isinstance(error, aiohttp.ClientError):
            raise http.connection_error(error, self._url) from error

    async def waits(self) -> AsyncGenerator[float]:
        """Send the request, and yield the seconds to wait before each retry."""
        for retries in range(MAX_RETRIES + 1):
            self.response = await self._send()
            if self.response.status not in _BUSY or retries == MAX_RETRIES:
                return
            if (seconds := _wait_before_retry(self.response, retries, acts=self._acts)) is None:
                return
            if not self._acts and (refusal := await Refusal.read(self.response)).is_out_of_credit:
                raise refusal.outage()
            await self._release()
            yield seconds

    async def _release(self) -> None:
        self.response.release()
        await self.response.wait_for_close()


def _wait_before_retry(response: aiohttp.ClientResponse, retries: int, *, acts: bool) -> float | None:
    """An agent may pass on its own model's refusal after a tool has run, unless it says when to come back."""
    if response.headers.get("x-should-retry") == "false":
        return None
    if (seconds := _asked_wait(response.headers)) is not None:
        return seconds if seconds <= MAX_RETRY_SECONDS else None
    if acts or response.status == 503:  # A bare 503 is also what stands in front of a dead server.
        return None
    # Cases that were refused together should not come back together.
    return _FIRST_WAIT_SECONDS * 2.0**retries * random.uniform(0.75, 1)


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    for name, read in (
        ("retry-after-ms", lambda text: float(text) / 1000),
        ("Retry-After", float),
        ("Retry-After", lambda text: parsedate_to_datetime(text).timestamp() - time.time()),
    ):
        with suppress(KeyError, ValueError, OverflowError):
            return max(float(read(headers[name])), 0)
    return None
