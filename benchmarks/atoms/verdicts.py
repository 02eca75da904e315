"""What a dry run finds in the real atoms, and how long it takes: python -m benchmarks.atoms.verdicts"""

import ast
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from benchmarks.atoms.corpus import atoms_root, tools_python

ROUNDS = 3


def timed(work: Callable[[], None]) -> tuple[float, float]:
    """Wall seconds, and CPU seconds with those of child processes."""
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - wall, sum(os.times()[:4]) - cpu


def dry_run(root: Path, folder: str, *flags: str) -> None:
    """The whole command, with its start-up and its report."""
    command = [sys.executable, "-m", "callsheet", "atom", "test", "--all", "--root", root, *flags]
    finished = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if finished.returncode != 1:
        sys.exit(f"the dry run exited with {finished.returncode}: {finished.stderr.decode()}")


def parse_and_walk(files: list[Path]) -> None:
    for file in files:
        for _ in ast.walk(ast.parse(file.read_bytes())):
            pass


def undefined_by_pyflakes(root: Path) -> set[tuple[str, int]]:
    said = subprocess.run(
        [tools_python(), "-m", "pyflakes", root], capture_output=True, text=True, check=False
    ).stdout
    return {
        (file, int(line)) for file, line in re.findall(r"^(.+):(\d+):\d+: undefined name", said, re.MULTILINE)
    }


def has_helper_first(file: Path) -> bool:
    names = [node.name for node in ast.parse(file.read_bytes()).body if isinstance(node, ast.FunctionDef)]
    return file.stem in names[1:]


def main() -> None:
    root = atoms_root()
    files = sorted(file for file in root.glob("*/*.py") if file.name != "__init__.py")
    with tempfile.TemporaryDirectory() as folder:
        dry_run(root, folder, "-o", "results.json")
        results = json.loads(Path(folder, "results.json").read_bytes())["test_results"]
        pairs = [
            (timed(lambda: dry_run(root, folder)), timed(lambda: parse_and_walk(files)))
            for _ in range(ROUNDS)
        ]
    findings = [finding for result in results for finding in result["findings"]]

    def files_with(rule: str) -> set[str]:
        return {each["file"] for each in findings if each["rule"] == rule}

    outcomes = Counter(result["outcome"] for result in results)
    print(f"{len(results):,} atoms: {outcomes['pass']} pass, {outcomes['fail']} fail\n")
    print("| Rule | Severity | Files | Findings |\n|---|---|---|---|")
    for (severity, rule), count in sorted(
        Counter((each["severity"], each["rule"]) for each in findings).items()
    ):
        print(f"| `{rule}` | {severity} | {len(files_with(rule))} | {count} |")

    ours = {(each["file"], each["line"]) for each in findings if each["rule"] == "undefined-name"}
    theirs = undefined_by_pyflakes(root)
    print(f"\nUndefined names by pyflakes: {len(theirs)} lines in {len({file for file, _ in theirs})} files.")
    print(f"Of those, {len(theirs - ours)} are missed. {len(ours - theirs)} other lines are reported.")
    helper_first = {str(file) for file in files if has_helper_first(file)}
    reasons = Counter(
        rule
        for _, rule in {
            (each["file"], each["rule"])
            for each in findings
            if each["file"] in helper_first and each["severity"] == "error"
        }
    )
    print(f"{len(helper_first)} files have a helper first, and fail on {dict(sorted(reasons.items()))}")

    print(f"\n| Median of {ROUNDS} pairs | `atom test --all` | Bare parse and walk | Ratio (range) |")
    print("|---|---|---|---|")
    for index, clock in enumerate(("Wall", "CPU")):
        seconds = [(full[index], bare[index]) for full, bare in pairs]
        medians = " | ".join(f"{statistics.median(column):.2f} s" for column in zip(*seconds, strict=True))
        ratios = [full / bare for full, bare in seconds]
        ratio = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"| {clock} | {medians} | {ratio} |")


if __name__ == "__main__":
    main()
