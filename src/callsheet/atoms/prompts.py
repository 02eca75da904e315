"""Questions for the person at the terminal. Each gives None where nobody is there to answer."""

import getpass
import sys

from callsheet.support import secrets


def on_a_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def ask(label: str) -> str | None:
    if not on_a_terminal():
        return None
    print(f"{label}: ", end="", file=sys.stderr, flush=True)  # Standard output may be piped away.
    return sys.stdin.readline().strip() or None


def ask_secret(label: str) -> str | None:
    """Without echo."""
    if not on_a_terminal():
        return None
    try:
        return secrets.register(getpass.getpass(f"{label}: ").strip())
    except EOFError:
        return None
