"""A stand-in for the Nexus Gateway v0.1.5: its routes, payloads and statuses, with no provider behind it."""

import secrets
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from aiohttp import web

_STRATEGIES: dict[str, dict[str, Any]] = {
    "oauth2": {"type": "oauth2"},
    "basic_auth": {"type": "basic_auth"},
    "api_key": {"type": "header", "config": {"header_name": "X-API-Key", "credential_field": "api_key"}},
}
_TOKEN_FIELDS = ("access_token", "token_type", "refresh_token", "id_token")
_PROVIDER_METHODS = ("GET", "PUT", "PATCH", "DELETE")
_HOUR = timedelta(hours=1)


def preset_id(number: int) -> str:
    return f"00000000-0000-4000-8000-{number:012}"


@dataclass
class _Connection:
    auth_type: str
    credentials: dict[str, Any] = field(default_factory=dict)
    status: int = 200  # What the broker answers when asked for its token.
    expires_at: datetime | None = None
    state: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    provider: dict[str, Any] = field(default_factory=dict)

    def grant_token(self, lifetime: timedelta = _HOUR) -> "_Connection":
        tokens = {name: f"fake-{name}-{secrets.token_hex(8)}" for name in _TOKEN_FIELDS}
        self.credentials, self.expires_at = tokens | {"token_type": "Bearer"}, datetime.now(UTC) + lifetime
        return self

    def payload(self) -> dict[str, Any]:
        held = dict(self.credentials)
        if self.expires_at:
            held |= {
                "expires_at": f"{self.expires_at:%Y-%m-%dT%H:%M:%SZ}",
                "expired": self.expires_at <= datetime.now(UTC),
            }
        repeated = {name: held[name] for name in _TOKEN_FIELDS if name in held and self.auth_type == "oauth2"}
        own = None if self.auth_type == "oauth2" else self.parameter("auth_strategy")
        return {"strategy": own or _STRATEGIES[self.auth_type], "credentials": held, **repeated}

    def parameter(self, name: str) -> Any:
        params = self.provider.get("params")
        return params.get(name) if isinstance(params, dict) else None


class _RefusalError(Exception):
    """The gateway's own errors are JSON. The broker's, which have no `code`, come with an empty body."""

    def __init__(self, status: int, code: str | None = None, message: str = "") -> None:
        self.response = (
            web.json_response({"error": code, "message": message}, status=status)
            if code
            else web.Response(status=status)
        )


@web.middleware
async def _refusals(request: web.Request, handler: Any) -> Any:
    try:
        return await handler(request)
    except _RefusalError as refusal:
        return refusal.response


async def _body(request: web.Request) -> dict[str, Any]:
    try:
        body = await request.json()
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise _RefusalError(400, "invalid_json", "the body must be a JSON object")
    return body


def _id_in(request: web.Request) -> str:
    try:
        return str(uuid.UUID(request.match_info["id"]))
    except ValueError:
        raise _RefusalError(400) from None


