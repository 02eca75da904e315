"""Opens the connections of an HTTP session. Nothing is sent before one is open, so waiting for it is safe."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler

from callsheet.support.time_limit import current_limit, now_on_the_clock, off_the_clock

CONNECT_SECONDS = 10.0  # A `.local` name alone can take five to resolve.
_SLOW_SECONDS = 1.0
_RECONNECT_WAITS = (0.25, 0.5, 1.0)


class TunnelledRequest(aiohttp.ClientRequest):
    """A request through a proxy. A WebSocket asks for a tunnel, since proxies drop or refuse an upgrade.

    aiohttp tunnels only what it takes for TLS, so `PatientConnector` leaves the handshake out again.
    """

    def is_ssl(self) -> bool:
        return super().is_ssl() or "Upgrade" in self.headers


class PatientConnector(aiohttp.TCPConnector):
    """Waits briefly for a server that was there and has gone. One that was never there fails at once."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._reached: set[tuple[str, int | None]] = set()

    # aiohttp calls this only when its pool is empty, so a request on an open connection pays nothing.
    async def _create_connection(self, req: aiohttp.ClientRequest, *rest: Any) -> ResponseHandler:
        server = (req.host, req.port)
        waits = iter(_RECONNECT_WAITS if server in self._reached else ())
        while True:
            try:
                with _off_the_clock_if_slow():
                    async with asyncio.timeout(CONNECT_SECONDS):
                        connection = await super()._create_connection(req, *rest)
            except aiohttp.ClientConnectorError:
                if (seconds := next(waits, None)) is None:
                    self._reached.discard(server)
                    raise
                with off_the_clock():
                    await asyncio.sleep(seconds)
            else:
                self._reached.add(server)
                if req.proxy and not req.is_ssl():  # Tinyproxy closes it after one response, unannounced.
                    connection.force_close()
                return connection

    async def _start_tls_connection(  # type: ignore[override]
        self, tunnel: asyncio.Transport, req: aiohttp.ClientRequest, **options: Any
    ) -> tuple[asyncio.BaseTransport, ResponseHandler]:
        if req.url.scheme not in ("http", "ws"):
            return await super()._start_tls_connection(tunnel, req, **options)
        connection = self._factory()
        tunnel.set_protocol(connection)
        connection.connection_made(tunnel)
        return tunnel, connection


@contextmanager
def _off_the_clock_if_slow() -> Iterator[None]:
    """A slow lookup or handshake is the network's time, and not the assistant's."""
    limit, started = current_limit(), now_on_the_clock()
    with ExitStack() as stack:

        def stop_the_clock() -> None:
            if limit:
                limit.excuse(limit.now() - started)
                stack.enter_context(limit.stopped())

        stack.callback(asyncio.get_running_loop().call_later(_SLOW_SECONDS, stop_the_clock).cancel)
        yield
