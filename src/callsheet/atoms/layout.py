"""Where atoms live: ROOT/BUNDLE/ATOM.py."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from callsheet.model.errors import Location, NothingSelectedError, UsageError
from callsheet.support.text import did_you_mean

DEFAULT_ROOT = Path("integrations/atoms")


class Atom(NamedTuple):
    bundle: str
    name: str
    path: Path

    @property
    def id(self) -> str:
        return f"{self.bundle}/{self.name}"

    @property
    def file(self) -> str:
        return spelled_out(self.path.as_posix())


def spelled_out(name: str) -> str:
    """A file's name may hold bytes that are not UTF-8, and no report or database can."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _atom_at(root: Path, bundle: str, stem: str) -> Atom:
    return Atom(spelled_out(bundle), spelled_out(stem), root.joinpath(bundle, f"{stem}.py"))


def bundle_names(root: Path) -> list[str]:
    return sorted(entry.name for entry in _entries(root) if entry.is_dir() and entry.name[0] != "_")


def atoms_in(root: Path, bundle: str) -> list[Atom]:
    names = [entry.name for entry in _entries(root / bundle) if not entry.is_dir()]
    stems = sorted(name[:-3] for name in names if name.endswith(".py") and name != "__init__.py")
    return [_atom_at(root, bundle, stem) for stem in stems]


def select(root: Path, bundle: str | None = None, name: str | None = None) -> list[Atom]:
    """All atoms, a bundle's, or one. That one need not exist, since existing is its first check."""
    known = bundle_names(root)
    if bundle is not None:
        bundle = bundle.rstrip("/")  # As the shell completes it.
        if bundle not in known:
            raise NothingSelectedError(f'no bundle "{bundle}" in {root}', hint=did_you_mean(bundle, known))
        if name is not None:
            stem = name.removesuffix(".py")
            if not stem or Path(stem).name != stem:
                raise UsageError(f'"{name}" is not an atom\'s name', hint="give the file's name, not a path")
            return [_atom_at(root, bundle, stem)]
    atoms = [atom for each in ([bundle] if bundle else known) for atom in atoms_in(root, each)]
    if not atoms:
        hint = "an atom is ROOT/BUNDLE/ATOM.py, and --root names ROOT"
        raise NothingSelectedError(f"no atoms in {root / (bundle or '')}", hint=hint)
    return atoms


def _entries(folder: Path) -> Iterator[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            yield from (entry for entry in entries if entry.name[0] != ".")
    except OSError as error:
        hint = "name the folder that holds the bundles, as in --root integrations/atoms"
        message = f"cannot list this folder: {error.strerror}"
        raise UsageError(message, where=Location(str(folder)), hint=hint) from error
