"""Hides the credentials among a command's variables, since it may print what it inherits."""

from collections.abc import Mapping

from callsheet.support.secret_sources import hide_in_inherited


def hiding_credentials(variables: Mapping[str, str]) -> dict[str, str]:
    """`variables`, whose credentials reach no output from now on."""
    hide_in_inherited(variables)
    return dict(variables)
