"""From the end of speech to the reply's first audio: `python -m benchmarks.voice.latency`.

The sample serves Whisper base and Piper on Jarvis's media routes, with each of three brains.
"""

import argparse
import os
from contextlib import ExitStack
from pathlib import Path

from benchmarks.servers.smollm2 import smollm2
from benchmarks.voice import running
from callsheet.model.transcript import STAGES
from callsheet.support.sample_process import sample_process

CASES = 20
NATIVE_CASES = 4  # With native tools a turn is so slow that the first few commands have to do.
BRAINS = ("grammar", "tuned", "native")


def measure(title: str, url: str, folder: Path, cases: int) -> None:
    flags = ("--target", f"jarvis:{url}", "--no-blame", "--warm-up", "-t", *map(str, range(cases)))
    results = running.run_spoken(folder, running.COMMANDS.name, *flags, may_error=True)  # A small model may.
    turns = [turn for turn in running.turns(results) if not turn.outage]
    columns = [[turn.stages[stage] for turn in turns if stage in turn.stages] for stage in STAGES]
    spreads = [
        f"{running.percentile(seconds, 50):.2f} / {running.percentile(seconds, 95):.2f}" if seconds else "–"
        for seconds in (*columns, [turn.seconds for turn in turns])
    ]
    running.print_row(title, running.passed(results), running.word_error_rate(results), *spreads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--brains", nargs="+", choices=BRAINS, default=BRAINS)
    parser.add_argument("--cases", type=int, choices=range(1, CASES + 1), default=CASES, metavar="N")
    arguments = parser.parse_args()
    brains, cases = arguments.brains, arguments.cases
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[2])  # For the tuned sample's process.
    print("Seconds, as p50 / p95.\n")
    stages = (stage.replace("_", " ").capitalize() for stage in STAGES)
    running.print_header("Brain", "Passed", "Word errors", *stages, "Whole turn")
    with running.project() as folder, ExitStack() as servers:
        if "grammar" in brains:
            with sample_process("--speech") as url:
                measure("Sentence grammar", url, folder, cases)
        if {"tuned", "native"} & set(brains):
            model = servers.enter_context(smollm2("1.7B"))
        if "tuned" in brains:
            with sample_process("--llm", model, module="benchmarks.voice.tuned_sample") as url:
                measure("SmolLM2 1.7B, tuned", url, folder, cases)
        if "native" in brains:
            with sample_process("--speech", "--llm", model) as url:
                measure("SmolLM2 1.7B, native tools", url, folder, min(cases, NATIVE_CASES))


if __name__ == "__main__":
    main()
