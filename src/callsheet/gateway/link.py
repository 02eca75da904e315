"""The WebSocket: frames in and out, each one logged, and every way of ending put into words."""

import asyncio
import os
import re
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import aiohttp
import msgspec
from aiohttp import WSCloseCode, WSMsgType
from msgspec.structs import replace

from callsheet.gateway.codec import Codec, CodecError
from callsheet.gateway.codes import Code, GatewayError
from callsheet.gateway.frames import Entry, Frame
from callsheet.gateway.log import Log
from callsheet.gateway.settings import Endpoint
from callsheet.support.files import MEGABYTE
from callsheet.support.http import connection_error, open_session
from callsheet.support.secrets import MASK
from callsheet.support.text import excerpt

MAX_FRAME_BYTES = 4 * MEGABYTE
_CLOSE_SECONDS = 0.5
_SECRET_FIELDS = ("token", "fcm_token")
# JavaScript sends half a surrogate pair where it cuts text within an emoji. That is JSON, but not Unicode.
_WHOLE_OR_HALF = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE)


class LinkError(Exception):
    """The connection is of no more use."""


class ClosedError(LinkError):
    def __init__(self, close_code: int | None, reason: str = "") -> None:
        details = ", ".join(filter(None, (f"code {close_code}" if close_code else "", excerpt(reason))))
        super().__init__(f"the connection closed ({details})" if details else "the connection was lost")
        self.close_code = close_code


class Link:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse, codec: Codec | None, log: Log) -> None:
        self.log = log
        self._socket = socket
        self._codec = codec
        self._decoded: deque[Frame] = deque()

    async def send(self, frame: Frame) -> Entry:
        hidden = {name: MASK for name in _SECRET_FIELDS if name in frame.payload}
        entry = self.log.add("sent", replace(frame, payload=frame.payload | hidden))
        try:
            wire = await self._codec.encode(frame.to_wire()) if self._codec else frame.to_wire()
        except CodecError as error:
            raise LinkError(excerpt(str(error))) from error
        await self._write(msgspec.json.encode(wire), WSMsgType.TEXT)
        return entry

    async def send_binary(self, chunk: bytes) -> None:
        await self._write(chunk, WSMsgType.BINARY)

    async def _write(self, data: bytes, kind: WSMsgType) -> None:
        try:
            await self._socket.send_frame(data, kind)
        except (aiohttp.ClientError, ConnectionError) as error:
            raise ClosedError(None) from error

    async def receive(self, *, binary: bool = False) -> Entry | bytes:
        """The next frame. Bytes come only where `binary` allows them, and are the caller's to log."""
        try:
            while not self._decoded:
                data = await self._read()
                if isinstance(data, str):
                    self._decoded.extend(await self._parse(data))
                elif binary:
                    return data
                else:
                    raise LinkError("a binary frame came where text was due")
        except LinkError as error:
            self.log.add("received", note=str(error))
            raise
        return self.log.add("received", self._decoded.popleft())

    async def _read(self) -> str | bytes:
        try:
            message = await self._socket.receive()
        except (aiohttp.ClientError, ConnectionError) as error:  # From answering a ping.
            raise ClosedError(None) from error
        if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
            data: str | bytes = message.data
            return data
        if message.type is WSMsgType.CLOSE:
            raise ClosedError(message.data, message.extra or "")
        if not isinstance(message.data, aiohttp.WebSocketError):
            raise ClosedError(None)
        if message.data.code == WSCloseCode.MESSAGE_TOO_BIG:
            raise LinkError(f"a frame is over the limit of {MAX_FRAME_BYTES / MEGABYTE:g} MB")
        raise LinkError(f"a frame breaks the WebSocket protocol: {excerpt(str(message.data))}")

    async def _parse(self, text: str) -> list[Frame]:
        try:
            data = msgspec.json.decode(_WHOLE_OR_HALF.sub(lambda match: match[1] or "\ufffd", text))
        except (msgspec.DecodeError, RecursionError) as error:
            raise LinkError(f"a frame is not JSON: {excerpt(text, 120) or '(empty)'}") from error
        try:
            decoded = await self._codec.decode(data) if self._codec else [data]
            return [Frame.from_wire(each) for each in decoded]
        except CodecError as error:
            raise LinkError(excerpt(str(error))) from error
        except ValueError as error:
            raise LinkError(f"a frame {error}: {excerpt(text, 120)}") from error


@asynccontextmanager
async def open_link(endpoint: Endpoint, log: Log) -> AsyncIterator[Link]:
    async with open_session(proxy=endpoint.proxy, middlewares=[_refuse_redirects]) as session:
        try:
            async with asyncio.timeout(endpoint.timeout):
                socket = await session.ws_connect(
                    endpoint.url,
                    max_msg_size=MAX_FRAME_BYTES,
                    autoclose=False,
                    timeout=aiohttp.ClientWSTimeout(ws_close=_CLOSE_SECONDS),
                )
        except (
            aiohttp.ClientHttpProxyError,
            aiohttp.ClientProxyConnectionError,
            aiohttp.ClientSSLError,
        ) as error:
            outage = connection_error(error, endpoint.url)
            raise GatewayError(Code.NO_CONNECTION, outage.message, hint=outage.hint) from error
        except (aiohttp.ClientError, OSError, UnicodeError) as error:
            message = f"cannot connect to {endpoint.url}: {_why_not(error)}"
            hint = "is the gateway running, and is the address right?"
            raise GatewayError(Code.NO_CONNECTION, message, hint=hint) from error
        try:
            yield Link(socket, endpoint.codec, log)
        finally:
            # aiohttp's own limit starts again with each frame, so a chattering gateway would hold us.
            with suppress(TimeoutError):
                async with asyncio.timeout(_CLOSE_SECONDS):
                    await socket.close()


async def _refuse_redirects(
    request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """The token would go to a host that the user did not name."""
    response = await handler(request)
    if 300 <= response.status < 400:
        response.close()
        raise aiohttp.ClientError(f"it redirects to {response.headers.get('Location')}")
    return response


def _why_not(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "the WebSocket did not open in time"
    if isinstance(error, aiohttp.WSServerHandshakeError):
        return f"it answered HTTP {error.status}, not as a WebSocket"
    if isinstance(error, aiohttp.ClientConnectorError) and isinstance(error.os_error, ConnectionError):
        return os.strerror(error.errno).lower() if error.errno else "the connection was reset"
    return excerpt(str(error) or type(error).__name__)
