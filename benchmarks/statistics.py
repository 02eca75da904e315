"""Seeded simulations of the intervals and of `compare --significant`: python -m benchmarks.statistics"""

import random

from callsheet.model.process import ProcessDetail
from callsheet.model.results import Key, Result, Run
from callsheet.runs.analysis.compare import compare, comparison_exit_code
from callsheet.runs.analysis.statistics import rate_over_cases

# A flaky assistant: each case has a chance of passing of its own, drawn from a beta distribution.
SHAPE = (2.0, 0.5)
TRUE_RATE = SHAPE[0] / sum(SHAPE)


def coverage(*, cases: int, repeats: int, trials: int) -> float:
    """How often, in percent, the interval holds the true rate."""
    chance, hits = random.Random(1), 0
    for _ in range(trials):
        odds = [chance.betavariate(*SHAPE) for _ in range(cases)]
        rate = rate_over_cases([(sum(chance.random() < p for _ in range(repeats)), repeats) for p in odds])
        hits += rate.low <= 100 * TRUE_RATE <= rate.high
    return 100 * hits / trials


def alarm_rate(*, drop: float, trials: int, cases: int = 200) -> float:
    """How often, in percent, `compare --significant` fails when the true rate falls by `drop`."""
    chance, alarms = random.Random(2), 0

    def run(odds: list[float]) -> Run:
        outcomes = ("pass" if chance.random() < p else "fail" for p in odds)
        results = (
            Result(key=Key("", str(n)), number=n, outcome=o, detail=ProcessDetail())
            for n, o in enumerate(outcomes)
        )
        return Run(kind="run", results=tuple(results))

    for _ in range(trials):
        odds = [chance.betavariate(*SHAPE) for _ in range(cases)]
        comparison = compare(run(odds), run([p * (1 - drop / TRUE_RATE) for p in odds]))
        alarms += comparison_exit_code(comparison, significant=True) != 0
    return 100 * alarms / trials


if __name__ == "__main__":
    print("| Simulation | Result |\n|---|---|")
    for cases, repeats in ((20, 1), (200, 1), (20, 5), (200, 5)):
        covered = coverage(cases=cases, repeats=repeats, trials=4000)
        print(f"| Interval covers the true rate: {cases} cases × {repeats} | {covered:.1f}% |")
    print(f"| False alarm on an unchanged assistant, 200 cases | {alarm_rate(drop=0, trials=2000):.1f}% |")
    print(f"| A 15-point drop is caught, 200 cases | {alarm_rate(drop=0.15, trials=2000):.1f}% |")
