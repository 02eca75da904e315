"""Finding a trusted atom by what it does."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from callsheet.atoms.dry_run import inspect_atoms
from callsheet.atoms.ladder import Registry
from callsheet.atoms.layout import Atom
from callsheet.atoms.seed import Declaration, auth_types_of
from callsheet.model.atom import Contract, Standing
from callsheet.support.extras import require_extra

# Links and HTTP routes say nothing that a request in words would.
_NOISE = re.compile(r"(Official:\s*)?https?://\S+|\(?\b(via )?(GET|POST|PUT|PATCH|DELETE) /\S*")


class Match(Struct, frozen=True):
    id: str
    score: float  # Cosine similarity.
    stage: str
    basis: str
    description: str
    file: str


class Trusted(NamedTuple):
    atom: Atom
    standing: Standing
    description: str
    text: str  # What is embedded.


def trusted_atoms(
    atoms: Sequence[Atom],
    declarations: dict[str, Declaration],
    state_folder: Path,
    contract: Contract | None = None,
) -> list[Trusted]:
    """The verified and golden atoms that pass a dry run. No other is ranked, so none crowds one out."""
    standings = Registry(state_folder, declarations).standings(atoms)
    proven = [atom for atom in atoms if standings[atom].stage != "candidate"]
    trusted = []
    for each in inspect_atoms(proven, auth_types_of(declarations), contract, describe=True):
        if each.runnable:
            description = each.runnable.tool.spec["function"]["description"]
            category = declarations.get(each.atom.bundle, Declaration()).category
            trusted.append(
                Trusted(each.atom, standings[each.atom], description, _text(each.atom, description, category))
            )
    return trusted


def _text(atom: Atom, description: str, category: str | None) -> str:
    title = f"{atom.bundle} {atom.name.removeprefix(f'{atom.bundle}_')}" + (
        f" ({category})" if category else ""
    )
    return " ".join(f"{title.replace('_', ' ')}: {_NOISE.sub('', description)}".split())


def rank(query: str, trusted: Sequence[Trusted], state_folder: Path, limit: int) -> list[Match]:
    if not trusted:
        return []
    require_extra("search", "numpy", "onnxruntime", "tokenizers", "huggingface_hub")
    from callsheet.atoms.embeddings import embed, embed_cached

    scores = (embed_cached([each.text for each in trusted], state_folder) @ embed(query)).tolist()
    best = sorted(zip(scores, trusted, strict=True), key=lambda pair: -pair[0])[:limit]
    return [
        Match(atom.id, round(score, 4), standing.stage, standing.basis, description, atom.file)
        for score, (atom, standing, description, _) in best
    ]
