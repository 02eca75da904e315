"""Sends HTTP requests to servers under test, with size limits and a clear error for each way of failing."""

import os
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import msgspec

from callsheet.model.errors import OutageError, UnreachableError, UsageError
from callsheet.support.connector import CONNECT_SECONDS as CONNECT_SECONDS
from callsheet.support.connector import PatientConnector, TunnelledRequest
from callsheet.support.files import MEGABYTE
from callsheet.support.secret_sources import hide_credentials_in, hide_in_headers
from callsheet.support.secrets import MASK
from callsheet.support.text import excerpt

# Below what servers allow: a request on a connection that is just closing is lost, and we never repeat it.
IDLE_SECONDS = 1.0
MAX_REPLY_BYTES = 10 * MEGABYTE
_PROXY_HINT = "check the target's `proxy`, and the user and password in it"


def check_url(url: str, *schemes: str) -> str:
    """`url` without a final slash, if it is one of `schemes` (http or https by default). Else a UsageError.

    A password or a key in it is hidden in every output from now on.
    """
    hide_credentials_in(url if "://" in url else f"http://{url}")
    schemes = schemes or ("http", "https")
    try:
        parts = urlsplit(url.strip())
        is_valid = parts.scheme in schemes and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise UsageError(f'"{url}" is not a valid address', hint=f"write it as {schemes[0]}://HOST:PORT/PATH")
    if MASK in url:  # As in a rerun command that was pasted from a report.
        raise UsageError(f'"{url}" has {MASK} in place of a secret', hint="put the credential back")
    return url.strip().rstrip("/")


def open_session(
    headers: Mapping[str, str] | None = None,
    *,
    reuse: bool = True,
    proxy: str | None = None,
    middlewares: Sequence[aiohttp.ClientMiddlewareType] = (),
) -> aiohttp.ClientSession:
    """A session with no overall time limit (the caller has one) and no cookies shared between cases.

    `headers` go with every request, and those that look like credentials are hidden in every output.
    Without `reuse`, each request has a new connection. With `proxy`, every request goes through that address;
    `HTTP_PROXY` is never read. `middlewares` are aiohttp's. Use the session in `async with`.
    """
    hide_in_headers(headers or {})
    for name, value in (headers or {}).items():
        if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", name + value):
            message = f"the header {name} holds a line break or another control character"
            raise UsageError(message, hint="check the value that fills it")
    session = aiohttp.ClientSession(
        headers=headers,
        proxy=check_proxy(proxy),
        middlewares=(*middlewares, _keep_headers_from_proxy) if proxy else middlewares,
        request_class=TunnelledRequest if proxy else aiohttp.ClientRequest,
        connector=PatientConnector(
            limit=0, force_close=not reuse, keepalive_timeout=IDLE_SECONDS if reuse else None
        ),
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(total=None),
    )
    # aiohttp would send a GET or a PUT again when its connection breaks, and has no public switch for that.
    session._retry_connection = False
    return session


def check_proxy(proxy: str | None) -> str | None:
    """The address of an HTTP proxy, or None for an empty one. Anything else is a UsageError."""
    try:
        return check_url(proxy) if proxy else None
    except UsageError as error:
        raise UsageError(f"the proxy {error.message}", hint="write it as http://HOST:PORT") from None


