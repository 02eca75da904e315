"""SQLite files that carry a format version and are safe to share between processes."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from callsheet.model.errors import Location, UsageError
from callsheet.support.versions import newer_format

_WAIT_SECONDS = 60


@contextmanager
def transaction(
    path: Path, version: int, schema: Sequence[str], *, write: bool
) -> Iterator[sqlite3.Connection]:
    """All or nothing. A writer holds the lock from its first read, so that no update is lost."""
    try:
        if write:
            path.parent.mkdir(parents=True, exist_ok=True)
        target = path if write or path.exists() else ":memory:"  # Reading leaves no file behind.
        with closing(sqlite3.connect(target, timeout=_WAIT_SECONDS, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            [found] = database.execute("PRAGMA user_version").fetchone()
            if found > version:
                raise newer_format(found, version, Location(str(path)))
            if not found:
                for table in schema:
                    database.execute(f"CREATE {'' if write else 'TEMP '}TABLE {table}")
                if write:
                    database.execute(f"PRAGMA user_version = {version:d}")
            yield database
            database.execute("COMMIT")
    except (sqlite3.Error, OSError) as error:
        hint = "check that it can be written; if it is damaged, move it away to start afresh"
        raise UsageError(
            f"cannot use this database: {error}", where=Location(str(path)), hint=hint
        ) from error
