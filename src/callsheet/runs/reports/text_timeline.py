"""Draws the turn of a call that failed as a few lines of text, for the terminal and Markdown."""

from collections.abc import Iterable, Sequence

from callsheet.model.findings import Finding
from callsheet.model.transcript import Transcript
from callsheet.runs.reports.phrases import duration
from callsheet.runs.reports.timeline import calls_in, fault_in

_COLUMNS = 56
_NAME_COLUMNS = 10


def text_timeline(transcript: Transcript, findings: Sequence[Finding]) -> list[str]:
    """Empty unless the assistant was at fault on a call. An interruption has the turn before it too."""
    for call in calls_in(transcript.turns, ()):
        if fault := fault_in(call, findings):
            break
    else:
        return []
    last = call[-1].live  # A conversation ends with its first turn that does not pass.
    shown = [each.live for each in call[-2 if last.interrupts else -1 :]]
    start, end = min(shown[0].start, fault.start), last.end
    step = max(end - start, 1) / _COLUMNS

    def row(stretches: Iterable[tuple[float, float]], on: str, off: str) -> str:
        cells = [off] * _COLUMNS
        for stretch in stretches:
            first, last = (min(max(int((moment - start) / step), 0), _COLUMNS - 1) for moment in stretch)
            cells[first : last + 1] = on * (last + 1 - first)
        return "".join(cells).rstrip()

    spans = [span for live in shown for span in live.spans]
    rows = [
        (speaker, row(((each.start, each.end) for each in spans if each.speaker == speaker), "█", "·"))
        for speaker in ("caller", "assistant")
    ]
    length = f" {duration(fault.end - fault.start)}" if fault.end > fault.start else ""
    left, right = f"{start:.1f} s", f"{start + step * _COLUMNS:.1f} s"
    rows = [
        ("", left + right.rjust(_COLUMNS - len(left))),
        *rows,
        ("fault", row([(fault.start, fault.end)], "^", " ") + length),
    ]
    return [name.ljust(_NAME_COLUMNS) + cells for name, cells in rows]
