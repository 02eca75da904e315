"""A client of Home Assistant's WebSocket API: it logs in, sends commands and receives events."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeAlias

import aiohttp
import msgspec
from msgspec import Struct

from callsheet.conversations.targets.home_assistant.settings import TOKEN_HINT
from callsheet.model.errors import OutageError, UnreachableError
from callsheet.support import http
from callsheet.support.files import MEGABYTE
from callsheet.support.text import excerpt

API_PATH = "/api/websocket"
ANSWER_SECONDS = 30.0
MAX_MESSAGE_BYTES = 64 * MEGABYTE  # The states and registries of a large home come as one message each.
_ADDRESS_HINT = "give the address of its web page, such as http://homeassistant.local:8123"

Listener: TypeAlias = Callable[[Any], None]


class CommandError(OutageError):
    """Home Assistant answered a command with an error."""

    def __init__(self, command: str, code: str, message: str) -> None:
        hints = {
            "unauthorized": "use the token of an administrator",
            "unknown_command": "the integration that has it is not loaded, or Home Assistant is too old",
        }
        super().__init__(f"Home Assistant refused {command}: {excerpt(message)}", hint=hints.get(code))
        self.code = code


class _Problem(Struct):
    code: str = ""
    message: str = ""


class _Message(Struct):
    type: str
    id: int | None = None
    success: bool = True
    result: Any = None
    event: Any = None
    error: _Problem = msgspec.field(default_factory=_Problem)


def shaped(value: Any, shape: Any, what: str) -> Any:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise OutageError(f"Home Assistant's {what} has the wrong shape: {excerpt(str(error))}") from error


class Connection:
    def __init__(
        self, session: aiohttp.ClientSession, socket: aiohttp.ClientWebSocketResponse, url: str, token: str
    ) -> None:
        self._session, self._token = session, token
        self._socket = socket
        self._url = url
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[_Message | None]] = {}
        self._listeners: dict[int, Listener] = {}
        self._lost: str | None = None

    async def ask(
        self, command: str, shape: Any = Any, /, *, seconds: float | None = ANSWER_SECONDS, **fields: Any
    ) -> Any:
        """The result of one command, as `shape`. A field that is None is left out."""
        return shaped(await self._exchange(next(self._ids), command, fields, seconds), shape, command)

    async def ask_if_known(self, command: str, shape: Any = Any, /, **fields: Any) -> Any:
        """None from a server that lacks the command."""
        try:
            return await self.ask(command, shape, **fields)
        except CommandError as error:
            if error.code == "unknown_command":
                return None
            raise

    async def fetch(self, path: str, shape: Any) -> Any:
        """From the REST API, or None where it lacks `path`."""
        headers = {"Authorization": f"Bearer {self._token}"}
        async with http.request(self._session, "GET", _root(self._url) + path, headers=headers) as response:
            if response.status == 404:
                return None
            if response.status != 200:
                raise await http.status_error(response)
            return http.decode_json(await http.read_body(response, MAX_MESSAGE_BYTES), shape)

    async def subscribe(self, command: str, listener: Listener, /, **fields: Any) -> int:
        """Events reach `listener` in the order they were sent, and before any later result."""
        number = next(self._ids)
        self._listeners[number] = listener
        try:
            await self._exchange(number, command, fields, ANSWER_SECONDS)
        except BaseException:
            del self._listeners[number]
            raise
        return number

    async def unsubscribe(self, subscription: int) -> None:
        try:
            await self.ask_if_known("unsubscribe_events", subscription=subscription)
        finally:
            del self._listeners[subscription]

    async def read(self) -> None:
        """Hand out messages until the connection ends, then wake all who wait."""
        why = "it was closed"
        try:
            async for frame in self._socket:
                if frame.type is not aiohttp.WSMsgType.TEXT:
                    why = excerpt(str(frame.data))
                    break
                self._deliver(http.decode_json(frame.data.encode(), _Message))
        except OutageError as error:
            why = error.message
        finally:
            self._lost = why
            for answer in self._waiting.values():
                if not answer.done():
                    answer.set_result(None)

    def _deliver(self, message: _Message) -> None:
        if message.type == "event":
            if listener := self._listeners.get(message.id or 0):
                listener(message.event)
        elif (answer := self._waiting.get(message.id or 0)) and not answer.done():
            answer.set_result(message)

    async def _exchange(
        self, number: int, command: str, fields: dict[str, Any], seconds: float | None
    ) -> Any:
        sent = {"id": number, "type": command} | {k: v for k, v in fields.items() if v is not None}
        self._waiting[number] = asyncio.get_running_loop().create_future()
        answer = None
        try:
            with suppress(ConnectionError, aiohttp.ClientError):
                if self._lost is None:
                    async with asyncio.timeout(seconds):
                        await self._socket.send_str(msgspec.json.encode(sent).decode())
                        answer = await self._waiting[number]
        except TimeoutError:
            message = f"Home Assistant did not answer {command} within {seconds:g} s"
            raise OutageError(message, rule="timeout") from None
        finally:
            del self._waiting[number]
        if answer is None:
            message = f"lost the connection to Home Assistant at {self._url}: {self._lost or 'it was closed'}"
            raise UnreachableError(message, rule="cut-stream", hint="once it is back, --resume runs the rest")
        if not answer.success:
            raise CommandError(command, answer.error.code, answer.error.message)
        return answer.result


@asynccontextmanager
async def connect(url: str, token: str, proxy: str | None = None) -> AsyncIterator[Connection]:
    async with http.open_session(proxy=proxy) as session:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                socket = await _open_socket(session, url)
                await _sign_in(socket, url, token)
        except TimeoutError:
            message = f"{url} did not greet us within {ANSWER_SECONDS:g} s"
            raise UnreachableError(message, hint=_ADDRESS_HINT) from None
        connection = Connection(session, socket, url, token)
        reader = asyncio.create_task(connection.read())
        try:
            yield connection
        finally:
            reader.cancel()
            await asyncio.wait([reader])
            await socket.close()


def _root(url: str) -> str:
    return url.removesuffix(API_PATH).removesuffix("/api").replace("ws", "http", url.startswith("ws"))


async def _open_socket(session: aiohttp.ClientSession, url: str) -> aiohttp.ClientWebSocketResponse:
    address = _root(url) + API_PATH
    # A WebSocket handshake follows redirects, and the token must not reach a host that the user did not name.
    async with http.request(session, "GET", address) as response:
        if 300 <= response.status < 400:
            moved = await http.status_error(response)
            raise UnreachableError(moved.message, hint=moved.hint)
    try:
        return await session.ws_connect(
            address, max_msg_size=MAX_MESSAGE_BYTES, timeout=aiohttp.ClientWSTimeout(ws_close=1)
        )
    except aiohttp.ClientHttpProxyError as error:
        raise http.connection_error(error, address) from error
    except aiohttp.ClientError as error:
        why = (
            f"HTTP {error.status}" if isinstance(error, aiohttp.ClientResponseError) else excerpt(str(error))
        )
        raise UnreachableError(
            f"no Home Assistant answers at {address}: {why}", hint=_ADDRESS_HINT
        ) from error


async def _sign_in(socket: aiohttp.ClientWebSocketResponse, url: str, token: str) -> None:
    async def next_type() -> str | None:
        with suppress(TypeError, msgspec.DecodeError):
            return msgspec.json.decode(await socket.receive_str(), type=_Message).type
        return None

    answer = None
    if await next_type() == "auth_required":
        await socket.send_json({"type": "auth", "access_token": token})
        answer = await next_type()
    if answer == "auth_invalid":
        raise UnreachableError(f"Home Assistant at {url} refused the token", rule="refused", hint=TOKEN_HINT)
    if answer != "auth_ok":
        raise UnreachableError(f"{url} does not speak Home Assistant's protocol", hint=_ADDRESS_HINT)
