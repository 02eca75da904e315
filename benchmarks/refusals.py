"""How soon a small suite that expands past the limit of cases is refused: python -m benchmarks.refusals"""

import argparse
import json
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.speed.__main__ import Cost, in_turns, measure

REFUSED = 2


def wordings(count: int, name: str = "w") -> list[str]:
    return [f"{name} {number}" for number in range(count)]


def multiplying(name: str) -> dict:
    return {"turns": [{"utterance": wordings(100, name), "tool": None}] * 2}


def aliased(case: dict, times: int) -> str:
    return f"- &case {json.dumps(case)}\n" + "- *case\n" * times


MULTIPLYING = json.dumps([multiplying(f"c{number}") for number in range(101)], indent=1)
FILES = {
    "One case with a misspelt key (the floor)": ("suite.yaml", "- {utterance: hi, tol: null}"),
    "101 cases of 100 × 100 wordings, in YAML": ("suite.yaml", MULTIPLYING),
    "The same, in JSON": ("suite.json", MULTIPLYING),
    "101 aliases of a case of 10,000 wordings": (
        "suite.yaml",
        aliased({"utterance": wordings(10_000), "tool": None}, 101),
    ),
    "10,000 aliases of a case of 100 wordings": (
        "suite.yaml",
        aliased({"utterance": wordings(100), "tool": None}, 10_000),
    ),
    "One case of 300 turns that share 10,000 wordings": (
        "suite.yaml",
        f"x-said: &said {json.dumps(wordings(10_000))}\ncases:\n- turns:\n"
        + "  - {utterance: *said, tool: null}\n" * 300,
    ),
    "1,000,000 aliases of a plain case": (
        "suite.yaml",
        aliased({"utterance": "hi", "tool": None}, 1_000_000),
    ),
}


def refusal(path: Path) -> Cost:
    """In CPU time, since the whole of it is shorter than a busy machine's delays."""
    before = os.times()
    cost = measure(
        sys.executable, "-m", "callsheet", "run", path, "--list", folder=path.parent, exit_code=REFUSED
    )
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(seconds, cost.megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    with tempfile.TemporaryDirectory() as work:
        runs = {}
        for number, (title, (name, text)) in enumerate(FILES.items()):
            (path := Path(work, f"{number}-{name}")).write_text(text)
            runs[title] = partial(refusal, path)
        costs = in_turns(parser.parse_args().rounds, **runs)
    floor = next(iter(costs.values()))
    print("| File | Size | CPU time | Ratio | Peak memory |\n|---|---|---|---|---|")
    for title, (seconds, megabytes) in costs.items():
        size = f"{len(FILES[title][1]) / 1000:,.0f} kB"
        print(f"| {title} | {size} | {seconds:.2f} s | {seconds / floor.seconds:.1f}× | {megabytes:.0f} MB |")


if __name__ == "__main__":
    main()
