"""The toolbox of `execute: mcp:COMMAND` and `mcp:URL`: runs each call on an MCP server."""

import asyncio
import logging
import os
import sysconfig
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TextIO, TypeAlias, TypeVar, cast

import msgspec

from callsheet.model.case import Tool
from callsheet.model.errors import OutageError, UsageError
from callsheet.plugins.toolbox import Toolbox, ToolError
from callsheet.support.command_words import split_command
from callsheet.support.config import Config, read_dotenv
from callsheet.support.extras import require_extra
from callsheet.support.http import check_url
from callsheet.support.leftovers import Offspring
from callsheet.support.secret_sources import hide_in_inherited
from callsheet.support.system_limits import harness_error_in
from callsheet.support.text import excerpt
from callsheet.support.user_code import describe
from callsheet.support.user_loop import clean_up_after_this_run

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult

START_SECONDS = 30.0
REVIVE_SECONDS = 5.0  # For a server to show that it is alive, after a call to it ran out of time.
TOKEN_VARIABLE = "MCP_TOKEN"
PROXY_VARIABLE = "MCP_PROXY"
_LOG_TAIL_BYTES = 4096

_Connect: TypeAlias = Callable[[], AbstractAsyncContextManager[Any]]
_Answer = TypeVar("_Answer")


@asynccontextmanager
async def open_toolbox(address: str, folder: Path, config: Config) -> AsyncIterator[Toolbox]:
    require_extra("mcp", "mcp")
    for name in ("mcp", "client"):  # The SDK logs tracebacks for what we put into words.
        logging.getLogger(name).handlers = [logging.NullHandler()]
    address = address.strip()
    with tempfile.TemporaryFile() as log:
        if address.startswith(("http://", "https://")):
            check_url(address)
            proxy = config.variable(PROXY_VARIABLE)
            token = config.secret(TOKEN_VARIABLE)
            connect: _Connect = partial(_over_http, address, token, check_url(proxy) if proxy else None)
        else:
            connect = _over_stdio(address, folder, config, log)
        toolbox = McpToolbox(address, connect, log)
        try:
            await toolbox.start()
            yield toolbox
        finally:
            await toolbox.stop()


def _over_stdio(command: str, folder: Path, config: Config, log: IO[bytes]) -> _Connect:
    from mcp import StdioServerParameters, stdio_client

    try:
        program, *arguments = split_command(command)
    except ValueError as error:
        problem = f"cannot split the command {command}: {error}" if command else "mcp: names no server"
        raise UsageError(problem, hint="write mcp:COMMAND as in a shell, or mcp:URL") from error
    environment = {**read_dotenv(config.folder / ".env"), **os.environ}
    hide_in_inherited(environment)  # A server may quote them in a result, or as it dies.
    # A server installed beside us is found even when our virtual environment is not activated.
    environment["PATH"] = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    server = StdioServerParameters(command=program, args=arguments, env=environment, cwd=folder)
    return partial(stdio_client, server, errlog=cast(TextIO, log))


@asynccontextmanager
async def _over_http(url: str, token: str | None, proxy: str | None) -> AsyncIterator[Any]:
    import httpx2
    from mcp.client.streamable_http import streamable_http_client

    async def refuse(response: httpx2.Response) -> None:
        # The SDK reports these as it does a tool's own error, which would be handed to the assistant.
        status = response.status_code
        is_forgotten = status == 404 and "mcp-session-id" in response.request.headers
        if response.request.method == "POST" and (status in (401, 403, 429) or status >= 500 or is_forgotten):
            hint = f"check {TOKEN_VARIABLE}" if status in (401, 403) else None
            raise OutageError(f"HTTP {status}", hint=hint)

    headers = {"Authorization": f"Bearer {token}"} if token else {}
    transport = httpx2.AsyncHTTPTransport(proxy=proxy)  # It still reads SSL_CERT_FILE.
    http = httpx2.AsyncClient(
        headers=headers,
        timeout=None,
        event_hooks={"response": [refuse]},
        transport=transport,
        trust_env=False,
    )
    async with http, streamable_http_client(url, http_client=http) as streams:
        yield streams


