"""A client of the Nexus Gateway. A token reply is all secret, so none is ever quoted."""

import asyncio
from datetime import UTC, datetime
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec
from msgspec import Struct

from callsheet.atoms.credentials import BadConnectionError, Connection, register_secrets
from callsheet.atoms.placement import Placement
from callsheet.model.errors import OutageError
from callsheet.support import http
from callsheet.support.config import Config
from callsheet.support.text import excerpt

GATEWAY_SECONDS = 10.0

_REFUSALS = {
    400: ("the gateway finds the connection id malformed", "copy the connection_id that the gateway gave"),
    403: ("the connection is not active", "finish its consent step, or request a new connection"),
    404: ("the gateway knows no such connection", "check the id, and that this is the gateway that gave it"),
    409: ("the connection needs its user to sign in again", "request a new connection"),
}


class _Strategy(Struct):
    type: str
    config: dict[str, Any] | None = None


class _Token(Struct):
    strategy: _Strategy
    credentials: dict[str, Any]


class _Listed(Struct):
    id: str = ""


class Provider(NamedTuple):
    name: str
    auth_type: str
    id: str


def provider_name(bundle: str) -> str:
    """The gateway allows only lower-case letters, digits and hyphens."""
    return bundle.lower().replace("_", "-")


class NexusGateway:
    def __init__(self, url: str, config: Config) -> None:
        self.url = http.check_url(url)
        key = config.secret("NEXUS_GATEWAY_API_KEY")
        self._headers = {"X-API-Key": key} if key else {}

    def connection(self, connection_id: str) -> Connection:
        status, body = self._ask("GET", f"/v1/token/{connection_id}")
        if status in _REFUSALS:
            raise BadConnectionError(*_REFUSALS[status])
        if status != 200:
            raise self._outage(status, "its token route")
        try:
            token = msgspec.json.decode(body, type=_Token)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            hint = f"is {self.url} a Nexus Gateway?"
            raise OutageError(
                "the reply is not a token payload with strategy and credentials", hint=hint
            ) from None
        register_secrets(token.credentials)
        if _has_expired(token.credentials):  # The gateway still answers 200.
            raise BadConnectionError(
                "the connection's token has expired", f"POST {self.url}/v1/refresh/{connection_id}"
            )
        return _connection_of(token)

    def providers(self) -> list[Provider]:
        by_type = http.decode_json(self._expect("GET", "/v1/providers"), dict[str, dict[str, _Listed]])
        return sorted(
            Provider(name, kind, each.id) for kind, named in by_type.items() for name, each in named.items()
        )

    def add_provider(self, profile: dict[str, Any]) -> None:
        self._expect("POST", "/v1/providers", {"profile": profile})

    def remove_provider(self, provider: Provider) -> None:
        self._expect("DELETE", f"/v1/providers/{quote(provider.id, safe='')}")

    def _expect(self, method: str, path: str, json: object = None) -> bytes:
        status, body = self._ask(method, path, json)
        if not 200 <= status < 300:
            raise self._outage(
                status, f"{method} {path}: {excerpt(body.decode(errors='replace')) or '(empty)'}"
            )
        return body

    def _outage(self, status: int, what: str) -> OutageError:
        hint = "set NEXUS_GATEWAY_API_KEY" if status == 401 else f"see the log of the gateway at {self.url}"
        return OutageError(f"the gateway answered HTTP {status} to {what}", rule="http-status", hint=hint)

    def _ask(self, method: str, path: str, json: object = None) -> tuple[int, bytes]:
        async def exchange() -> tuple[int, bytes]:
            async with (
                asyncio.timeout(GATEWAY_SECONDS),
                http.open_session(self._headers) as session,
                http.request(session, method, self.url + path, json=json) as response,
            ):
                return response.status, await http.read_body(response)

        try:
            return asyncio.run(exchange())
        except TimeoutError as error:
            raise OutageError(
                f"no answer from {self.url} within {GATEWAY_SECONDS:g} s", rule="timeout"
            ) from error


def _has_expired(credentials: dict[str, Any]) -> bool:
    if credentials.get("expired"):
        return True
    if not credentials.get("expires_at"):
        return False
    try:
        moment = datetime.fromisoformat(credentials["expires_at"])
    except (TypeError, ValueError):
        raise OutageError(
            "the token's expires_at is not an RFC 3339 time, so its expiry is unknown"
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC) <= datetime.now(UTC)


def _connection_of(token: _Token) -> Connection:
    """A provider may define its own strategy, and then what it holds tells its kind."""
    held, kind = token.credentials, token.strategy.type
    placement = Placement.of_strategy(token.strategy.config or {})
    if kind in ("oauth2", "basic_auth"):
        return Connection(kind, held, placement, kind)
    key = held.get(str((token.strategy.config or {}).get("credential_field"))) or held.get("api_key")
    if not key and "username" in held and "password" in held:
        return Connection("basic_auth", held, placement, kind)
    return Connection("api_key", {**held, "api_key": key}, placement, kind)
