"""Printing. Nothing that passes through here can drive the terminal or show a secret."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, TextIO

from callsheet.support.text import printable

if TYPE_CHECKING:
    from rich.console import Console

_PIPED_WIDTH = 160

_streams: ContextVar[tuple[TextIO, TextIO]] = ContextVar("streams")


@contextmanager
def keeping_streams() -> Iterator[None]:
    """Within this, we print to the present standard streams, even if users' code redirects them."""
    token = _streams.set((sys.stdout, sys.stderr))
    try:
        yield
    finally:
        sys.stdout, sys.stderr = stream(), stream(stderr=True)
        _streams.reset(token)


def stream(*, stderr: bool = False) -> TextIO:
    """Standard output, or standard error. Print to this, and not to `sys.stdout`."""
    current = sys.stderr if stderr else sys.stdout
    kept = _streams.get((current, current))[stderr]
    # A progress bar stands in for the stream while it is shown, and prints what it is given above itself.
    if getattr(current, "rich_proxied_file", None) is not kept:
        with suppress(ValueError):  # It was detached, to be wrapped anew.
            if not getattr(kept, "closed", False):
                return kept
    return current


def say(text: str = "") -> None:
    print(printable(text), file=stream(), flush=True)


def warn(text: str) -> None:
    print(printable(text), file=stream(stderr=True), flush=True)


def console(*, stderr: bool = False) -> "Console":
    """No markup, and plain when piped or under NO_COLOR. Pass outside text through `printable`."""
    from rich.console import Console

    file = stream(stderr=stderr)
    return Console(
        file=file,
        markup=False,
        emoji=False,
        highlight=False,
        color_system=None if os.environ.get("NO_COLOR") else "auto",
        width=None if file.isatty() else _PIPED_WIDTH,
    )