class McpToolbox(Toolbox):
    """The SDK's client cancels the task that holds it when its server fails, so it gets a task of its own."""

    def __init__(self, address: str, connect: _Connect, log: IO[bytes]) -> None:
        import anyio

        self._address = address
        self._log = log
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._scope = anyio.CancelScope()  # Unlike Task.cancel, it lets the SDK finish killing the server.
        self._failure: OutageError | None = None
        self._may_be_hung = False
        self._processes = Offspring()
        self._processes.follow_this_thread()
        clean_up_after_this_run()
        self._holder = asyncio.create_task(self._hold(connect))

    async def start(self) -> None:
        either: list[asyncio.Future[Any]] = [self._client, self._holder]
        await asyncio.wait(either, timeout=START_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        if not self._client.done():
            raise self._fail(f"did not start within {START_SECONDS:g} s")

    async def stop(self) -> None:
        self._scope.cancel()
        await asyncio.shield(self._holder)

    async def call(self, name: str, args: dict[str, Any]) -> Any:
        if self._may_be_hung:
            await self._check_alive()
        try:
            result = await self._ask(lambda client: client.call_tool(name, args))
        except asyncio.CancelledError:
            self._may_be_hung = True
            self._processes.abandon()  # The SDK misses a tool's child, and a second signal cuts it short.
            raise
        if result.is_error:
            raise ToolError(_text_of(result) or f"{name} failed")
        return _output_of(result)

    async def _hold(self, connect: _Connect) -> None:
        import anyio

        try:
            with self._scope:
                async with AsyncExitStack() as stack:
                    client = await _open_client(connect, stack)
                    self.tools = tuple([tool async for tool in _listed_tools(client)])
                    self._client.set_result(client)
                    await anyio.sleep_forever()
        except Exception as error:  # The SDK raises its transports' errors too, in nested groups.
            self._fail("failed" if self._client.done() else "did not start", error)

    async def _ask(self, question: Callable[["Client"], Awaitable[_Answer]]) -> _Answer:
        from mcp.shared.exceptions import ConnectionClosedError, MCPError

        if self._failure:
            raise self._failure
        try:
            return await question(self._client.result())
        except ConnectionClosedError as error:
            await self.stop()
            raise self._fail("stopped") from error
        except MCPError as error:  # Such as an unknown tool.
            raise ToolError(error.message) from error
        except Exception as error:
            message = f"the MCP server {self._address} broke the protocol: {excerpt(describe(error))}"
            raise self._failure or OutageError(message, rule="tool-server") from error

    async def _check_alive(self) -> None:
        """Spare each later case its own full time-out."""
        try:
            async with asyncio.timeout(REVIVE_SECONDS):
                await self._ask(lambda client: client.list_tools())
        except TimeoutError:
            failure = self._fail("hangs, and was stopped")
            await self.stop()
            raise failure from None
        self._may_be_hung = False

    def _fail(self, what: str, cause: BaseException | None = None) -> OutageError:
        """The first failure stands for the rest of the run: a restarted server would have lost its state."""
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        hint = cause.hint if isinstance(cause, OutageError) else None
        if isinstance(cause, FileNotFoundError | PermissionError):
            hint = "the command runs in the suite's folder, without a shell"
        why = self._last_words() or (cause and (getattr(cause, "message", None) or describe(cause)))
        message = f"the MCP server {self._address} {what}" + (f": {excerpt(str(why))}" if why else "")
        ours = harness_error_in(cause) if cause else None
        self._failure = self._failure or ours or OutageError(message, rule="tool-server", hint=hint)
        return self._failure

    def _last_words(self) -> str:
        self._log.seek(max(0, os.fstat(self._log.fileno()).st_size - _LOG_TAIL_BYTES))
        said = self._log.read().decode(errors="replace").rstrip("+- \r\n")  # Python frames a group of errors.
        return said.rpartition("\n")[2].lstrip("| ")


async def _open_client(connect: _Connect, stack: AsyncExitStack) -> "Client":
    """Starts with `initialize`: a new server only refuses that, while `server/discover` kills an old one."""
    from mcp import Client
    from mcp.shared.exceptions import ConnectionClosedError, MCPError

    try:
        return await stack.enter_async_context(Client(connect(), cache=None, mode="legacy"))
    except* ConnectionClosedError:
        raise
    except* MCPError:
        pass
    return await stack.enter_async_context(Client(connect(), cache=None, mode="auto"))


async def _listed_tools(client: "Client") -> AsyncIterator[Tool]:
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            yield Tool.of(tool.name, tool.description or "", tool.input_schema)
        if not (cursor := page.next_cursor):
            return


def _text_of(result: "CallToolResult") -> str:
    """Text as it stands; an image or a sound is only named, since tool results reach assistants as text."""
    blocks: list[Any] = [getattr(block, "resource", block) for block in result.content]
    return "\n".join(
        block.text if hasattr(block, "text") else f"[{getattr(block, 'uri', None) or block.mime_type}]"
        for block in blocks
    )


def _output_of(result: "CallToolResult") -> Any:
    """`structuredContent` where there is one: as text, a list is one block for each item."""
    as_text, structured = _decoded(_text_of(result)), result.structured_content
    if structured is None:
        return as_text
    # The Python SDK wraps all but an object as {"result": …}, and leaves the wrapper out of the text.
    if isinstance(structured, dict) and structured.keys() == {"result"} and structured != as_text:
        structured = structured["result"]
    return _decoded(structured) if isinstance(structured, str) else structured


def _decoded(text: str) -> Any:
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(text, type=dict[str, Any] | list[Any])
    return text
