"""The `http` target: any JSON API, whose requests and replies are described in callsheet.toml."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, Literal
from urllib.parse import quote, urlsplit

import aiohttp
from msgspec import Struct

from callsheet import plugins
from callsheet.conversations.targets.http_paths import MISSING, follow, require
from callsheet.conversations.targets.http_template import (
    NAMES,
    fill,
    fill_text,
    is_known,
    placeholders,
    with_context,
)
from callsheet.model.errors import OutageError, UsageError
from callsheet.model.events import Call, Event, Stop, Text, ToolResult, raw_arguments
from callsheet.plugins.target import (
    Backoff,
    Capabilities,
    Conversation,
    ConversationSetup,
    Message,
    Target,
    Utterance,
)
from callsheet.support import http
from callsheet.support.config import Config
from callsheet.support.retries import RetriedRequest
from callsheet.support.secret_sources import hide_named
from callsheet.support.text import did_you_mean, shown


class CallPaths(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Where a reply lists the calls that ran. All but `path` are read within one item of that list.

    Attributes:
        path: The path to the list of calls, or to a single call.
        name: The path to the tool's name.
        args: The path to the arguments, which may be an object or JSON text.
        result: The path to what the tool returned.
        error: The path to the tool's error.
        where: Picks the calls out of a list that holds other steps too, as in `{ type = "tool" }`.
        optional: Set it if the API leaves out the list, or a call's arguments, when there are none.
    """

    path: str
    name: str = "name"
    args: str = "arguments"
    result: str | None = None
    error: str | None = None
    where: dict[str, Any] = {}
    optional: bool = False


class Settings(plugins.Settings, frozen=True, kw_only=True):
    """The keys of a target of kind `http`.

    Attributes:
        url: The address of each request, which may hold placeholders.
        method: The HTTP method of each request.
        headers: Headers to send with each request. They may hold placeholders.
        body: The request's JSON, with placeholders such as `{utterance}`.
        reply: The path to the reply's text in the response.
        session: The path to the server's own session id. The first response must hold it.
        calls: Where the response lists the tool calls that ran. Without `calls`, Callsheet sees no call.
        acts: Set it if the API changes real things. Cases then run one at a time, and a spoken case that
            fails is not sent again as text.
        error: The path to a failure that the API reports under HTTP 200.
        proxy: The address of an HTTP proxy.
    """

    method: Literal["POST", "PUT", "GET"] = "POST"
    headers: dict[str, str] = {}
    body: dict[str, Any] | list[Any] | None = None
    reply: str | None = None
    session: str | None = None
    calls: CallPaths | Literal["hidden"] = "hidden"
    acts: bool = False
    error: str | None = None
    proxy: str | None = None


def create(settings: Settings, config: Config) -> Target:
    http.check_url(settings.url)
    http.check_proxy(settings.proxy)
    used = set(placeholders([settings.url, settings.headers, settings.body]))
    if problem := next(_problems(settings, used), None):
        key, message, hint = problem
        name = _name_in(config, settings)
        if name is None:
            raise UsageError(message, hint=f"describe the API under [targets.NAME] in callsheet.toml: {hint}")
        raise config.error(message, "targets", name, key, hint=hint)
    return HttpTarget(settings, used)


def _problems(settings: Settings, used: set[str]) -> Iterator[tuple[str, str, str]]:
    """The key at fault, a message and a hint."""
    for key in ("url", "headers", "body"):
        for name in placeholders(getattr(settings, key)):
            if not is_known(name):
                yield key, f"unknown placeholder {{{name}}}", did_you_mean(name, NAMES)
    if any(placeholders(urlsplit(settings.url).netloc)):
        yield "url", "a placeholder cannot choose the host", "use it in the path or the query"
    if not used & {"utterance", "messages"}:
        yield "body", "the request never sends what the user says", 'write body = { text = "{utterance}" }'
    if not settings.reply:
        yield (
            "reply",
            "an http target needs `reply`",
            'give the path to its text, as in reply = "data.answer"',
        )
    if "session" in used and not settings.session:
        yield "session", "{session} is used, but nothing reads it", 'give its path, as in session = "data.id"'


def _name_in(config: Config, settings: Settings) -> str | None:
    """The table that `settings` came from, so that an error can point at its line."""
    for name, table in config.table("targets").items():
        is_http = isinstance(table, dict) and table.get("kind") == settings.kind
        try:
            if is_http and config.section(Settings, "targets", name, expand=True).url == settings.url:
                return name
        except UsageError:
            continue  # Another target's fault, which is reported when that one is used.
    return None


class HttpTarget(Target):
    def __init__(self, settings: Settings, used: set[str]) -> None:
        self._settings = settings
        takes_system = bool(used & {"system", "messages"})
        self.capabilities = Capabilities(
            calls="hidden" if settings.calls == "hidden" else "observed",
            takes_system=takes_system,
            takes_history="messages" in used,
            owns_clock=not takes_system,
            acts=settings.acts,
            shares_state=settings.acts,
        )

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        fixed = {
            name: value for name, value in self._settings.headers.items() if not any(placeholders(value))
        }
        async with http.open_session(fixed, proxy=self._settings.proxy) as self._session:
            yield

    @asynccontextmanager
    async def converse(self, setup: ConversationSetup) -> AsyncIterator[Conversation]:
        if setup.context:
            settings = self._settings
            hide_named(with_context([settings.url, settings.headers, settings.body], setup.context))
        yield HttpConversation(self._settings, self._session, setup)


