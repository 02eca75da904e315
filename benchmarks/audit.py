"""Auditing a suite against running them on an instant server. Whole processes, in turns; medians."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.__main__ import in_turns, measure
from benchmarks.speed.workload import AT_ONCE, suite

CASES = 1000
CALLSHEET = (sys.executable, "-m", "callsheet")


def names_only(count: int) -> str:
    return re.sub(r" +args: .*\n", "", suite(count))


def compare(name: str, text: str, url: str, work: Path, rounds: int) -> None:
    (work / "suite.yaml").write_text(text)
    flags = ("--target", f"openai:{url}/v1", "-j", AT_ONCE, "-o", "out.json")
    costs = in_turns(
        rounds,
        run=lambda: measure(*CALLSHEET, "run", "suite.yaml", *flags, folder=work),
        audit=lambda: measure(*CALLSHEET, "audit", "out.json", "-o", "audit.json", folder=work),
    )
    found = json.loads((work / "audit.json").read_bytes())
    run, audit = costs["run"].seconds, costs["audit"].seconds
    caught = f"{found['caught']:,} of {found['total']:,}"
    print(f"| {name} | {caught} | {run:.2f} s | {audit:.2f} s | {audit / run:.2f}× |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    suites = {
        f"{CASES:,} that check tool and argument": suite(CASES),
        f"{CASES:,} that check tool names only": names_only(CASES),
        f"{8 * CASES:,} that check tool names only": names_only(8 * CASES),
    }
    serving = [sys.executable, "-m", "benchmarks.speed.server"]
    with (
        tempfile.TemporaryDirectory() as work,
        subprocess.Popen(serving, stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            url = server.stdout.readline().strip()
            print("| Cases | Caught | Run | Audit | Ratio |\n|---|---|---|---|---|")
            for name, text in suites.items():
                compare(name, text, url, Path(work), rounds)
        finally:
            server.kill()


if __name__ == "__main__":
    main()
