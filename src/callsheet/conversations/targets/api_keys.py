"""Adds a provider's key from the environment to a target's headers, unless the user gave credentials."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from callsheet.support.config import Config

_CREDENTIAL_HEADERS = {"authorization", "api-key", "x-api-key", "x-goog-api-key"}


def with_api_key(
    headers: Mapping[str, str], url: str, config: Config, *, variable: str, header: str | None = None
) -> dict[str, str]:
    """The key in `variable` goes in `header`, or else as a bearer token."""
    has_own = not _CREDENTIAL_HEADERS.isdisjoint(map(str.lower, headers)) or "@" in urlsplit(url).netloc
    if has_own or not (key := config.secret(variable)):
        return dict(headers)
    return {**headers, header: key} if header else {**headers, "Authorization": f"Bearer {key}"}