async def _keep_headers_from_proxy(
    request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp would show the session's headers, with their keys, to the proxy when it asks for a tunnel."""
    request.proxy_headers = None
    return await handler(request)


@asynccontextmanager
async def request(
    session: aiohttp.ClientSession, method: str, url: str, *, json: object = None, **options: Any
) -> AsyncIterator[aiohttp.ClientResponse]:
    """Send one request, and give its response, of any status. `options` are those of aiohttp.

    No connection is an UnreachableError, and one that breaks inside the block is an OutageError.
    The request is never repeated, and a redirect is not followed: the user did not name its host.
    """
    try:
        async with await send(session, method, url, json=json, **options) as response:
            yield response
    except aiohttp.ClientError as error:
        raise connection_error(error, url) from error


async def send(
    session: aiohttp.ClientSession, method: str, url: str, *, json: object = None, **options: Any
) -> aiohttp.ClientResponse:
    """The start of `request`, for a caller that releases the response itself."""
    if json is not None:
        options["data"] = aiohttp.BytesPayload(msgspec.json.encode(json), content_type="application/json")
    try:
        return await session.request(method, url, allow_redirects=False, **options)
    except aiohttp.ClientError as error:  # Some are ValueErrors too.
        raise connection_error(error, url) from error
    except ValueError as error:
        message = f"cannot send a request to {url}: {excerpt(str(error))}"
        raise UnreachableError(message, hint="check the address and the headers") from error


def connection_error(error: aiohttp.ClientError, url: str) -> OutageError:
    """The outage that a missing or broken connection means."""
    if isinstance(error, aiohttp.ClientHttpProxyError):
        message = f"the proxy answered HTTP {error.status} when asked for {url}"
        rule = "refused" if error.status in (403, 407) else "unreachable"
        return UnreachableError(message, rule=rule, hint=_PROXY_HINT)
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        message = f"cannot reach the proxy at {error.host}:{error.port}: {_why_unreachable(error)}"
        return UnreachableError(message, hint="is it running, and is the target's `proxy` right?")
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        why = getattr(error.certificate_error, "verify_message", error.certificate_error)
        hint = "for a private authority, set SSL_CERT_FILE to a file that holds its certificate"
        return UnreachableError(f"the certificate of {url} is not trusted: {why}", hint=hint)
    if isinstance(error, aiohttp.ClientSSLError):
        message = f"no secure connection to {url}: {_why_unreachable(error)}"
        return UnreachableError(message, hint="if the server has no TLS, write http:// or ws://")
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
        message = f"cannot reach {url}: {_why_unreachable(error)}"
        return UnreachableError(message, hint="is the server running, and is the address right?")
    message = f"the connection to {url} broke: {excerpt(str(error) or type(error).__name__)}"
    return OutageError(message, rule="cut-stream")


def _why_unreachable(error: aiohttp.ClientError) -> str:
    if not isinstance(error, aiohttp.ClientConnectorError):
        return f"no connection within {CONNECT_SECONDS:g} s"
    if isinstance(error.os_error, ConnectionError) and error.os_error.errno:
        return os.strerror(error.os_error.errno).lower()
    return excerpt(str(error.os_error))


async def body_chunks(
    response: aiohttp.ClientResponse, limit: int = MAX_REPLY_BYTES
) -> AsyncGenerator[bytes]:
    """Yield the body in pieces as it arrives. One of over `limit` bytes is an OutageError."""
    size = 0
    while chunk := await response.content.readany():
        size += len(chunk)
        if size > limit:
            raise OutageError(f"the reply is over the limit of {limit / MEGABYTE:g} MB", rule="too-large")
        yield chunk


async def read_body(response: aiohttp.ClientResponse, limit: int = MAX_REPLY_BYTES) -> bytes:
    """The whole body. One of over `limit` bytes is an OutageError."""
    content = response.content
    if content.is_eof() and content.total_bytes <= limit:  # A small reply is all here already.
        return await content.read()
    return b"".join([chunk async for chunk in body_chunks(response, limit)])


async def status_error(response: aiohttp.ClientResponse, *, credentials: str | None = None) -> OutageError:
    """The outage that an unwanted status means. `credentials` names what to check after a 401."""
    return error_for_status(response, await read_body(response), credentials=credentials)


def error_for_status(
    response: aiohttp.ClientResponse, body: bytes, *, credentials: str | None = None
) -> OutageError:
    """`status_error`, for a caller that has read the body."""
    said = excerpt(body.decode(errors="replace"))
    message = f"HTTP {response.status} from {response.url.path}" + (f": {said}" if said else "")
    if response.status == 401:
        return UnreachableError(message, rule="refused", hint=credentials and f"check {credentials}")
    if response.status == 407:
        return UnreachableError(message, rule="refused", hint=_PROXY_HINT)
    moved_to = response.headers.get("Location")
    hint = f"it redirects to {excerpt(moved_to)}; give that address" if moved_to else None
    return OutageError(message, rule="http-status", hint=hint)


def decode_json(body: bytes, shape: Any = Any) -> Any:
    """`body` as `shape`, which is any type that msgspec decodes, or an OutageError that quotes it."""
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        has_wrong_shape = isinstance(error, msgspec.ValidationError)
        problem = f"has the wrong shape ({error})" if has_wrong_shape else "is not JSON"
        quoted = excerpt(body.decode(errors="replace")) or "(empty)"
        raise OutageError(f"the reply {problem}: {quoted}") from error
