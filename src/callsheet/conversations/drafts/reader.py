"""What `callsheet import` asks of the reader of one kind of file."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeAlias

from callsheet.conversations.drafts.draft import Drafted
from callsheet.conversations.drafts.logged import Logged
from callsheet.conversations.drafts.scripting import Happened
from callsheet.model.errors import Location


class LeftOut(NamedTuple):
    """A part of a file that gives no case. Parts with the same `reason` are counted together."""

    reason: str
    where: Location
    is_fault: bool = True  # False for what is normal in such a file, which leaves the exit code at 0.


# A `Happened` or a `Logged` is turned into a case. A `Drafted` is one already, and needs no `id`. Each is
# then masked, selected by -k, merged with its duplicates and checked to load.
Found: TypeAlias = Happened | Logged | Drafted | LeftOut


class Reader(NamedTuple):
    name: str  # The kind of file, for a message.
    read: Callable[[Path], Iterable[Found] | None]  # None, at once, if the content is of another kind.