class HttpConversation(Conversation):
    def __init__(self, settings: Settings, session: aiohttp.ClientSession, setup: ConversationSetup) -> None:
        self._settings = settings
        self._session = session
        self._setup = setup
        system = [{"role": "system", "content": setup.system}] if setup.system else []
        self._messages: list[dict[str, Any]] = [*system, *setup.history]
        self._server_id: Any = None
        self._cookies: dict[str, Any] = {}
        self._calls_seen = 0

    async def send(self, message: Message) -> AsyncGenerator[Event | Backoff]:
        assert isinstance(message, Utterance), "its calls are never ours to answer"
        self._messages.append({"role": "user", "content": message.text})
        async with self._request(message.text) as request:
            async for seconds in request.waits():
                yield Backoff(seconds)
            document = await self._read(request.response)
        reply = _reply_text(document, self._settings.reply or "")
        self._read_session(document)
        self._messages.append({"role": "assistant", "content": reply})
        if isinstance(self._settings.calls, CallPaths):
            for event in list(self._observed(document, self._settings.calls)):
                yield event
        if reply:
            yield Text(reply)
        yield Stop()

    def _request(self, utterance: str) -> RetriedRequest:
        settings, setup = self._settings, self._setup
        values = {
            "utterance": utterance,
            "conversation_id": setup.conversation_id if self._server_id is None else self._server_id,
            "session": self._server_id,
            "messages": self._messages,
            "context": setup.context,
            "system": setup.system,
            "language": setup.language,
        }
        headers = {name: fill_text(value, values, _header_text) for name, value in settings.headers.items()}
        return RetriedRequest(
            self._session,
            settings.method,
            _filled_url(settings.url.strip(), values),
            json=fill(settings.body, values),
            headers={name: value for name, value in headers.items() if value},
            cookies=self._cookies,
        )

    async def _read(self, response: aiohttp.ClientResponse) -> Any:
        if not 200 <= response.status < 300:
            raise await http.status_error(response, credentials="the target's `headers`")
        self._cookies.update(response.cookies)
        document = http.decode_json(await http.read_body(response))
        if path := self._settings.error:
            _raise_for_error(document, path)
        return document

    def _read_session(self, document: Any) -> None:
        """The first reply must hold the server's id. Later ones may leave it out, or change it."""
        if not (path := self._settings.session):
            return
        is_first = self._server_id is None
        found = require(document, path, setting="session") if is_first else follow(document, path)
        if isinstance(found, str | int) and found != "":
            self._server_id = found
        elif is_first:
            raise OutageError(f'"{path}" is no session id: {shown(found)}', hint="check `session`")

    def _observed(self, document: Any, paths: CallPaths) -> Iterator[Call | ToolResult]:
        def read(source: Any, path: str, key: str, within: str) -> Any:
            if paths.optional and follow(source, path) is MISSING:
                return None
            return require(source, path, setting=f"calls.{key}", within=within)

        steps = read(document, paths.path, "path", "the reply")
        if not isinstance(steps, list | dict | None):
            raise OutageError(
                f'"{paths.path}" is no list of calls: {shown(steps)}', hint="check `calls.path`"
            )
        for step in [steps] if isinstance(steps, dict) else steps or ():
            kinds = {
                path: require(step, path, setting="calls.where", within="a step") for path in paths.where
            }
            if kinds != paths.where:
                continue
            name = require(step, paths.name, setting="calls.name", within="a call")
            if not isinstance(name, str) or not name:
                raise OutageError(f"a call has no tool's name: {shown(step)}", hint="check `calls.name`")
            self._calls_seen += 1
            call_id = f"call_{self._calls_seen}"
            yield Call(call_id, name, raw_arguments(read(step, paths.args, "args", "a call")), observed=True)
            output, error = (_optional(step, path) for path in (paths.result, paths.error))
            if error:
                yield ToolResult(call_id, name, output, error if isinstance(error, str) else shown(error))
            elif paths.result:
                yield ToolResult(call_id, name, output)


def _optional(step: Any, path: str | None) -> Any:
    found = follow(step, path) if path else None
    return None if found is MISSING else found


def _raise_for_error(document: Any, path: str) -> None:
    """APIs say "no error" with null, false, 0 or nothing. `{}` is what JavaScript makes of an exception."""
    found = _optional(document, path)
    errors = [each for each in (found if isinstance(found, list) else [found]) if each or each == {}]
    if errors:
        raise OutageError(f'the reply reported an error at "{path}": {shown(errors[0])}', rule="crashed")


def _reply_text(document: Any, path: str) -> str:
    found = require(document, path, setting="reply")
    parts = [part for part in (found if isinstance(found, list) else [found]) if part is not None]
    if not all(type(part) in (str, int, float) for part in parts):
        raise OutageError(f'"{path}" is not text: {shown(found)}', hint="point `reply` at the text within it")
    return "\n".join(map(str, parts))


def _filled_url(template: str, values: dict[str, Any]) -> str:
    url = fill_text(template, values, partial(quote, safe=""))
    # No escape protects a step of dots: every client and server reads it as a move along the path.
    if url != template and {".", ".."} & set(urlsplit(url).path.split("/")):
        raise OutageError("a value of only dots cannot go in the address's path", hint="send it in `body`")
    return url


def _header_text(value: str) -> str:
    if not value.isprintable():
        raise OutageError(f"a header cannot hold {shown(value)}", hint="send it in `body`")
    return value
