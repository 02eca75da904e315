"""How many warnings are real: python -m benchmarks.atoms.precision [--show]

It draws 20 findings for each warning rule, and looks up their labels, which a model gave after reading the
code. `--show` prints the drawn findings. One with no label counts as not real.
"""

import json
import random
import sys
from pathlib import Path

from benchmarks.atoms.corpus import atoms_root
from callsheet.atoms.dry_run import inspect_atoms
from callsheet.atoms.layout import select
from callsheet.atoms.rules import DEEPER
from callsheet.atoms.seed import auth_types_of, read_declarations

DRAWN = 20
SEED = 1


def main() -> None:
    root = atoms_root()
    labels = json.loads(Path(__file__).with_name("labels.json").read_bytes())["is_real"]
    inspections = list(inspect_atoms(select(root), auth_types_of(read_declarations(root))))
    rows = []
    for rule in (rule for rule, severity in DEEPER.items() if severity == "warning"):
        found = sorted(
            f"{each.atom.id}:{finding.line}: {finding.message}"
            for each in inspections
            for finding in each.findings
            if finding.rule == rule
        )
        drawn = random.Random(SEED).sample(found, min(DRAWN, len(found)))
        verdicts = [labels.get(rule, {}).get(finding) for finding in drawn]
        rows.append(
            f"| `{rule}` | {len(found)} | {len(drawn)} | {verdicts.count(True)} | {verdicts.count(None)} |"
        )
        if "--show" in sys.argv:
            print("".join(f"{rule} {finding}\n" for finding in drawn), end="")
    print(
        "| Rule | Findings | Drawn | Real (model-labelled) | Unlabelled |\n|---|---|---|---|---|",
        *rows,
        sep="\n",
    )


if __name__ == "__main__":
    main()
