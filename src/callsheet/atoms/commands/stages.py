"""`callsheet atom list`, `promote` and `search`: the commands that go by stage."""

import json
from itertools import groupby
from typing import Annotated

import msgspec
from cyclopts import Parameter

from callsheet.atoms.commands import flags
from callsheet.atoms.commands.output import list_lines, show
from callsheet.atoms.ladder import Registry, lowest
from callsheet.atoms.layout import DEFAULT_ROOT, select
from callsheet.atoms.locks import state_lock
from callsheet.atoms.search import rank, trusted_atoms
from callsheet.atoms.seed import Declaration, declare_stage, read_declarations, seed_path
from callsheet.model.errors import UsageError
from callsheet.support.config import load_config
from callsheet.support.flags import POSITIVE
from callsheet.support.terminal import say, warn
from callsheet.support.text import excerpt

JSON_FORMAT = 1


def list_atoms(
    *, bundle: flags.Bundle = None, root: flags.Root = DEFAULT_ROOT, as_json: flags.AsJson = False
) -> int:
    standings = Registry(load_config().state_folder, read_declarations(root)).standings(select(root, bundle))
    if as_json:
        _say_json(
            atoms=[
                {"id": atom.id, "file": atom.file, **msgspec.structs.asdict(each)}
                for atom, each in standings.items()
            ]
        )
    else:
        show(list_lines(standings))
    return 0


def promote(
    *, bundle: flags.Bundle = None, every: flags.Every = False, root: flags.Root = DEFAULT_ROOT
) -> int:
    flags.require_bundle_or_all(bundle, every)
    config, atoms = load_config(), select(root, bundle)
    with state_lock(config, "promote"):
        declarations = read_declarations(root)
        standings = Registry(config.state_folder, declarations).standings(atoms)
        for name, grouped in groupby(atoms, key=lambda atom: atom.bundle):
            own = {atom.name: standings[atom] for atom in grouped}
            stage, before = lowest(own.values()), declarations.get(name, Declaration()).stage
            if stage == before:
                say(f"{name}: stays {stage}")
            else:
                declare_stage(root, name, stage)
                say(f"{name}: {before or 'undeclared'} -> {stage}, written to {seed_path(root)}")
            behind = [atom for atom, standing in own.items() if standing.stage == stage]
            if len(behind) < len(own):
                say(f"  held there by {excerpt(', '.join(behind))}")
    return 0


def search(
    query: Annotated[str, Parameter(help="What you want done, in words.")],
    /,
    *,
    bundle: flags.Bundle = None,
    limit: Annotated[int, POSITIVE, Parameter(help="Show this many.")] = 5,
    root: flags.Root = DEFAULT_ROOT,
    contract: flags.ContractFlag = None,
    as_json: flags.AsJson = False,
) -> int:
    if not query.strip():
        raise UsageError("the query is empty", hint='try: callsheet atom search "post in a chat room"')
    state_folder = load_config().state_folder
    trusted = trusted_atoms(select(root, bundle), read_declarations(root), state_folder, contract)
    matches = rank(query.encode(errors="replace").decode(), trusted, state_folder, limit)
    if not matches:
        warn("No verified or golden atom passes a dry run. One success in callsheet atom run verifies one.")
    if as_json:
        _say_json(query=query, results=msgspec.to_builtins(matches))
    else:
        for match in matches:
            say(f"{match.score:.2f}  {match.id}  {match.stage} ({match.basis})")
            say(f"      {excerpt(match.description, 100)}")
    return 0


def _say_json(**fields: object) -> None:
    say(json.dumps({"format_version": JSON_FORMAT, **fields}, indent=2))
