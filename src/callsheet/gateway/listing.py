"""Frames as lines of text, with the ones at fault marked."""

from collections.abc import Sequence

from callsheet.gateway.assertions import Verdict
from callsheet.gateway.frames import Entry
from callsheet.gateway.turn import Turn
from callsheet.support.text import counted

_ENDS = 12  # Of a long listing, this many frames are shown at each end, and those around a fault.
_WIDTH = 160


def list_frames(entries: Sequence[Entry], turn: Turn | None, failures: Sequence[Verdict]) -> list[str]:
    faults: dict[int, list[str]] = {}
    for verdict in failures:
        faults.setdefault(id(verdict.culprit), []).append(verdict.message)
    foreign = {*map(id, turn.span)} - {*map(id, turn.entries)} if turn else set()
    wanted = {*range(_ENDS), *range(len(entries) - _ENDS, len(entries))}
    wanted |= {
        index + near for index, entry in enumerate(entries) if id(entry) in faults for near in (-1, 0, 1)
    }
    lines, previous = [], -1
    for index in sorted(wanted & {*range(len(entries))}):
        entry = entries[index]
        if index > previous + 1:
            lines.append(f"{'':13}… {counted(index - previous - 1, 'more frame')}")
        is_foreign = id(entry) in foreign and not entry.note and entry.frame.type not in ("status", "error")
        mark = ">>" if id(entry) in faults else "  "
        lines.append(f"{mark}{entry.describe(_WIDTH)}{'  (not of this turn)' if is_foreign else ''}")
        lines += [f"{'':15}^ {message}" for message in faults.get(id(entry), ())]
        previous = index
    return lines
