"""Printing. Nothing that passes through here can drive the terminal or show a secret."""

import os
import sys
from typing import TYPE_CHECKING

from callsheet.support.text import printable

if TYPE_CHECKING:
    from rich.console import Console

_PIPED_WIDTH = 160


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def console(*, stderr: bool = False) -> "Console":
    """No markup, and plain when piped or under NO_COLOR. Pass outside text through `printable`."""
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    return Console(
        stderr=stderr,
        markup=False,
        emoji=False,
        highlight=False,
        color_system=None if os.environ.get("NO_COLOR") else "auto",
        width=None if stream.isatty() else _PIPED_WIDTH,
    )
