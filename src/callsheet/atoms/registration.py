"""What `nexus register` gathers, and the forms that it takes in the local file and at a gateway."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from callsheet.atoms.auth_types import AuthType
from callsheet.atoms.placement import DEFAULT_KEY_HEADER, USUAL_PLACE, Placement
from callsheet.atoms.prompts import ask, ask_secret, on_a_terminal
from callsheet.model.errors import UsageError
from callsheet.support import secrets
from callsheet.support.config import Config

# Each key of auth_info, and the flag that gives it.
_FIELDS: dict[AuthType, dict[str, str]] = {
    "api_key": {"api_key": "api_key"},
    "basic_auth": {"username": "client_id", "password": "client_secret"},
    "oauth2": {"client_id": "client_id", "client_secret": "client_secret"},
}


class Registration:
    """A value comes from its flag, else from NEXUS_<FLAG> in the environment or .env, else from a prompt."""

    def __init__(self, config: Config, flags: Mapping[str, str | None]) -> None:
        self._config = config
        self.flags = {
            name: secrets.register(value.strip()) for name, value in flags.items() if value and value.strip()
        }

    def auth_type(self, stated: str | None) -> AuthType:
        for auth_type in _FIELDS:
            if auth_type == stated:
                return auth_type
        if stated is None:
            for given in (self.flags.get, self._given):
                if given("api_key"):
                    return "api_key"
                if given("client_id") or given("client_secret") or given("access_token"):
                    return "oauth2"
            while typed := ask(f"Auth type ({', '.join(_FIELDS)})"):
                for auth_type in _FIELDS:
                    if auth_type.startswith(re.sub(r"[ -]", "_", typed.lower())):
                        return auth_type
        message = f'"{stated}" is not an auth type' if stated else "the bundle's auth type is not known"
        raise UsageError(message, hint=f"give --auth-type, one of {', '.join(_FIELDS)}")

    def placement(self, auth_type: AuthType, given: Placement, is_needed: Callable[[], bool]) -> Placement:
        if given == USUAL_PLACE and auth_type == "api_key" and self._is_asking(auth_type) and is_needed():
            forms = '"HEADER", "HEADER: PREFIX" or "?PARAMETER"'
            given = Placement.typed(
                ask(f"Where the key goes, as {forms} [as before, or {DEFAULT_KEY_HEADER}]") or ""
            )
        if given != USUAL_PLACE and auth_type == "basic_auth":
            message = "--header-name, --value-prefix and --param-name do not apply to basic_auth"
            raise UsageError(message, hint="leave them out: it always goes in the Authorization header")
        given.check()
        return given

    def oauth_settings(
        self, auth_url: str | None, token_url: str | None, scopes: list[str]
    ) -> dict[str, Any]:
        if self._is_asking("oauth2"):
            auth_url = auth_url or ask("auth_url (the provider's consent page)")
            token_url = token_url or ask("token_url")
            scopes = scopes or (ask("scopes (Enter for none)") or "").replace(",", " ").split()
        return {"auth_url": auth_url, "token_url": token_url, "scopes": scopes}

    def auth_info(self, auth_type: AuthType) -> dict[str, str]:
        if auth_type == "oauth2" and self._is_asking(auth_type):
            self.flags["access_token"] = ask_secret("access_token (Enter if you have none)") or ""
        if auth_type == "api_key" and "client_id" in self.flags:
            self.flags.setdefault("api_key", self.flags["client_id"])
        if auth_type == "oauth2" and (token := self._given("access_token")):
            known = {key: self._given(key) for key in _FIELDS[auth_type]}
            return {"access_token": token} | {key: value for key, value in known.items() if value}
        return self._required(auth_type)

    def profile(
        self, name: str, auth_type: AuthType, oauth: dict[str, Any], placement: Placement = USUAL_PLACE
    ) -> dict[str, Any]:
        """For a key or a password the gateway takes only the shape: each user gives it their own."""
        profile: dict[str, Any] = {"name": name, "auth_type": auth_type}
        if auth_type == "oauth2":
            return profile | self._required(auth_type) | {key: value for key, value in oauth.items() if value}
        fields = list(_FIELDS[auth_type])
        schema = {
            "type": "object",
            "required": fields,
            "properties": {key: {"type": "string"} for key in fields},
        }
        strategy = {} if placement == USUAL_PLACE else {"auth_strategy": placement.strategy()}
        return profile | {"params": {"credential_schema": schema, **strategy}}

    def _is_asking(self, auth_type: AuthType) -> bool:
        """Whether optional values are asked for too. A script that gives a credential is never held up."""
        flags = [*_FIELDS[auth_type].values(), *(["access_token"] if auth_type == "oauth2" else [])]
        return on_a_terminal() and not self.flags and not any(map(self._given, flags))

    def _required(self, auth_type: AuthType) -> dict[str, str]:
        gathered = {}
        for key, flag in _FIELDS[auth_type].items():
            value = self._given(flag) or ask_secret(key)
            if not value:
                hint = f"give --{flag.replace('_', '-')}, set NEXUS_{flag.upper()}, or run this on a terminal"
                raise UsageError(f"the auth type is {auth_type}, and its {key} is missing", hint=hint)
            gathered[key] = value
        return gathered

    def _given(self, flag: str) -> str | None:
        return self.flags.get(flag) or self._config.secret(f"NEXUS_{flag.upper()}")
