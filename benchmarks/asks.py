"""How often `asks: true` accepts each kind of assistant turn, beside a bare question mark.

The turns come from Google's Schema-Guided Dialogue set (CC BY-SA 4.0).
"""

import argparse
import hashlib
import json
import time
from collections.abc import Iterable
from pathlib import Path

from callsheet.conversations.checks.questions import requests_in

TURNS = Path(__file__).parents[2] / "shared" / "data" / "sgd" / "turns.jsonl"
KINDS = ("request", "confirm", "closing", "statement")
KIND_OF_ACTS = {
    frozenset({"REQUEST"}): "request",
    frozenset({"CONFIRM"}): "confirm",
    frozenset({"REQ_MORE"}): "closing",
    frozenset({"REQ_MORE", "NOTIFY_FAILURE"}): "closing",
    frozenset({"GOODBYE"}): "statement",
    frozenset({"INFORM"}): "statement",
    frozenset({"NOTIFY_SUCCESS"}): "statement",
    frozenset({"INFORM", "NOTIFY_SUCCESS"}): "statement",
}
Turns = dict[str, str]  # The kind of each distinct text.


def is_held_out(text: str) -> bool:
    """Halves the turns by a seeded hash. They carry no dialogue ids to split by."""
    return hashlib.sha256(f"0:{text}".encode()).digest()[0] % 2 == 1


def turns_of_dialogues(files: Iterable[Path]) -> Turns:
    """Labels the assistant's turns in the set's own files by their dialogue acts."""
    turns = {}
    for file in files:
        for dialogue in json.loads(file.read_bytes()):
            for turn in dialogue["turns"]:
                acts = frozenset(action["act"] for frame in turn["frames"] for action in frame["actions"])
                if turn["speaker"] == "SYSTEM" and acts in KIND_OF_ACTS:
                    turns[turn["utterance"]] = KIND_OF_ACTS[acts]
    return turns


def print_rates(name: str, turns: Turns) -> None:
    for rule, accepts in (("`asks`", requests_in), ("question mark", lambda text: "?" in text)):
        cells = []
        for kind in KINDS:
            verdicts = [bool(accepts(text)) for text, label in turns.items() if label == kind]
            cells.append(f"{sum(verdicts) / len(verdicts):.1%} of {len(verdicts):,}")
        print(f"| {name} | {rule} | {' | '.join(cells)} |", flush=True)


def print_growth() -> None:
    """Ten times the text should take ten times as long, whatever it repeats."""
    pieces = (
        "a",
        " ",
        "?",
        "“",
        " 'a",
        "`",
        "\n",
        "http://",
        "please ",
        "what ",
        "anything else, ",
        "Who Is ",
    )
    pieces += ("if you ", "or ", "How can I help? ", "Tell me:\n", "# a\n", "他に", "还有")

    def seconds(text: str) -> float:
        start = time.process_time()
        requests_in(text)
        return time.process_time() - start

    growth = {
        piece: seconds(piece * (200_000 // len(piece)) + "?") / seconds(piece * (20_000 // len(piece)) + "?")
        for piece in pieces
    }
    worst = max(growth, key=growth.__getitem__)
    print(f"\nTen times the text takes at worst {growth[worst]:.1f}× the time (repeats of {worst!r}).")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=Path, default=TURNS)
    parser.add_argument("--dialogues", type=Path, help="a folder of the set's dialogues_*.json, to score too")
    options = parser.parse_args()
    rows = map(json.loads, options.turns.read_text(encoding="utf-8").splitlines())
    turns = {row["text"]: row["kind"] for row in rows}

    print(
        "| Turns | Rule | Requests | Confirmations | Closing offers | Statements |\n|---|---|---|---|---|---|"
    )
    print_rates("Development half", {text: kind for text, kind in turns.items() if not is_held_out(text)})
    print_rates("Held-out half", {text: kind for text, kind in turns.items() if is_held_out(text)})
    print_rates("Both halves", turns)
    if options.dialogues:
        others = turns_of_dialogues(sorted(options.dialogues.glob("dialogues_*.json")))
        print_rates("Other dialogues", {text: kind for text, kind in others.items() if text not in turns})
    print_growth()


if __name__ == "__main__":
    main()
