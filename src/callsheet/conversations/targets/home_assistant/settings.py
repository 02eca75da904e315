"""The keys of a `home-assistant` target."""

from typing import Annotated

from msgspec import Meta

from callsheet import plugins
from callsheet.model.errors import UsageError
from callsheet.support import secrets
from callsheet.support.config import Config

BUILT_IN_AGENT = "conversation.home_assistant"
TOKEN_VARIABLE = "HASS_TOKEN"
TOKEN_HINT = f"set {TOKEN_VARIABLE} to a long-lived access token, from the Security tab of a user's profile"


class Settings(plugins.Settings, frozen=True, kw_only=True):
    """The keys of a target of kind `home-assistant`.

    Attributes:
        url: Home Assistant's address, such as `http://127.0.0.1:8123`.
        act: Holds real conversations, which really switch devices. `--act` sets it too.
        agent: The id of the conversation agent. Any but the built-in one needs `act`.
        token: An access token, in place of `HASS_TOKEN`. Acting and drafting need an administrator's.
        proxy: The address of an HTTP proxy.
        settle: How many seconds a device has to reach a `given` state, or to return to its own.
    """

    act: bool = False
    agent: str = BUILT_IN_AGENT
    token: str | None = None
    proxy: str | None = None
    settle: Annotated[float, Meta(gt=0, le=600)] = 10.0


def read_token(settings: Settings, config: Config) -> str:
    token = settings.token or config.secret(TOKEN_VARIABLE)
    if not token:
        raise UsageError(f"Home Assistant needs a token, and {TOKEN_VARIABLE} is not set", hint=TOKEN_HINT)
    return secrets.register(token.strip())
