"""Where on a request a credential goes, for the atoms that leave that to `nexus_call`."""

import re
from typing import Any

from msgspec import Struct

from callsheet.model.errors import UsageError

DEFAULT_KEY_HEADER = "X-API-Key"  # Nexus's own default.

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class Placement(Struct, frozen=True, omit_defaults=True):
    """The names are those of a Nexus strategy's `config`. What is None takes the auth type's default."""

    header_name: str | None = None
    value_prefix: str | None = None
    param_name: str | None = None

    @classmethod
    def typed(cls, text: str) -> "Placement":
        """From `HEADER`, `HEADER: PREFIX` or `?PARAMETER`."""
        if text.startswith("?"):
            return cls(param_name=text.strip("?=") or None)
        name, _, prefix = (part.strip() for part in text.partition(":"))
        return cls(name or None, f"{prefix} " if prefix[-1:].isalnum() else prefix or None)

    @classmethod
    def of_strategy(cls, config: dict[str, Any]) -> "Placement":
        return cls(*(None if config.get(key) is None else str(config[key]) for key in cls.__struct_fields__))

    def check(self) -> None:
        if self.param_name and (self.header_name or self.value_prefix):
            hint = "give --param-name alone, or leave it out"
            raise UsageError("a credential goes in a header or in the query, not both", hint=hint)
        if self.header_name and not _HEADER_NAME.fullmatch(self.header_name):
            hint = "write it as in --header-name Authorization --value-prefix 'Bearer '"
            raise UsageError("what was given is not a header's name", hint=hint)

    def header(self, auth_type: str) -> tuple[str, str]:
        """The header's name, and what stands before the credential."""
        name = self.header_name or (
            "Authorization" if auth_type == "oauth2" or self.value_prefix else DEFAULT_KEY_HEADER
        )
        usual_prefix = "Bearer " if auth_type == "oauth2" else ""
        return name, usual_prefix if self.value_prefix is None else self.value_prefix

    def strategy(self) -> dict[str, Any]:
        """For an API key, as a provider's `auth_strategy` at a Nexus Gateway."""
        if self.param_name:
            kind, config = "query_param", {"param_name": self.param_name}
        else:
            name, prefix = self.header("api_key")
            kind, config = "header", {"header_name": name, "value_prefix": prefix}
        return {"type": kind, "config": config | {"credential_field": "api_key"}}

    def described(self, auth_type: str) -> str:
        if self.param_name:
            return f"?{self.param_name}=…"
        name, prefix = self.header(auth_type)
        return f"{name}: {prefix}…"


USUAL_PLACE = Placement()
