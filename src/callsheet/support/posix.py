"""Refuses, on Windows, the commands that need a POSIX shell and process groups."""

import os

from callsheet.model.errors import UsageError


def require_posix(what: str) -> None:
    if not hasattr(os, "killpg"):
        raise UsageError(f"{what} needs Linux or macOS", hint="on Windows, run it in WSL")
