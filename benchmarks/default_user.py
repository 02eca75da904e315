"""How often the default user's first answer holds the fact that was asked for, and how many facts it tells.

The questions come from Google's Schema-Guided Dialogue set (CC BY-SA 4.0).
"""

import argparse
import asyncio
import hashlib
import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from callsheet.conversations.runner.simulated.default_user import DefaultUser
from callsheet.conversations.runner.simulated.phrasebooks import phrasebook_for
from callsheet.conversations.runner.simulated.picking import Similarity, load_similarity
from callsheet.conversations.runner.simulated.replier import Line
from callsheet.model.case import ANYTHING_GOES, Case, Turn, UserProfile
from callsheet.model.events import Text
from callsheet.model.transcript import Clock, Transcript, TurnRecord

REQUESTS = Path(__file__).parents[2] / "shared" / "data" / "sgd" / "requests.jsonl"


def is_held_out(question: str) -> bool:
    return hashlib.sha256(f"16:{question}".encode()).digest()[0] % 2 == 1


async def facts_told(row: dict[str, Any], similarity: Similarity | None) -> list[str]:
    """The opening line holds the facts that the real user had told by then."""
    facts, book = row["facts"], phrasebook_for("en")
    opening = " ".join(("Hello.", *(book.fact(name, facts[name]) for name in row["told"])))
    case = Case(id="sgd", suite="sgd", turns=(Turn(ANYTHING_GOES, opening),), user=UserProfile(facts))
    turn = TurnRecord(opening, (Text(row["question"]),))
    so_far = Transcript("sgd", Clock(datetime.now(UTC), "UTC"), (turn,))
    answer = await DefaultUser(case, similarity).reply(so_far, is_asked=True)
    line = answer.text if isinstance(answer, Line) else ""
    return [
        name
        for name, value in facts.items()
        if any(book.fact(name, value, is_mine=is_mine) in line for is_mine in (False, True))
    ]


async def measure(rows: list[dict[str, Any]], similarity: Similarity | None) -> str:
    told = [await facts_told(row, similarity) for row in rows]
    right = sum(row["asks_for"] in names for row, names in zip(rows, told, strict=True))
    return f"{right}/{len(rows)} ({right / len(rows):.1%}), {sum(map(len, told)) / len(rows):.2f} facts"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requests", type=Path, nargs="?", default=REQUESTS)
    rows = [json.loads(line) for line in parser.parse_args().requests.read_bytes().splitlines()]
    if (by_meaning := load_similarity()) is None:
        raise SystemExit("MiniLM cannot be loaded: install the `search` extra")
    for name, similarity in (("meaning", by_meaning), ("shared words", None)):
        for half, held_out in (("studied", False), ("held out", True)):
            part = [row for row in rows if is_held_out(row["question"]) == held_out]
            print(f"{name}, {half}: {asyncio.run(measure(part, similarity))}")


if __name__ == "__main__":
    main()
