"""Running `callsheet run --full` as a user would, and printing tables of what it found."""

import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from callsheet.model.results import ConversationDetail, Result
from callsheet.model.transcript import TurnRecord
from callsheet.runs.analysis.speech import hearing_summary
from callsheet.runs.store.results_file import read_results
from callsheet_sample.toolbox import SCHEMAS

COMMANDS = Path(__file__).with_name("commands.yaml")


@contextmanager
def project() -> Iterator[Path]:
    """A fresh folder with the spoken commands, and the sample's tools for them."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "tools.json").write_text(json.dumps(SCHEMAS))
        (folder / COMMANDS.name).write_bytes(COMMANDS.read_bytes())
        yield folder


def command(suite: str, *flags: str | Path) -> list[str | Path]:
    always = ("--full", "--timeout", "300", "-o", "results.json")
    return [sys.executable, "-m", "callsheet", "run", suite, *always, *flags]


def run_spoken(folder: Path, suite: str, *flags: str | Path, may_error: bool = False) -> Sequence[Result]:
    """Failed cases are findings. Anything worse ends the benchmark, since its figures would mean nothing."""
    done = subprocess.run(command(suite, *flags), cwd=folder, capture_output=True, text=True, check=False)
    results = read_results(folder / "results.json").results if done.returncode in (0, 1, 3) else ()
    judged = [result.outcome in ("pass", "fail") for result in results]
    if not any(judged) or not (may_error or all(judged)):
        sys.exit(f"callsheet run exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return results


def turns(results: Iterable[Result]) -> list[TurnRecord]:
    details = [result.detail for result in results if isinstance(result.detail, ConversationDetail)]
    return [turn for detail in details for each in detail.attempts for turn in each.transcript.turns]


def passed(results: Sequence[Result]) -> str:
    return f"{sum(result.outcome == 'pass' for result in results)} of {len(results)}"


def word_error_rate(results: Iterable[Result]) -> str:
    summary = hearing_summary(results)
    return f"{summary.word_error_rate:.1f}%" if summary else "–"


def percentile(values: Sequence[float], percent: int) -> float:
    """By nearest rank."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def print_header(*names: str) -> None:
    print_row(*names)
    print("|" + "---|" * len(names))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
