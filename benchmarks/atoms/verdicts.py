"""What a dry run finds in the real atoms, and how long it takes: python -m benchmarks.atoms.verdicts"""

import ast
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.atoms.corpus import atoms_root, tools_python

ROUNDS = 5


def dry_run_seconds(root: Path, folder: str, *flags: str) -> float:
    """The whole command, with its start-up and its report."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "callsheet", "atom", "test", "--all", "--root", root, *flags]
    finished = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if finished.returncode != 1:
        sys.exit(f"the dry run exited with {finished.returncode}: {finished.stderr.decode()}")
    return time.perf_counter() - started


def bare_seconds(files: list[Path]) -> float:
    started = time.perf_counter()
    for file in files:
        for _ in ast.walk(ast.parse(file.read_bytes())):
            pass
    return time.perf_counter() - started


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
        dry_run_seconds(root, folder, "-o", "results.json")
        results = json.loads(Path(folder, "results.json").read_bytes())["test_results"]
        pairs = [(dry_run_seconds(root, folder), bare_seconds(files)) for _ in range(ROUNDS)]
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

    ratios = [dry_run / bare for dry_run, bare in pairs]
    dry_run, bare = (statistics.median(column) for column in zip(*pairs, strict=True))
    print(
        f"\n`atom test --all`: {dry_run:.2f} s. Bare parse and walk: {bare:.2f} s. Medians of {ROUNDS} pairs."
    )
    print(f"Ratio: {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}).")


if __name__ == "__main__":
    main()
