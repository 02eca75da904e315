"""Which environment variables hold a credential, since a command may print what it inherits."""

import re
from collections.abc import Mapping

from callsheet.support import secrets
from callsheet.support.secret_sources import hide_credentials_in

_SECRET_NAME = re.compile(
    r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|JWT|CREDENTIALS?|_PASS|_PAT|KEY_BASE)$", re.IGNORECASE
)


def hiding_credentials(variables: Mapping[str, str]) -> dict[str, str]:
    """`variables`, whose credentials reach no output from now on."""
    for name, value in variables.items():
        if _SECRET_NAME.search(name):
            secrets.register(value)
        elif "://" in value:
            hide_credentials_in(value)
    return dict(variables)
