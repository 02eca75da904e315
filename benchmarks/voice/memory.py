"""Peak memory as a spoken run grows, and what the cache saves: `python -m benchmarks.voice.memory`.

Piper and Whisper are the embedded ones, so the peak includes both models.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.voice import running
from callsheet.support.sample_process import sample_process


def peak_megabytes(folder: Path, *flags: str) -> float:
    with subprocess.Popen(
        running.command("clips.json", *flags), cwd=folder, stdout=subprocess.DEVNULL
    ) as run:
        _, status, usage = os.wait4(run.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit("the run did not reach a verdict on every clip")
    return usage.ru_maxrss / 1024


def cached(folder: Path) -> set[tuple[Path, int]]:
    return {(file, file.stat().st_mtime_ns) for file in folder.glob(".callsheet/utterances/*/*.wav")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", nargs="+", type=int, default=(10, 100))
    arguments = parser.parse_args()
    running.print_header("Clips", "Run", "Utterances synthesised", "Peak memory")
    with running.project() as folder, sample_process() as url:
        flags = ("--target", f"openai:{url}/v1", "--tools", "tools.json", "--no-blame")
        runs = [(count, "first") for count in arguments.clips] + [(arguments.clips[0], "second")]
        for count, name in runs:
            # No two sizes share an utterance, so each first run starts with nothing cached.
            cases = [{"utterance": f"what is {count} plus {n}", "tool": "calculate"} for n in range(count)]
            (folder / "clips.json").write_text(json.dumps(cases))
            before = cached(folder)
            megabytes = peak_megabytes(folder, *flags)
            running.print_row(count, name, len(cached(folder) - before), f"{megabytes:.0f} MB")


if __name__ == "__main__":
    main()
