"""`[gateway]` in callsheet.toml, and finding the token."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from callsheet.gateway.codec import Codec, load_codec
from callsheet.model.errors import UsageError
from callsheet.support import secrets
from callsheet.support.config import Config, read_dotenv
from callsheet.support.http import check_url

DEFAULT_URL = "ws://127.0.0.1:8790/ws"
TOKEN_VARIABLE = "ANDROID_TOKEN"

Feature: TypeAlias = Literal["reasoning", "commentary", "read-receipt", "status"]


class GatewaySettings(Struct, frozen=True):
    """`[gateway]` in callsheet.toml.

    Attributes:
        url: The gateway's WebSocket, unless `--url` names another.
        codec: A `python:MODULE` that translates the frames of a gateway with another format.
        expects: Optional features that your gateway has. A scenario that misses one then fails instead of
            being skipped.
        prompts: What to say in a scenario in place of its own prompt, by the scenario's name or number.
        jobs: The commands that manage scheduled jobs, as `[gateway.jobs]`.
    """

    url: str = DEFAULT_URL
    codec: str | None = None
    expects: tuple[Feature, ...] = ()
    prompts: dict[str, str] = {}
    jobs: dict[str, Any] = {}


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """All that it takes to connect."""

    url: str
    token: str = field(repr=False)
    timeout: float = 120.0
    device: str = "callsheet"
    codec: Codec | None = None
    proxy: str | None = field(default=None, repr=False)


def gateway_settings(config: Config) -> GatewaySettings:
    return config.section(GatewaySettings, "gateway", expand=True)


def find_endpoint(config: Config, *, url: str | None, token: str, timeout: float, device: str) -> Endpoint:
    settings = gateway_settings(config)
    return Endpoint(
        url=gateway_url(settings.url if url is None else url),
        token=token,
        timeout=timeout,
        device=device,
        codec=load_codec(settings.codec, config, "gateway", "codec"),
    )


def gateway_url(url: str) -> str:
    check_url(url, "ws", "wss")
    return url.strip()  # With any final slash: "/ws/" and "/ws" are different routes.


def find_token(given: str | None, config: Config) -> str:
    if given is not None:
        if not given.strip():  # An unset shell variable must not fall back on another gateway's token.
            raise UsageError("the token is empty", hint=f"leave it out to use {TOKEN_VARIABLE}")
        return secrets.register(given.strip())
    if token := config.secret(TOKEN_VARIABLE):
        return token
    for path in (Path("hermes-agent/.env"), Path.home() / ".hermes" / ".env"):
        if token := read_dotenv(path).get(TOKEN_VARIABLE):
            return secrets.register(token)
    places = "the environment, .env, hermes-agent/.env or ~/.hermes/.env"
    raise UsageError("there is no gateway token", hint=f"pass --token, or set {TOKEN_VARIABLE} in {places}")
