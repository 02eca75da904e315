"""Turns a transcript into lines of who said what, for any report to lay out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from callsheet.model.events import Call, Event, Question, Reasoning, Text, ToolResult
from callsheet.model.findings import Finding
from callsheet.model.transcript import Transcript, TurnRecord


class Line(NamedTuple):
    speaker: str  # new, user, said, heard, call, result, error, thinks, asks or reply
    text: str
    is_at_fault: bool = False
    audio: str | None = None  # The file, where it was kept.


def dialogue(transcript: Transcript, findings: Sequence[Finding]) -> Iterator[Line]:
    """Lines are marked as at fault by `findings`, but never for a trouble of the test's own."""
    errors = [finding for finding in findings if finding.severity == "error" and finding.layer != "harness"]
    for index, turn in enumerate(transcript.turns):
        here = [finding for finding in errors if finding.turn == index]
        if turn.new_conversation:
            yield Line("new", "conversation")
        yield from _user_lines(turn, any(finding.layer == "hearing" for finding in here))
        at_fault = {finding.event for finding in here}
        last_words = next(reversed(turn.reply_events), None)
        for position, event in enumerate(turn.events):
            if line := _line_of(event):
                is_spoken = event is last_words and turn.reply_audio is not None
                is_at_fault = position in at_fault or (
                    is_spoken and any(each.layer == "speech" for each in here)
                )
                yield Line(
                    *line, is_at_fault, turn.reply_audio.file if is_spoken and turn.reply_audio else None
                )


def _user_lines(turn: TurnRecord, is_at_fault: bool) -> Iterator[Line]:
    if hearing := turn.hearing:
        if hearing.said is not None:
            yield Line("said", hearing.said)
        yield Line("heard", hearing.heard, is_at_fault, hearing.audio.file)
    else:
        yield Line("user", turn.sent)


def _line_of(event: Event) -> tuple[str, str] | None:
    if isinstance(event, Call):
        return "call", f"{event.name} {event.arguments}"
    if isinstance(event, ToolResult):
        if event.error is not None:
            return "error", event.error
        return "result", msgspec.json.format(msgspec.json.encode(event.output), indent=0).decode()
    if isinstance(event, Question):
        return "asks", event.text + (f" ({' / '.join(event.options)})" if event.options else "")
    if isinstance(event, Text | Reasoning):
        return "reply" if isinstance(event, Text) else "thinks", event.text
    return None
