"""What `callsheet probe` prints."""

from collections.abc import Sequence
from dataclasses import dataclass

from callsheet.gateway.assertions import Verdict
from callsheet.gateway.codes import Code
from callsheet.gateway.frames import Entry
from callsheet.gateway.listing import list_frames
from callsheet.gateway.turn import last_turn
from callsheet.support.terminal import say, warn
from callsheet.support.text import excerpt

_LABELS = {"held": "OK", "absent": "SKIP", "warning": "WARNING"}


@dataclass(frozen=True)
class ProbeView:
    as_json: bool

    def frame(self, entry: Entry) -> None:
        say(entry.to_json() if self.as_json else entry.describe())

    def tell(self, text: str) -> None:
        """On one line, so that a gateway's words cannot pass for a line of ours."""
        self._print(f"== {excerpt(text, 1000)}")

    def conclude(self, entries: Sequence[Entry], verdicts: Sequence[Verdict]) -> None:
        turn = last_turn(entries)
        failures = [verdict for verdict in verdicts if verdict.kind == "failed"]
        culprits = [verdict.culprit for verdict in failures if verdict.culprit]
        is_cut = any(verdict.code in (Code.TURN_TIMED_OUT, Code.TURN_CUT) for verdict in failures)
        if culprits or (turn and is_cut):
            shown = {*map(id, turn.span if turn else entries), *map(id, culprits)}
            self.tell("the turn's frames:" if turn else "the frames:")
            for line in list_frames([entry for entry in entries if id(entry) in shown], turn, failures):
                self._print(line)
        if turn and turn.timings:
            self.tell(
                "timing: " + ", ".join(f"{name} {s * 1000:,.0f} ms" for name, s in turn.timings.items())
            )
        for verdict in sorted(verdicts, key=lambda verdict: verdict.kind == "failed"):
            self.tell(f"{_LABELS.get(verdict.kind) or f'FAIL ({verdict.code:d})'}: {verdict.message}")
            if verdict.hint:
                self.tell(f"hint: {verdict.hint}")

    def _print(self, line: str) -> None:
        (warn if self.as_json else say)(line)
