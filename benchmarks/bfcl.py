"""Callsheet on a real model: BFCL's questions, plain and streamed, and the demo's conversations.

    python -m benchmarks.bfcl                      # SmolLM2-360M behind llama.cpp, 100 questions
    python -m benchmarks.bfcl --size 1.7B --results results/

Every figure is read from the results files of the real command line.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from benchmarks.servers.smollm2 import QUANTIZATIONS, smollm2
from callsheet.conversations import bundled
from callsheet.conversations.suites import load_suites

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "bfcl"
Results = dict[str, Any]


def draw_questions(data: Path, count: int, seed: int) -> list[int]:
    """Indices for `-t`: as many from each category, leaving out flawed rows."""
    by_category: dict[str | None, list[int]] = {}
    for index, case in enumerate(load_suites([data], root=data).cases):
        if not case.skip:
            by_category.setdefault(case.category, []).append(index)
    chance = random.Random(seed)
    shuffled = [chance.sample(indices, len(indices)) for indices in by_category.values()]
    in_turn = [index for index in chain.from_iterable(zip_longest(*shuffled)) if index is not None]
    return sorted(in_turn[:count])


def callsheet(name: str, arguments: list[object], folder: Path) -> Results:
    """Keeps NAME.json and what was printed, NAME.txt, in `folder`."""
    print(f"Running {name}", file=sys.stderr, flush=True)
    command = [sys.executable, "-m", "callsheet", *map(str, arguments), "-o", f"{name}.json"]
    log = folder / f"{name}.txt"
    with log.open("wb") as output:
        code = subprocess.run(command, cwd=folder, stdout=output, stderr=output, check=False).returncode
    if code not in (0, 1, 3):
        sys.exit(f"callsheet exited with {code}:\n{log.read_text(encoding='utf-8')}")
    return json.loads((folder / f"{name}.json").read_text(encoding="utf-8"))


def passed(entries: list[Results]) -> str:
    count = sum(entry["passed"] for entry in entries)
    return f"{count}/{len(entries)} ({count / len(entries):.0%})"


def figures(results: Results) -> dict[str, object]:
    entries, summary = results["test_results"], results["summary"]
    categories = dict.fromkeys(entry["category"] for entry in entries)
    layers = Counter(entry["layer"] for entry in entries if entry["layer"])
    return {
        **{f"`{name}`": passed([e for e in entries if e["category"] == name]) for name in categories},
        "**Passed**": passed(entries),
        "Errors": summary["errors"],
        "Blamed layers": ", ".join(f"{layer} {count}" for layer, count in layers.most_common()) or "none",
        "Seconds a turn, p50": summary["p50_response_time"],
        "Seconds a turn, p95": summary["p95_response_time"],
        "Input tokens": summary.get("input_tokens"),
        "Output tokens": summary.get("output_tokens"),
    }


def print_table(title: str, runs: dict[str, Results]) -> None:
    columns = [figures(results) for results in runs.values()]
    print(f"\n| {title} | {' | '.join(runs)} |\n{'|---' * (len(runs) + 1)}|")
    for row in columns[0]:
        print(f"| {row} | {' | '.join(str(column[row]) for column in columns)} |", flush=True)


def what_was_said(entry: Results) -> tuple[list[tuple[str, str]], str]:
    turns = entry["detail"]["attempts"][0]["transcript"].get("turns", ())
    events = [event for turn in turns for event in turn.get("events", ())]
    calls = [(event["name"], event["arguments"]) for event in events if event["type"] == "call"]
    return calls, "".join(event["text"] for event in events if event["type"] == "text").strip()


def print_agreement(plain: Results, streamed: Results) -> None:
    pairs = list(zip(plain["test_results"], streamed["test_results"], strict=True))
    print()
    for what, view in (
        ("outcome and layer", lambda entry: (entry["outcome"], entry["layer"])),
        ("calls and text", what_was_said),
    ):
        differing = [one["id"] for one, other in pairs if view(one) != view(other)]
        others = f" They differ on {', '.join(differing)}." if differing else ""
        print(
            f"Plain and streamed have the same {what} on {len(pairs) - len(differing)}/{len(pairs)}.{others}"
        )


def measure(options: argparse.Namespace, folder: Path) -> None:
    def on_fresh_server(name: str, *arguments: object) -> Results:
        # A prompt that the server has cached is answered sooner, and sometimes differently.
        with smollm2(options.size) as url:
            target = ["--target", f"openai:{url}", "-j", 1, "--timeout", options.timeout]
            return callsheet(name, [*arguments, *target], folder)

    cases = load_suites([bundled.DEMO / "conversations.yaml"], root=bundled.FOLDER).cases
    categories = options.conversations or dict.fromkeys(case.category for case in cases)
    conversations = on_fresh_server("conversations", "demo", "-c", *categories)
    print_table("Bundled conversations", {"Plain": conversations})

    indices = draw_questions(options.data, options.questions, options.seed)
    questions = ["run", options.data.resolve(), "-t", *indices]
    plain = on_fresh_server("plain", *questions)
    streamed = on_fresh_server("streamed", *questions, "--stream")
    print_table("BFCL", {"Plain": plain, "Streamed": streamed})
    print_agreement(plain, streamed)


def main() -> None:
    parser = argparse.ArgumentParser(description="Run BFCL and the demo's conversations on SmolLM2.")
    parser.add_argument("--size", choices=QUANTIZATIONS, default="360M")
    parser.add_argument("--questions", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--conversations", nargs="+", metavar="CATEGORY", help="default: all")
    parser.add_argument("--timeout", type=float, default=600, help="seconds for each turn")
    parser.add_argument("--data", type=Path, default=DATA, help="BFCL's files, with possible_answer/")
    parser.add_argument("--results", type=Path, help="a folder to keep the results files in")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"{options.data} is not a folder: give BFCL's files with --data")
    # Threads that spin while they wait are several times slower on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    print(f"SmolLM2-{options.size}-Instruct, {QUANTIZATIONS[options.size]}, seed {options.seed}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.results or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        measure(options, folder)


if __name__ == "__main__":
    main()
