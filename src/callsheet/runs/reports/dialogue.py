"""Turns a transcript into lines of who said what, for any report to lay out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from callsheet.model.case import Turn
from callsheet.model.events import Call, Event, Question, Reasoning, Text, ToolResult
from callsheet.model.findings import Finding
from callsheet.model.live import LiveTurn
from callsheet.model.transcript import Transcript, TurnRecord

# How the checks begin a finding about what came before the caller's words.
_ABOUT_GREETING = ("before the caller spoke", "the greeting")


class Line(NamedTuple):
    # The user's side: new, user, said, heard, waits, keys or cut-in.
    # The assistant's: greets, call, agent, result, error, thinks, asks, reply or hangup.
    speaker: str
    text: str
    is_at_fault: bool = False
    audio: str | None = None  # The file, where it was kept.


def faults_among(findings: Sequence[Finding]) -> list[Finding]:
    """Those that a report may mark in a conversation, which a trouble of the test's own is not."""
    return [each for each in findings if each.severity == "error" and each.layer != "harness"]


def is_about_greeting(finding: Finding) -> bool:
    return finding.message.startswith(_ABOUT_GREETING)


def dialogue(
    transcript: Transcript, findings: Sequence[Finding], turns: Sequence[Turn] = ()
) -> Iterator[Line]:
    """`turns` are those that were played. Only they tell a wait or a key press from an utterance."""
    faults = faults_among(findings)
    for index, record in enumerate(transcript.turns):
        here = [finding for finding in faults if finding.turn == index]
        if record.new_conversation:
            yield Line("new", "conversation")
        if record.live:
            yield from _lines_before(record.live, [each for each in here if is_about_greeting(each)])
        is_misheard = any(finding.layer == "hearing" for finding in here)
        yield from _user_lines(record, turns[index] if index < len(turns) else None, is_misheard)
        yield from _assistant_lines(record, [each for each in here if not is_about_greeting(each)])
        if record.live and record.live.hung_up is not None:
            yield Line("hangup", "the assistant ended the call", any(each.rule == "hung-up" for each in here))


def _lines_before(live: LiveTurn, faults: Sequence[Finding]) -> Iterator[Line]:
    """What the assistant said and did before the caller spoke. At the start of a call, that is a greeting."""
    for event in live.before:
        if line := _line_of(event):
            speaker, text = line
            if isinstance(event, Call):
                is_at_fault = any(each.tool == event.name for each in faults)
            else:
                is_at_fault = isinstance(event, Text) and any(each.tool is None for each in faults)
            yield Line("greets" if speaker == "reply" and not live.start else speaker, text, is_at_fault)


def _user_lines(record: TurnRecord, turn: Turn | None, is_misheard: bool) -> Iterator[Line]:
    hearing, cuts_in = record.hearing, record.live is not None and record.live.interrupts
    if turn and turn.wait is not None:
        yield Line("waits", f"up to {turn.wait:g} s, in silence")
    elif turn and turn.press:
        yield Line("keys", turn.press)
    elif not hearing:
        yield Line("cut-in" if cuts_in else "user", record.sent)
    else:
        if hearing.said is not None:
            yield Line("cut-in" if cuts_in else "said", hearing.said)
        yield Line("heard", hearing.heard, is_misheard, hearing.audio.file)


def _assistant_lines(record: TurnRecord, faults: Sequence[Finding]) -> Iterator[Line]:
    at_fault = {finding.event for finding in faults}
    last_words = next(reversed(record.reply_events), None)
    for position, event in enumerate(record.events):
        if line := _line_of(event):
            sound = record.reply_audio if event is last_words else None
            sounds_wrong = sound is not None and any(each.layer == "speech" for each in faults)
            yield Line(*line, position in at_fault or sounds_wrong, sound.file if sound else None)


def _line_of(event: Event) -> tuple[str, str] | None:
    if isinstance(event, Call) and event.handoff:
        call = f"{event.name} {event.arguments}".removesuffix(" {}")
        return "agent", f"handoff to {event.handoff} ({call})"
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
