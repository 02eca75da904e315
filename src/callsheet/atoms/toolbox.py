"""The toolbox of `execute: atoms:DIR`: runs each call as the atom of that name."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from callsheet.atoms.dry_run import Inspection, inspect_atom
from callsheet.atoms.execution import execute, nexus_call_settings
from callsheet.atoms.layout import Atom, atoms_in, bundle_names
from callsheet.atoms.schema import argument_problem
from callsheet.atoms.seed import auth_types_of, read_declarations
from callsheet.atoms.vault import Vault
from callsheet.model.errors import Location, UsageError
from callsheet.plugins.toolbox import Toolbox, ToolError
from callsheet.support.config import Config
from callsheet.support.notices import notify
from callsheet.support.text import did_you_mean


class AtomToolbox(Toolbox):
    """These runs do not count on the ladder: a model's bad arguments are not the atom's fault."""

    def __init__(
        self,
        atoms: dict[str, Inspection],
        credentials: dict[str, dict[str, Any]],
        nexus_calls: dict[str, dict[str, Any] | None] | None = None,
    ) -> None:
        self._atoms = atoms
        self._credentials = credentials  # By bundle.
        self._nexus_calls = nexus_calls or {}  # By atom.
        self.tools = tuple(each.runnable.tool for each in atoms.values() if each.runnable)

    async def call(self, name: str, args: dict[str, Any]) -> Any:
        inspection = self._atoms.get(name)
        if inspection is None:
            raise ToolError(f'there is no atom "{name}": {did_you_mean(name, self._atoms)}')
        if inspection.runnable is None:
            raise ToolError(f"{inspection.atom.id} fails its dry run: {inspection.errors[0].message}")
        if problem := argument_problem(inspection.runnable.tool, args):
            raise ToolError(f"wrong arguments: {problem}")
        auth_info = self._credentials.get(inspection.atom.bundle, {})
        ran = await execute(inspection, auth_info, args, timeout=None, nexus_call=self._nexus_calls.get(name))
        if ran.problem:
            raise ToolError(ran.problem.message)
        return ran.output


@asynccontextmanager
async def open_toolbox(address: str, folder: Path, config: Config) -> AsyncIterator[Toolbox]:
    """`address` is a folder of bundles, or one bundle."""
    root, atoms = _atoms_at(folder / address)
    auth_types = auth_types_of(read_declarations(root))
    by_name: dict[str, Inspection] = {}
    for atom in atoms:
        if twin := by_name.get(atom.name):
            message = f"{twin.atom.id} and {atom.id} would be one tool"
            raise UsageError(message, where=Location(atom.file), hint="start each name with its bundle's")
        by_name[atom.name] = inspection = inspect_atom(atom, auth_types, describe=True)
        for error in inspection.errors[:1]:
            notify(f"{error.file}:{error.line}: warning: {atom.id} is not offered: {error.message}")
    if not any(each.runnable for each in by_name.values()):
        hint = f"see callsheet atom test --all --root {root}"
        raise UsageError("no atom here passes a dry run", where=Location(str(folder / address)), hint=hint)
    bundles = {atom.bundle for atom in atoms}
    stored = {
        bundle: entry.connection() for bundle, entry in Vault(config).read().items() if bundle in bundles
    }
    nexus_calls = {
        name: nexus_call_settings(each, stored.get(each.atom.bundle), config)
        for name, each in by_name.items()
        if each.runnable
    }
    yield AtomToolbox(by_name, {bundle: each.auth_info for bundle, each in stored.items()}, nexus_calls)


def _atoms_at(path: Path) -> tuple[Path, list[Atom]]:
    if not path.is_dir():
        hint = "name a folder of bundles, or one bundle, as seen from the suite's folder"
        raise UsageError("there is no such folder of atoms", where=Location(str(path)), hint=hint)
    if atoms := [atom for bundle in bundle_names(path) for atom in atoms_in(path, bundle)]:
        return path, atoms
    bundle = path.resolve()
    return bundle.parent, atoms_in(bundle.parent, bundle.name)
