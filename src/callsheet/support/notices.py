"""Messages about a run as a whole, from code that must not print them itself."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from callsheet.support.secrets import scrub
from callsheet.support.terminal import warn

_receiver: ContextVar[Callable[[str], None]] = ContextVar("notice_receiver", default=warn)


def notify(text: str) -> None:
    """Give `text` to the recorder of the run in progress. With none, it goes to standard error."""
    _receiver.get()(scrub(text))


@contextmanager
def receiving_notices(receive: Callable[[str], None]) -> Iterator[None]:
    token = _receiver.set(receive)
    try:
        yield
    finally:
        _receiver.reset(token)
