"""Phones the Pipecat example, healthy and with each fault, and counts the calls that got the right verdict.

    make .venv/pipecat/.ready
    .venv/pipecat/bin/python -m benchmarks.calls.pipecat [TRANSPORT | FAULT | TRANSPORT/FAULT ...]

With --untimed it makes one short call over each transport, and one to the mute agent, and sets no time limit.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from benchmarks.voice.running import percentile, print_header, print_row, turns
from callsheet.model.results import Result
from callsheet.runs.store.results_file import read_results
from examples.pipecat.run import FAULTS, FOLDER, serving

ADDRESSES = {
    "websocket": "pipecat:ws://{}/ws",
    "twilio": "twilio:ws://{}/twilio",
    "webrtc": "pipecat:http://{}/api/offer",
}
LAYERS = {
    "deaf": "hearing",
    "mute": "speech",
    "no-barge-in": "turn-taking",
    "no-greeting": "turn-taking",
    "slow-hearing": "latency",
}
BUSY = "machine-busy"
TRIES = 3
QUIET_LOAD, QUIET_WAIT_SECONDS = 2.0, 600


@dataclass(frozen=True)
class Row:
    transport: str
    fault: str
    calls: int = 1

    def __str__(self) -> str:
        return f"{self.transport}/{self.fault}"

    @property
    def expected(self) -> str:
        if (self.transport, self.fault) == ("twilio", "deaf"):
            return "fail in reply"  # A telephone line carries no transcript, so it cannot show the cause.
        return f"fail in {LAYERS[self.fault]}" if self.fault in LAYERS else "pass"


ROWS = [
    *(Row(transport, "healthy", 20) for transport in ("websocket", "twilio")),
    Row("webrtc", "healthy", 5),
    *(Row(transport, fault, 5) for fault in FAULTS for transport in ("websocket", "twilio")),
]
UNTIMED_ROWS = [*(Row(transport, "healthy") for transport in ADDRESSES), Row("websocket", "mute")]


def timed_case() -> dict[str, Any]:
    """The example's own barge-in: a greeting, a question, and a request one second into the answer."""
    suite = yaml.safe_load((FOLDER / "suite.yaml").read_text())
    return {"within": suite["within"], "allow": suite["allow"], **suite["cases"][0]}


def untimed_case(row: Row) -> dict[str, Any]:
    question = {"utterance": "what is the weather in Miami", "reply": {"contains": "sunny"}}
    call = {} if row.transport == "twilio" else {"tool": "get_weather", "args": {"city": "Miami"}}
    return {"turns": [{"wait": 20, "reply": {"contains": "kitchen"}}, question | call]}


def phone(agent: str, row: Row, case: dict[str, Any]) -> Sequence[Result]:
    """The row's calls, one after another, from one `callsheet run`."""
    target = ADDRESSES[row.transport].format(agent) + (f"?fault={row.fault}" if row.fault in LAYERS else "")
    with tempfile.TemporaryDirectory() as folder:
        cases = [case | {"id": f"call-{number}"} for number in range(row.calls)]
        Path(folder, "suite.json").write_text(json.dumps(cases))
        flags = ["--target", target, "--jobs", "1", "-o", "results.json"]
        command = [sys.executable, "-m", "callsheet", "run", "suite.json", *flags]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1, 3):
            sys.exit(f"callsheet run exited with {done.returncode}:\n{done.stdout}{done.stderr}")
        results = read_results(Path(folder, "results.json")).results
    if any(verdict(each) not in (row.expected, BUSY) for each in results):
        print(f"{row}:\n{done.stdout}", file=sys.stderr)
    return results


def verdict(result: Result) -> str:
    if result.outcome == "error" and any(each.rule == BUSY for each in result.findings):
        return BUSY
    return "pass" if result.outcome == "pass" else f"{result.outcome} in {result.layer}"


def spread(seconds: Sequence[float | None]) -> str:
    known = [each for each in seconds if each is not None]
    return f"{percentile(known, 50):.2f}, {percentile(known, 95):.2f}" if known else "–"


def wait_for_a_quiet_machine() -> None:
    """For a while. Calls on a busy one would only add to its load, and could not be judged."""
    give_up = time.monotonic() + QUIET_WAIT_SECONDS
    while os.getloadavg()[0] / (os.cpu_count() or 1) > QUIET_LOAD and time.monotonic() < give_up:
        time.sleep(5)


def is_met(agent: str, row: Row) -> bool:
    """Prints the row. One that fell short only for a busy machine is run again, and printed again."""
    for _ in range(TRIES):
        wait_for_a_quiet_machine()
        results = phone(agent, row, timed_case())
        counts = Counter(map(verdict, results))
        right, busy = counts.pop(row.expected, 0), counts.pop(BUSY, 0)
        wrong = ", ".join(f"{count} {name}" for name, count in counts.items()) or 0
        lives = [turn.live for turn in turns(results) if turn.live]
        print_row(
            *(row.transport, row.fault, row.expected, f"{right} of {row.calls}", busy, wrong),
            spread([each.latency for each in lives if each.caller]),
            spread([each.time_to_stop for each in lives]),
            f"{max((each.load for each in lives), default=0):.1f}",
        )
        if wrong or not busy:
            break
    return right == row.calls


def works(agent: str, row: Row) -> bool:
    """A stall can spoil any one call. Where the machine is too busy to judge, audio must still arrive."""
    for _ in range(TRIES):
        [result] = phone(agent, row, untimed_case(row))
        got = verdict(result)
        print(f"{row}: expected {row.expected}, got {got}", flush=True)
        has_audio = any(turn.live and turn.live.audio_seconds for turn in turns([result]))
        if got == row.expected or (got == BUSY and has_audio):
            return True
        if got == "pass":  # No stall makes a broken agent pass.
            break
    return False


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="run only these rows")
    parser.add_argument("--at-once", type=int, default=1, help="rows to run side by side")
    parser.add_argument("--untimed", action="store_true")
    flags = parser.parse_args()
    rows = [
        row
        for row in (UNTIMED_ROWS if flags.untimed else ROWS)
        if not flags.names or {row.transport, row.fault, str(row)} & set(flags.names)
    ]
    if not rows:
        parser.error(f"no row is named {' or '.join(flags.names)}")
    with serving() as agent, ThreadPoolExecutor(flags.at_once) as pool:
        if not flags.untimed:
            wait_for_a_quiet_machine()
            phone(
                agent, Row("websocket", "healthy"), timed_case()
            )  # Its first call loads code and sentences.
            times = ("Latency p50, p95, s", "Time to stop p50, p95, s")
            print_header(
                "Transport", "Agent", "Expected", "Right", "Too busy", "Wrong", *times, "Load a core"
            )
        outcomes = list(pool.map(partial(works if flags.untimed else is_met, agent), rows))
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
