"""A connection's credentials: whether they fit a bundle, and keeping them out of every output."""

import base64
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote_plus

from callsheet.atoms.auth_types import is_secret_key
from callsheet.atoms.placement import USUAL_PLACE, Placement
from callsheet.support import secrets

_NEEDED_KEYS = {"oauth2": ("access_token",), "api_key": ("api_key",), "basic_auth": ("username", "password")}
_PLAIN_STRATEGIES = ("oauth2", "basic_auth", "api_key", "header", "query_param")
_PUBLIC_KEYS = ("token_type", "scope", "scopes", "expires_at")


class BadConnectionError(Exception):
    """There was an answer, and it is that this connection cannot be used."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class Connection(NamedTuple):
    auth_type: str
    auth_info: dict[str, Any]
    placement: Placement = USUAL_PLACE
    strategy: str | None = None  # A gateway's name for how the credential is applied.

    def check_fits(self, declared: str | None, keys_read: Sequence[str]) -> None:
        """Where the bundle declares no auth type, the keys that the atom reads stand in for one."""
        hint = "use a connection made for this bundle, or correct auth_type in seed_registry.py"
        if declared and declared != self.auth_type:
            raise BadConnectionError(
                f"the connection is {self.auth_type}, and the bundle needs {declared}", hint
            )
        if missing := [key for key in _NEEDED_KEYS[self.auth_type] if not self.auth_info.get(key)]:
            raise BadConnectionError(
                f"the connection holds no {' or '.join(missing)}", "connect the account again"
            )
        if not declared and keys_read and not any(map(self.auth_info.get, keys_read)):
            message = f"the connection is {self.auth_type}, and the atom reads {', '.join(keys_read)}"
            raise BadConnectionError(message, hint)

    def check_can_be_added(self) -> None:
        """For `nexus_call`, which adds a credential to a request and computes no signature."""
        if self.strategy and self.strategy not in _PLAIN_STRATEGIES:
            message = f'nexus_call cannot apply the connection\'s strategy, "{self.strategy}"'
            raise BadConnectionError(message, f"use a connection of {', '.join(_PLAIN_STRATEGIES)}")
        if self.strategy == "query_param" and not self.placement.param_name:
            raise BadConnectionError("the connection's strategy has no param_name", "register it again")

    def additions(self) -> dict[str, dict[str, str]]:
        """What `nexus_call` adds to each request: `headers` or `params`."""
        if self.auth_type == "basic_auth":
            return {"headers": {"Authorization": f"Basic {_basic(self.auth_info)}"}}
        secret = str(self.auth_info[_NEEDED_KEYS[self.auth_type][0]])
        if self.placement.param_name:
            return {"params": {self.placement.param_name: secret}}
        name, prefix = self.placement.header(self.auth_type)
        return {"headers": {name: prefix + secret}}


def _basic(auth_info: dict[str, Any]) -> str:
    return base64.b64encode(f"{auth_info['username']}:{auth_info['password']}".encode()).decode()


def register_secrets(auth_info: dict[str, Any]) -> None:
    for _, text in _texts(auth_info):
        for spelling in _spellings(text):
            secrets.register(spelling)
    if "username" in auth_info and "password" in auth_info:
        secrets.register(_basic(auth_info))


def _spellings(text: str) -> Iterator[str]:
    yield from (text, quote_plus(text), json.dumps(text, ensure_ascii=False)[1:-1])
    # As a message would quote it. Whether ' is escaped depends on the text around it.
    raw = text.encode(errors="replace")
    yield from (repr(text)[1:-1], repr(f'{text}"')[1:-2], repr(raw)[2:-1], repr(raw + b'"')[2:-2])
    if len(text) >= secrets.MIN_SECRET_LENGTH:  # Many APIs take a key as one half of a Basic header.
        yield from (base64.b64encode(each).decode() for each in (raw, raw + b":", b":" + raw))


def redacted(value: Any, auth_info: dict[str, Any]) -> Any:
    """Plain data with no secret in it. One too short to register is hidden where it is a whole word."""
    own = [text for key, text in _texts(auth_info) if is_secret_key(key)]
    short = [re.escape(text) for text in own if len(text) < secrets.MIN_SECRET_LENGTH]
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(short)})(?!\w)") if short else None

    def clean(item: Any) -> Any:
        if isinstance(item, dict):
            return {clean(key): clean(inner) for key, inner in item.items()}
        if isinstance(item, list):
            return [clean(inner) for inner in item]
        if isinstance(item, str):
            text = secrets.scrub(item).encode(errors="replace").decode()
            return pattern.sub(secrets.MASK, text) if pattern else text
        return secrets.MASK if type(item) is int and str(item) in own else item

    return clean(value)


def _texts(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for inner_key, inner in value.items():
            yield from _texts(inner, inner_key)
    elif isinstance(value, list):
        for inner in value:
            yield from _texts(inner, key)
    elif isinstance(value, str) and value and key not in _PUBLIC_KEYS:
        yield key, value