class _Gateway:
    def __init__(self) -> None:
        self.providers: dict[str, dict[str, Any]] = {}
        presets = [
            _Connection("oauth2").grant_token(_HOUR * 24 * 365),
            _Connection("api_key", {"api_key": "fake-api-key"}),
            _Connection("basic_auth", {"username": "fake-username", "password": "fake-password"}),
            _Connection("oauth2").grant_token(-_HOUR),
            *(_Connection("oauth2", status=status) for status in (403, 409, 500)),
        ]
        self.connections = {preset_id(number): each for number, each in enumerate(presets, 1)}

    def _connection(self, request: web.Request) -> _Connection:
        return self.connections.get(_id_in(request)) or _Connection("oauth2", status=404)

    async def health(self, request: web.Request) -> web.Response:
        return web.json_response({"status": "healthy"})

    async def token(self, request: web.Request) -> web.Response:
        connection = self._connection(request)
        if connection.status != 200:
            raise _RefusalError(connection.status)
        return web.json_response(connection.payload())

    async def check(self, request: web.Request) -> web.Response:
        try:
            status = self._connection(request).status
        except _RefusalError:
            status = 400
        return web.json_response(
            {"status": "active" if status == 200 else "failed" if status < 500 else "pending"}
        )

    async def refresh(self, request: web.Request) -> web.Response:
        connection = self._connection(request)
        if connection.status != 200:
            raise _RefusalError(404 if connection.status == 403 else connection.status)
        if "refresh_token" not in connection.credentials:
            raise _RefusalError(400)
        return web.json_response(connection.grant_token().credentials)

    async def request_connection(self, request: web.Request) -> web.Response:
        body = await _body(request)
        if not all(body.get(key) for key in ("user_id", "provider_name", "return_url")):
            raise _RefusalError(400, "missing_fields", "user_id, provider_name and return_url are needed")
        named = [key for key, profile in self.providers.items() if profile["name"] == body["provider_name"]]
        if not named:
            raise _RefusalError(404, "provider_not_found", "no provider has that name")
        profile, connection_id = self.providers[named[0]], str(uuid.uuid4())
        connection = self.connections[connection_id] = _Connection(
            profile["auth_type"], status=403, provider=profile
        )
        route = "auth/callback" if connection.auth_type == "oauth2" else "v1/capture-schema"
        return web.json_response({
            "authUrl": f"{request.url.origin()}/{route}?state={connection.state}",
            "connection_id": connection_id,
            "state": connection.state,
            "scopes": body.get("scopes") or [],
            "provider_id": named[0],
        })  # fmt: skip

    def _pending(self, state: object, *, is_oauth: bool) -> tuple[str, _Connection]:
        for connection_id, connection in self.connections.items():
            if connection.state == state and is_oauth == (connection.auth_type == "oauth2"):
                return connection_id, connection
        raise _RefusalError(400, "invalid_state", "no connection waits for this state")

    async def consent(self, request: web.Request) -> web.Response:
        connection_id, connection = self._pending(request.query.get("state"), is_oauth=True)
        connection.grant_token().status = 200
        return web.json_response({"status": "success", "connection_id": connection_id})

    async def capture_schema(self, request: web.Request) -> web.Response:
        _, connection = self._pending(request.query.get("state"), is_oauth=False)
        schema = connection.parameter("credential_schema")
        return web.json_response({"provider_name": connection.provider["name"], "schema": schema})

    async def capture(self, request: web.Request) -> web.Response:
        body = await _body(request)
        connection_id, connection = self._pending(body.get("state"), is_oauth=False)
        if not isinstance(body.get("credentials"), dict):
            raise _RefusalError(400, "missing_fields", "credentials must be an object")
        connection.credentials, connection.status = body["credentials"], 200
        return web.json_response({"status": "success", "connection_id": connection_id})

    async def list_providers(self, request: web.Request) -> web.Response:
        by_type: dict[str, dict[str, Any]] = {}
        for key, profile in self.providers.items():
            by_type.setdefault(profile["auth_type"], {})[profile["name"]] = {
                "id": key,
                "scopes": profile.get("scopes", []),
            }
        return web.json_response(by_type)

    def _store(self, key: str, profile: Any) -> None:
        if (
            not isinstance(profile, dict)
            or not isinstance(profile.get("name"), str)
            or str(profile.get("auth_type")) not in _STRATEGIES
        ):
            raise _RefusalError(400, "invalid_profile", "a profile needs a name and a known auth_type")
        if any(other != key and each["name"] == profile["name"] for other, each in self.providers.items()):
            raise _RefusalError(400, "invalid_profile", "a provider of that name already exists")
        self.providers[key] = profile

    async def add_provider(self, request: web.Request) -> web.Response:
        key = str(uuid.uuid4())
        self._store(key, (await _body(request)).get("profile"))
        return web.json_response({"id": key}, status=201)

    async def provider(self, request: web.Request) -> web.Response:
        key = _id_in(request)
        if key not in self.providers:
            raise _RefusalError(404)
        if request.method == "GET":
            shown = {name: value for name, value in self.providers[key].items() if name != "client_secret"}
            return web.json_response(shown | {"id": key})
        if request.method == "DELETE":
            del self.providers[key]
        else:
            self._store(
                key, (self.providers[key] if request.method == "PATCH" else {}) | await _body(request)
            )
        return web.Response()


def nexus_app() -> web.Application:
    gateway, app = _Gateway(), web.Application(middlewares=[_refusals])
    app.add_routes([
        web.get("/health", gateway.health),
        web.get("/v1/token/{id}", gateway.token),
        web.get("/v1/check-connection/{id}", gateway.check),
        web.post("/v1/refresh/{id}", gateway.refresh),
        web.post("/v1/request-connection", gateway.request_connection),
        web.get("/auth/callback", gateway.consent),
        web.get("/v1/capture-schema", gateway.capture_schema),
        web.post("/v1/capture-credential", gateway.capture),
        web.get("/v1/providers", gateway.list_providers),
        web.get("/v1/providers/metadata", gateway.list_providers),
        web.post("/v1/providers", gateway.add_provider),
        *(web.route(verb, "/v1/providers/{id}", gateway.provider) for verb in _PROVIDER_METHODS),
    ])  # fmt: skip
    return app
