"""How far the times that a call reports are from the truth: `python -m benchmarks.calls.timing [CALLS ...]`.

This process is the scripted agent, and logs when it really heard, spoke and stopped. `callsheet run` phones
it from another, in real time, CALLS calls at once. Each call asks a question, and interrupts the answer.
Speech is transcribed by a stub, since that happens off the clock and would only make the benchmark longer.
"""

import argparse
import asyncio
import json
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil
from aiohttp import web

from benchmarks.servers.scripted_agent import PipecatCall, Reply, Script, application, speech
from benchmarks.voice.running import percentile, print_header, print_row, turns
from callsheet.model.results import Result
from callsheet.runs.store.results_file import read_results

ROUNDS_UP_TO = 24  # With fewer calls at once than this, there are up to three rounds of them.
FORECAST = "It is sunny in Boston today. Tomorrow will bring heavy rain and a strong wind from the east."
TIMER = "Your timer is set."
TURNS = [
    {"utterance": "what is the weather in Boston", "tool": "note"},
    {"utterance": "please set a timer for five minutes", "interrupt": 1, "tool": "note"},
]


class NumberedReplies:
    """Each reply reports a call with its own number, by which its turn is found in the results."""

    def __init__(self) -> None:
        self._numbers, self._random = count(), random.Random(0)

    def __iter__(self) -> Iterator[Reply]:
        for text in (FORECAST, TIMER):
            call = ("note", {"number": next(self._numbers)}, "ok")
            yield Reply(text, delay=self._random.uniform(0.6, 1.2), call=call)


async def transcribe(request: web.Request) -> web.Response:
    await request.read()
    return web.json_response({"text": TIMER})


async def run_calls(script: Script, calls: int, at_once: int, folder: Path) -> tuple[list[Result], int]:
    """The results, and the most memory that `callsheet run` held, in bytes."""
    app = application(script)
    app.router.add_post("/v1/audio/transcriptions", transcribe)
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    address = f"127.0.0.1:{runner.addresses[0][1]}"
    cases = [{"id": f"call-{number}", "turns": TURNS} for number in range(calls)]
    (folder / "suite.json").write_text(json.dumps({"cases": cases}))
    flags = ["--target", f"pipecat:ws://{address}/pipecat", "--stt", f"openai:http://{address}/v1"]
    command = [sys.executable, "-m", "callsheet", "run", "suite.json", *flags, "-j", str(at_once)]
    with (folder / "log").open("w") as log:
        process = await asyncio.create_subprocess_exec(
            *command, "-o", "results.json", cwd=folder, stdout=log, stderr=log
        )
        memory = 0
        while process.returncode is None:
            with suppress(psutil.NoSuchProcess):
                memory = max(memory, psutil.Process(process.pid).memory_info().rss)
            await asyncio.sleep(0.25)
    await runner.cleanup()
    if process.returncode not in (0, 1, 3) or not script.timings:
        sys.exit(f"callsheet run exited with {process.returncode}:\n{(folder / 'log').read_text()}")
    return list(read_results(folder / "results.json").results), memory


def errors_of(results: list[Result], script: Script) -> tuple[list[float], list[float]]:
    """Reported less true, for latency and for time to stop. Turns that were not judged count too."""
    truths = {each.reply.call[1]["number"]: each for each in script.timings if each.reply.call}
    latencies, stops = [], []
    for turn in turns(results):
        if turn.live and turn.calls and (truth := truths.get((turn.calls[0].args or {}).get("number"))):
            if turn.live.latency is not None:
                latencies.append(turn.live.latency - truth.latency)
            if turn.live.time_to_stop is not None and truth.time_to_stop is not None:
                stops.append(turn.live.time_to_stop - truth.time_to_stop)
    return latencies, stops


def in_words(errors: list[float], expected: int) -> str:
    if not errors:
        return f"none of {expected} measured"
    p50, p95 = (1000 * percentile([abs(each) for each in errors], percent) for percent in (50, 95))
    return f"{p50:.0f} / {p95:.0f} ms ({len(errors)} of {expected})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", nargs="*", type=int, default=[8, 50], help="how many calls at once")
    arguments = parser.parse_args()
    for text in (FORECAST, TIMER):
        speech(text, PipecatCall.rate)  # Or the agent would stall in its first call.
    times = ("Latency error, p50 / p95", "Time to stop error, p50 / p95", "Latest frame")
    print_header("Calls at once", *times, "Outcomes", "Peak memory")
    for at_once in arguments.calls:
        calls = at_once * min(max(ROUNDS_UP_TO // at_once, 1), 3)
        script = Script(NumberedReplies())
        with tempfile.TemporaryDirectory() as folder:
            results, memory = asyncio.run(run_calls(script, calls, at_once, Path(folder)))
        latencies, stops = errors_of(results, script)
        lateness = max((each.live.lateness for each in turns(results) if each.live), default=0)
        outcomes = Counter(each.blamed.rule if each.blamed else each.outcome for each in results)
        print_row(
            at_once,
            in_words(latencies, len(TURNS) * calls),
            in_words(stops, calls),
            f"{lateness * 1000:.0f} ms",
            ", ".join(f"{number} {name}" for name, number in outcomes.most_common()),
            f"{memory / 2**20:.0f} MB",
        )


if __name__ == "__main__":
    main()
