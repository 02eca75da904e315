"""The kinds of credential, and the keys that each puts in `auth_info`."""

import re
from typing import Literal, TypeAlias

AuthType: TypeAlias = Literal["oauth2", "api_key", "basic_auth"]

SUPPLIED_KEYS: dict[str, tuple[str, ...]] = {
    "oauth2": ("access_token", "client_id", "client_secret", "refresh_token", "id_token"),
    "api_key": ("api_key",),
    "basic_auth": ("username", "password"),
}

_SECRET_KEY = re.compile(
    r"(token|secret|password|passwd|passphrase|(api|access|private|secret|auth|app|license)_?key|^key|^pat)$",
    re.IGNORECASE,
)


def is_secret_key(key: str) -> bool:
    return _SECRET_KEY.search(key) is not None


def is_credential_key(key: str) -> bool:
    """Unlike a setting that travels with the credentials, such as `region`."""
    return key in ("username", "client_id") or is_secret_key(key)
