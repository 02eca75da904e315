"""Each contender is timed as a whole process, in turns, against one loopback server. Medians are shown.

Callsheet is measured as pip installs it into a new environment, with no extras.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.environments import environment
from benchmarks.speed.server import DELAY_SECONDS
from benchmarks.speed.workload import AT_ONCE, suite

ROOT = Path(__file__).parents[2]
PEER = "pydantic-evals==2.82.0"
CASES = 10_000


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(*command: object, folder: Path = ROOT, exit_code: int = 0) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen([str(part) for part in command], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != exit_code:
        sys.exit(f"{command} exited {process.returncode}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6)


def in_turns(rounds: int, **contenders) -> dict[str, Cost]:
    costs = [{name: run() for name, run in contenders.items()} for _ in range(rounds)]
    return {
        name: Cost(*map(median, zip(*(each[name] for each in costs), strict=True))) for name in contenders
    }


def install(folder: Path) -> tuple[Path, list[float]]:
    """The new environment's programs, and the megabytes that the install added to it."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    before = sizes(packages)
    pip = [folder / "bin/python", "-m", "pip", "install", "-q", "-c", ROOT / "requirements-dev.txt", ROOT]
    subprocess.run(pip, check=True)
    return folder / "bin", [(now - then) / 1e6 for now, then in zip(sizes(packages), before, strict=True)]


def sizes(folder: Path) -> tuple[int, int]:
    """Bytes in files, and in the disk blocks that hold them."""
    found = [path.stat() for path in folder.rglob("*")]
    return sum(each.st_size for each in found), sum(each.st_blocks * 512 for each in found)


def row(name: str, figure: str) -> None:
    print(f"| {name} | {figure} |", flush=True)


def report(url: str, work: Path, rounds: int) -> None:
    programs, installed = install(work / "venv")
    peer_python = environment("pydantic-evals", [PEER, f"aiohttp=={version('aiohttp')}"])

    def ours(count: int, path: str = "/v1", at_once: int = AT_ONCE) -> Cost:
        if not (file := work / f"{count}.yaml").exists():
            file.write_text(suite(count))
        flags = ("--target", f"openai:{url}{path}", "-j", at_once, "-o", "out.json")
        return measure(programs / "callsheet", "run", file.name, *flags, folder=work)

    print("| Measure | Result |\n|---|---|")
    small = in_turns(
        rounds,
        floor=lambda: measure(programs / "python", "-m", "benchmarks.speed.floor", f"{url}/v1", CASES),
        ours=lambda: ours(CASES),
    )
    peer = measure(peer_python, "-m", "benchmarks.speed.peer", f"{url}/v1", CASES)
    large = ours(10 * CASES)
    for name, cost, base in (
        ("10,000 cases: bare aiohttp (the floor)", small["floor"], "floor"),
        ("10,000 cases: Callsheet", small["ours"], "floor"),
        ("10,000 cases: pydantic-evals", peer, "floor"),
        ("100,000 cases: Callsheet, against its own 10,000", large, "ours"),
    ):
        row(
            name, f"{cost.seconds / small[base].seconds:.2f}× ({cost.seconds:.1f} s), {cost.megabytes:.0f} MB"
        )
    start = in_turns(
        15,
        ours=lambda: measure(programs / "callsheet", "--help"),
        floor=lambda: measure(programs / "python", "-c", "import aiohttp"),
    )
    row(
        "`callsheet --help`, against `import aiohttp`",
        f"{start['ours'].seconds / start['floor'].seconds:.2f}×",
    )
    for at_once in (1, AT_ONCE):
        ours(50 * at_once, "/slow/v1", at_once)
        reported = json.loads((work / "out.json").read_bytes())["summary"]["stages"]["routing"]["p50"]
        row(
            f"Median latency shown for a 50 ms server, `-j {at_once}`",
            f"{(reported - DELAY_SECONDS) * 1000:+.1f} ms",
        )
    row("Core install", "{:.1f} MB of files, {:.1f} MB of disk blocks".format(*installed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="for Callsheet and the floor at 10,000 cases")
    rounds = parser.parse_args().rounds
    serving = [sys.executable, "-m", "benchmarks.speed.server"]
    with (
        tempfile.TemporaryDirectory() as work,
        subprocess.Popen(serving, stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            report(server.stdout.readline().strip(), Path(work), rounds)
        finally:
            server.kill()


if __name__ == "__main__":
    main()
