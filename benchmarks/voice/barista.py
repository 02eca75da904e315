"""Forty coffee orders spoken by people, clean and over kitchen noise: `python -m benchmarks.voice.barista`.

The recordings, their labels and the noise are from Picovoice's speech-to-intent benchmark. An order passes
only if every slot is right and none is added. The labels hold no transcripts, so there is no word error rate.
"""

import argparse
import json
import os
from pathlib import Path
from typing import Any

from benchmarks.voice import running
from callsheet.model.results import ConversationDetail, Result

ROOT = Path(__file__).parents[2]
TARGET = "python:benchmarks.voice.coffee_shop:respond"
SNRS = ("inf", "20", "10", "5")


def suite(data: Path) -> dict[str, Any]:
    values = json.loads((data / "slot-values.json").read_bytes())
    menu = {slot: [value.strip() for value in options] for slot, options in values.items()}
    parameters = {"type": "object", "properties": {slot: {"type": "string"} for slot in menu}}
    return {
        "tools": [{"type": "function", "function": {"name": "orderDrink", "parameters": parameters}}],
        "context": {"menu": menu},
        "cases": [
            {
                "id": Path(clip).stem,
                "audio": str(data / "clips" / clip),
                "tool": label["intent"],
                "args": {slot: value.strip() for slot, value in label["slots"].items()},
                "extra_args": False,
            }
            for clip, label in json.loads((data / "labels.json").read_bytes()).items()
        ],
    }


def slots_right(result: Result) -> list[bool]:
    assert isinstance(result.detail, ConversationDetail)
    (expected,) = result.detail.case.expected_calls()
    ordered = next((call.args for turn in running.turns([result]) for call in turn.calls), None) or {}
    return [ordered.get(slot) == value for slot, value in expected.args.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data" / "barista")
    parser.add_argument("--stt", default="whisper:base", metavar="ENGINE")
    parser.add_argument("--snr", nargs="+", default=SNRS, metavar="DB")
    arguments = parser.parse_args()
    data = arguments.data.resolve()
    if not (data / "labels.json").is_file():
        parser.error(f"there is no labels.json in {data}: give the recordings' folder with --data")
    os.environ["PYTHONPATH"] = str(ROOT)
    running.print_header("Condition", "Orders right", "Slots right")
    with running.project() as folder:
        (folder / "barista.json").write_text(json.dumps(suite(data)))
        noise = ("--noise", data / "kitchen-noise.wav", "--snr", *arguments.snr)
        everything = running.run_spoken(
            folder, "barista.json", "--target", TARGET, "--stt", arguments.stt, *noise
        )
    for condition in dict.fromkeys(result.key.condition for result in everything):
        results = [result for result in everything if result.key.condition == condition]
        slots = [is_right for result in results for is_right in slots_right(result)]
        share = f"{sum(slots)} of {len(slots)} ({sum(slots) / len(slots):.0%})"
        running.print_row(condition, running.passed(results), share)


if __name__ == "__main__":
    main()
