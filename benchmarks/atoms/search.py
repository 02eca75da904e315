"""Search against JarvisCore's substring scoring: python -m benchmarks.atoms.search

Both rank the same atoms, those that are verified and pass a dry run. That spares the substring scoring
the candidates that crowd its top five in JarvisCore itself.
"""

import ast
import json
import tempfile
from pathlib import Path

from benchmarks.atoms.corpus import atoms_root
from callsheet.atoms.layout import select
from callsheet.atoms.search import Trusted, rank, trusted_atoms
from callsheet.atoms.seed import read_declarations, seed_path
from callsheet.atoms.source import assigned_value, read_source

TOP = 5


def substring_score(query: str, each: Trusted, meta: dict) -> int:
    """A word scores 3 within the name, else 2 within the bundle, else 1 within the other fields."""
    name, bundle, declared = each.atom.name, each.atom.bundle, meta[each.atom.bundle]
    named = [word for word in declared["capabilities"] if word.replace("_", "") in name.replace("_", "")]
    rest = " ".join(
        [each.description[:200], declared["category"], *(named or declared["capabilities"][:2])]
    ).lower()
    return sum(3 if word in name else 2 if word in bundle else word in rest for word in query.lower().split())


def by_substring(query: str, trusted: list[Trusted], meta: dict) -> list[str]:
    scores = {each.atom.id: substring_score(query, each, meta) for each in trusted}
    return sorted(filter(scores.get, scores), key=scores.get, reverse=True)[:TOP]


def main() -> None:
    root = atoms_root()
    wanted = json.loads(Path(__file__).with_name("requests.json").read_bytes())["requests"]
    meta = ast.literal_eval(assigned_value(read_source(seed_path(root)).tree, "PROVIDER_META"))
    with tempfile.TemporaryDirectory() as folder:
        trusted = trusted_atoms(select(root), read_declarations(root), Path(folder))
        rankings = {
            "`callsheet atom search`": {
                query: [match.id for match in rank(query, trusted, Path(folder), TOP)] for query in wanted
            },
            "Substring scoring": {query: by_substring(query, trusted, meta) for query in wanted},
        }
    print(f"{len(wanted)} requests (model-labelled) over {len(trusted)} atoms\n")
    print("| Ranking | Right atom first | In the top five |\n|---|---|---|")
    for name, ranked in rankings.items():
        first = sum(ranked[query][:1] == [atom] for query, atom in wanted.items())
        print(f"| {name} | {first} | {sum(atom in ranked[query] for query, atom in wanted.items())} |")


if __name__ == "__main__":
    main()
