"""How an atom earns and loses its stage, and the record of its runs."""

import os
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from callsheet.atoms.database import transaction
from callsheet.atoms.layout import Atom, spelled_out
from callsheet.atoms.seed import Declaration
from callsheet.atoms.source import MAX_SOURCE_BYTES, fingerprint
from callsheet.model.atom import STAGES, Stage, Standing
from callsheet.model.errors import UsageError
from callsheet.support.files import read_bytes

REGISTRY_FORMAT = 1
GOLDEN_STREAK = 5

_TABLES = (
    "standings (file TEXT PRIMARY KEY, fingerprint TEXT, stage TEXT, streak INTEGER, runs INTEGER)",
    "runs (file TEXT, fingerprint TEXT, at TEXT, succeeded INTEGER, stage TEXT, evidence TEXT)",
)


def after_run(before: Standing, succeeded: bool) -> Standing:
    rank = STAGES.index(before.stage)
    streak = before.streak + 1 if succeeded else 0
    rank = max(rank, 2 if streak >= GOLDEN_STREAK else 1) if succeeded else max(rank - 1, 0)
    return Standing(STAGES[rank], "earned", streak, before.runs + 1)


def lowest(standings: Iterable[Standing]) -> Stage:
    return min((each.stage for each in standings), key=STAGES.index)


class Registry:
    def __init__(self, state_folder: Path, declarations: Mapping[str, Declaration]) -> None:
        self._path = state_folder / "atoms.sqlite"
        self._project = state_folder.parent
        self._declarations = declarations

    def standings(self, atoms: Iterable[Atom]) -> dict[Atom, Standing]:
        with self._transaction(write=False) as database:
            return {atom: self._standing(database, atom) for atom in atoms}

    def record(self, atom: Atom, ran: str, succeeded: bool, evidence: dict[str, Any]) -> Standing:
        """Count one run of the code whose fingerprint is `ran`. `evidence` must hold no secret."""
        file, now = self._file(atom), datetime.now(UTC).isoformat(timespec="seconds")
        with self._transaction(write=True) as database:
            new = after_run(self._standing(database, atom, ran), succeeded)
            database.execute(
                "REPLACE INTO standings VALUES (?, ?, ?, ?, ?)", (file, ran, new.stage, new.streak, new.runs)
            )
            row = (file, ran, now, succeeded, new.stage, msgspec.json.encode(evidence).decode())
            database.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)", row)
        return new

    def _standing(self, database: sqlite3.Connection, atom: Atom, current: str | None = None) -> Standing:
        query = "SELECT fingerprint, stage, streak, runs FROM standings WHERE file = ?"
        row = database.execute(query, (self._file(atom),)).fetchone()
        if row is None:
            declared = self._declarations.get(atom.bundle, Declaration()).stage
            return Standing(declared, "declared") if declared else Standing("candidate", "new")
        recorded, stage, streak, runs = row
        if recorded != (current or _fingerprint_of(atom)):
            return Standing("candidate", "changed")
        return Standing(stage, "earned", streak, runs)

    def _file(self, atom: Atom) -> str:
        """Relative, so that the record survives a move of the project, and two roots never share one."""
        relative = os.path.relpath(atom.path.parent.resolve() / atom.path.name, self._project)
        return spelled_out(Path(relative).as_posix())

    def _transaction(self, *, write: bool) -> AbstractContextManager[sqlite3.Connection]:
        return transaction(self._path, REGISTRY_FORMAT, _TABLES, write=write)


def _fingerprint_of(atom: Atom) -> str | None:
    try:
        return fingerprint(read_bytes(atom.path, limit=MAX_SOURCE_BYTES)) if atom.path.is_file() else None
    except UsageError:
        return None
