"""Computes the HTML report's charts. Positions are in percent, so a chart fits any width."""

import math
import re
from collections import Counter, defaultdict
from typing import NamedTuple

from callsheet.model.results import Run
from callsheet.model.rules import NO_CALL, SLOW_SECONDS
from callsheet.runs.analysis.routing import Routing
from callsheet.runs.analysis.statistics import Rate
from callsheet.runs.analysis.summary import Summary, figures_of
from callsheet.runs.analysis.tally import Spread, grouped
from callsheet.runs.reports.overview import time_rows
from callsheet.runs.reports.phrases import side_name

MOST_TOOLS = 20
_FEW_TOOLS = 8
_MOST_IN_A_NARROW_PANEL = 12
_NOISE_LEVEL = re.compile(r"(?:^|, )(?:SNR (-?\d+(?:\.\d+)?) dB|clean)$")  # The end of a condition.


class Cell(NamedTuple):
    called: str
    times: int
    heat: int  # 1 to 4, by its share of the row.


class HeatMap(NamedTuple):
    names: list[str]
    rows: dict[str, list[Cell]]
    others: int  # Tools that are not on the map.
    hidden_confusions: int

    @property
    def is_wide(self) -> bool:
        return len(self.names) > _MOST_IN_A_NARROW_PANEL


def heat_map(routing: Routing) -> HeatMap | None:
    """The confused tools, most confused first where not all fit; every tool where there are few."""
    every = {name for cell in routing.matrix for name in cell}
    chosen: set[str] = set(every) if len(every) <= _FEW_TOOLS else set()
    for cell in routing.confused:
        if len(chosen.union(cell)) <= MOST_TOOLS:
            chosen.update(cell)
    if len(chosen) < 2:
        return None
    names = sorted(chosen, key=lambda name: (name == NO_CALL, name))
    totals: Counter[str] = Counter()
    for (expected, _), times in routing.matrix.items():
        totals[expected] += times

    def cell_at(expected: str, called: str) -> Cell:
        times = routing.matrix.get((expected, called), 0)
        return Cell(called, times, math.ceil(4 * times / (totals[expected] or 1)))

    rows = {expected: [cell_at(expected, called) for called in names] for expected in names}
    hidden = sum(not chosen.issuperset(cell) for cell in routing.confused)
    return HeatMap(names, rows, len(every - chosen), hidden)


class Latency(NamedTuple):
    targets: dict[str, dict[str, Spread]]  # The stages of each, and last its totals.
    limit: float
    scale: float  # The seconds at the chart's right edge.


def latency(run: Run, summary: Summary) -> Latency | None:
    if run.kind != "run" or not (summary.overall.times or summary.overall.call_times):
        return None
    targets = {}
    by_target = grouped(run.results, lambda result: result.key.target)
    for name, results in by_target.items():
        figures = figures_of(results) if len(by_target) > 1 else summary.overall
        if rows := time_rows(figures):
            targets[name] = rows
    limit = run.policy.budget or SLOW_SECONDS
    slowest = max(spread.p95 for stages in targets.values() for spread in stages.values())
    # A limit far above every bar would flatten them all, so it is then left off the chart.
    return Latency(targets, limit, 1.08 * (slowest if 0 < slowest < limit / 10 else max(slowest, limit)))


class Point(NamedTuple):
    x: float
    level: str
    rate: Rate


class Noise(NamedTuple):
    levels: dict[str, float]  # Each label and its position, quietest first.
    series: dict[str, list[Point]]  # By target and voice.


def noise(run: Run, summary: Summary) -> Noise | None:
    rates: dict[str, dict[float, Rate]] = defaultdict(dict)
    for (target, condition), figures in summary.sides.items():
        if figures.rate and (level := _NOISE_LEVEL.search(condition)):
            name = side_name(run, target, condition[: level.start()])
            rates[name][float(level[1] or "inf")] = figures.rate
    ratios = sorted({ratio for each in rates.values() for ratio in each}, reverse=True)
    if len(ratios) < 2:
        return None
    labels = {ratio: "clean" if ratio == math.inf else f"{ratio:g} dB" for ratio in ratios}
    levels = {labels[ratio]: 10 + 90 * (index + 0.5) / len(ratios) for index, ratio in enumerate(ratios)}
    step = min(2, 30 / len(ratios) / len(rates))  # Series stand a little apart, so their intervals show.
    series = {
        name: [
            Point(levels[labels[ratio]] + step * (index - (len(rates) - 1) / 2), labels[ratio], each[ratio])
            for ratio in ratios
            if ratio in each
        ]
        for index, (name, each) in enumerate(rates.items())
    }
    return Noise(levels, series)
