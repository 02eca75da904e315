"""Merges the duplicates among any number of conversations. They wait on disk, so memory stays flat."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from hashlib import blake2b
from typing import Any, NamedTuple

import msgspec

from callsheet.model.errors import CallsheetError

_sorted_json = msgspec.json.Encoder(order="deterministic")

_TABLES = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE items (item BLOB);
    CREATE TABLE counts (hash BLOB PRIMARY KEY, ended INTEGER, went_on INTEGER, item INTEGER) WITHOUT ROWID;
"""
_WENT_ON = "INSERT INTO counts VALUES (?, 0, 1, NULL) ON CONFLICT (hash) DO UPDATE SET went_on = went_on + 1"
_ENDED = """
    INSERT INTO counts VALUES (?, 1, 0, ?)
    ON CONFLICT (hash) DO UPDATE SET ended = ended + 1, item = coalesce(item, excluded.item)
"""
_COMMONEST = """
    SELECT items.item, ended
    FROM (SELECT item, ended FROM counts WHERE ended > went_on ORDER BY ended DESC, item LIMIT ?) AS kept
    JOIN items ON items.rowid = kept.item ORDER BY kept.item
"""


class Merged(NamedTuple):
    item: Any
    times: int


class Merger:
    """Items with the same steps are one. So is an item with the longer ones that start as it does, since
    a log of requests holds each conversation at every length; unless it is more common than they are.
    """

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.added = 0
        database.executescript(_TABLES)

    def add(self, item: object, steps: Iterable[object]) -> None:
        running, hashes = blake2b(digest_size=16), []
        for step in steps:
            running.update(_sorted_json.encode(step))
            hashes.append(running.digest())
        database, whole, row = self._database, hashes.pop(), None
        if not database.execute("SELECT 1 FROM counts WHERE hash = ? AND ended", (whole,)).fetchone():
            row = database.execute("INSERT INTO items VALUES (?)", (pickle.dumps(item),)).lastrowid
        database.execute(_ENDED, (whole, row))
        database.executemany(_WENT_ON, zip(hashes))
        self.added += 1

    def count_distinct(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM counts WHERE ended > went_on").fetchone()[0])

    def commonest(self, most: int) -> list[Merged]:
        """In the order in which they were first added."""
        rows = self._database.execute(_COMMONEST, (min(most, self.added),))
        return [Merged(pickle.loads(item), times) for item, times in rows]


@contextmanager
def open_merger() -> Iterator[Merger]:
    try:
        with closing(sqlite3.connect("")) as database:  # A private file, which SQLite deletes.
            yield Merger(database)
    except sqlite3.OperationalError as error:
        hint = "set TMPDIR to a folder with as much room as the logs take"
        raise CallsheetError(
            f"cannot keep the conversations in a temporary file: {error}", hint=hint
        ) from error
