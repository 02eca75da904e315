"""The WebSocket of a live call, with its failures as our errors. The call targets share it."""

from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

import aiohttp
import msgspec

from callsheet.model.errors import OutageError, UnreachableError, UsageError
from callsheet.support import http
from callsheet.support.files import MEGABYTE
from callsheet.support.text import excerpt

MAX_MESSAGE_BYTES = 10 * MEGABYTE
_CLOSE_SECONDS = 2
_NO_CONNECTION = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError)
_ON_PURPOSE = (0, aiohttp.WSCloseCode.OK, 1005)  # 0 and 1005 are a close that gives no code.


def check_socket_url(url: str, example: str) -> str:
    if not url.lower().startswith(("ws://", "wss://")):
        raise UsageError(f'"{excerpt(url)}" is not a WebSocket address', hint=f"write it as {example}")
    http.check_url(url, "ws", "wss")
    return url


class CallSocket:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._socket = socket

    async def send_bytes(self, message: bytes) -> None:
        with suppress(ConnectionError):  # `messages` says why it closed.
            await self._socket.send_bytes(message)

    async def send_json(self, message: object) -> None:
        with suppress(ConnectionError):
            await self._socket.send_frame(msgspec.json.encode(message), aiohttp.WSMsgType.TEXT)

    async def messages(self) -> AsyncGenerator[bytes | str]:
        """Ends when the assistant closes the socket on purpose. Any other end raises OutageError."""
        while True:
            message = await self._socket.receive()
            if message.type in (aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.BINARY):
                yield message.data
            elif message.type is aiohttp.WSMsgType.CLOSE:
                if message.data in _ON_PURPOSE:
                    return
                why = f": {excerpt(message.extra)}" if message.extra else ""
                raise OutageError(f"the call was closed with code {message.data}{why}", rule="cut-stream")
            elif getattr(message.data, "code", None) == aiohttp.WSCloseCode.MESSAGE_TOO_BIG:
                limit = MAX_MESSAGE_BYTES // MEGABYTE
                raise OutageError(f"a message is over the limit of {limit} MB", rule="too-large")
            else:
                raise OutageError("the connection dropped in the middle of the call", rule="cut-stream")


@asynccontextmanager
async def connect(
    url: str, headers: Mapping[str, str], *, credentials: str = "", proxy: str | None = None
) -> AsyncIterator[CallSocket]:
    """`credentials` says where they come from, for the hint when they are refused."""
    async with http.open_session(dict(headers), proxy=proxy, middlewares=[_refuse_redirects]) as session:
        try:
            timeout = aiohttp.ClientWSTimeout(ws_close=_CLOSE_SECONDS)
            socket = await session.ws_connect(url, max_msg_size=MAX_MESSAGE_BYTES, timeout=timeout)
        except aiohttp.WSServerHandshakeError as error:
            raise _refusal(url, error.status, credentials or "the target's headers") from error
        except _NO_CONNECTION as error:
            raise http.connection_error(error, excerpt(url)) from error
        except aiohttp.ClientError as error:
            raise OutageError(f"{excerpt(url)} did not take the call: {excerpt(str(error))}") from error
        async with socket:
            yield CallSocket(socket)


async def _refuse_redirects(
    request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp follows them in a handshake, which would take the headers to a host that nobody named."""
    response = await handler(request)
    if 300 <= response.status < 400:
        response.close()
        raise http.error_for_status(response, b"")
    return response


def _refusal(url: str, status: int, credentials: str) -> OutageError:
    message = f"{excerpt(url)} answered HTTP {status}, and opened no WebSocket"
    if status in (401, 403):
        return UnreachableError(message, rule="refused", hint=f"check the address's path, and {credentials}")
    return OutageError(message, rule="http-status", hint="check the address's path")
