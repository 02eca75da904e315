"""Turns a live call into the data from which the HTML report's script draws its timeline."""

import math
from collections.abc import Sequence
from typing import Any

from callsheet.model.findings import Finding
from callsheet.model.live import LEVEL_SECONDS
from callsheet.runs.reports.html.audio import Clips
from callsheet.runs.reports.timeline import CallTurn, Mark, fault_in, marks_of
from callsheet.support.text import excerpt, printable

_LONGEST_LABEL = 300
_MOST_TICKS = 120


def call_data(call: Sequence[CallTurn], findings: Sequence[Finding], clips: Clips) -> dict[str, Any]:
    last, fault = call[-1].live, fault_in(call, findings)
    seconds = max(last.end, 1)
    step = max(2, math.ceil(seconds / _MOST_TICKS))
    return {
        "seconds": seconds,
        "ticks": list(range(0, math.floor(seconds), step)),
        "levelSeconds": LEVEL_SECONDS,
        "waves": [
            {"start": live.start, "caller": live.caller_levels, "assistant": live.assistant_levels}
            for *_, live in call
        ],
        "marks": [_mark_data(each) for each in marks_of(call)],
        "fault": fault and _mark_data(fault),
        "audio": clips.add_call(last) if last.recording else None,
    }


def _mark_data(mark: Mark) -> dict[str, Any]:
    start, end = round(mark.start, 3), round(mark.end, 3)
    return {
        "kind": mark.kind,
        "start": start,
        "end": end,
        "label": excerpt(printable(mark.label), _LONGEST_LABEL),
    }
