"""Works out what to mark on the timeline of a live call. All times are in seconds since it was answered."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from callsheet.model.case import Turn
from callsheet.model.events import Call, Event, ToolResult
from callsheet.model.findings import Finding
from callsheet.model.live import LiveTurn, Span
from callsheet.model.transcript import TurnRecord
from callsheet.runs.reports.dialogue import faults_among, is_about_greeting
from callsheet.runs.reports.phrases import duration

_LONG_SILENCE = 1.0  # A shorter one inside a reply is a breath between sentences.
_LEAST_OVERLAP = 0.05


class Mark(NamedTuple):
    kind: Literal["caller", "assistant", "tool", "gap", "overlap", "hang-up", "fault"]
    start: float
    end: float
    label: str


class CallTurn(NamedTuple):
    index_in_case: int
    turn: Turn | None  # As it was written, where that is known.
    record: TurnRecord
    live: LiveTurn


def calls_in(records: Sequence[TurnRecord], turns: Sequence[Turn]) -> list[list[CallTurn]]:
    """The turns of each call that a conversation placed."""
    calls: list[list[CallTurn]] = []
    for index, record in enumerate(records):
        if record.live:
            if record.new_conversation or not calls:
                calls.append([])
            calls[-1].append(
                CallTurn(index, turns[index] if index < len(turns) else None, record, record.live)
            )
    return calls


def marks_of(call: Sequence[CallTurn]) -> list[Mark]:
    """Words, tool calls, gaps, overlaps and the hang-up, in the order in which they began."""
    marks = list(_words(call))
    for each in call:
        live = each.live
        marks += [*_tools(live.before, live), *_tools(each.record.events, live), *_timing(each)]
    if (hung_up := call[-1].live.hung_up) is not None:
        marks.append(Mark("hang-up", hung_up, hung_up, "hung up"))
    return sorted(marks, key=lambda mark: mark.start)


def _words(call: Sequence[CallTurn]) -> Iterator[Mark]:
    """A whole utterance or reply is laid over its sound, since no single word has a known time."""
    for position, (_, turn, record, live) in enumerate(call):
        if live.caller and record.sent:
            yield Mark(
                "caller", *_extent(live.caller), f"keys {record.sent}" if turn and turn.press else record.sent
            )
        if live.greeting and (greeting := TurnRecord("", live.before).said):
            yield Mark("assistant", *_extent(live.greeting), greeting)
        speech = live.new_speech
        if speech and record.said:
            for later in call[position + 1 :]:  # An interrupted reply goes on into the turns after it.
                speech += later.live.old_speech
                if later.live.new_speech or not later.live.interrupts:
                    break
            yield Mark("assistant", *_extent(speech), record.said)


def _tools(events: Sequence[Event], live: LiveTurn) -> Iterator[Mark]:
    ends = {each.call_id: each.at for each in events if isinstance(each, ToolResult)}
    for each in events:
        if isinstance(each, Call):
            yield Mark(
                "tool", live.start + each.at, live.start + max(ends.get(each.id, 0), each.at), each.name
            )


def _timing(played: CallTurn) -> Iterator[Mark]:
    live = played.live
    if live.time_to_stop and not (played.turn and played.turn.expect.keeps_talking):
        label = f"{duration(live.time_to_stop)} to stop"
        yield Mark("overlap", live.begins, live.begins + live.time_to_stop, label)
    elif live.old_speech:
        yield Mark("overlap", live.begins, min(live.caller_end, live.old_speech[-1].end), "overlap")
    if live.new_speech and live.caller_end - live.new_speech[0].start > _LEAST_OVERLAP:
        yield Mark("overlap", *_talking_over(live), "overlap")
    if live.latency and played.record.is_timed:
        yield Mark("gap", live.caller_end, live.caller_end + live.latency, duration(live.latency))
    for start, end in _silences(live):
        if end - start >= _LONG_SILENCE:
            yield Mark("gap", start, end, duration(end - start))


def fault_in(call: Sequence[CallTurn], findings: Sequence[Finding]) -> Mark | None:
    """Where the earliest of the assistant's faults can be heard, with its rule as the label."""
    for finding in faults_among(findings):
        for each in call:
            if each.index_in_case == finding.turn:
                return Mark("fault", *_place_of(finding, each.record, each.live), finding.rule)
    return None


def _place_of(finding: Finding, record: TurnRecord, live: LiveTurn) -> tuple[float, float]:
    stopped = live.begins + (live.time_to_stop or 0)
    last_sound = max((span.end for span in live.spans), default=live.begins)
    no_sound = (live.caller_end, live.answer[0].start if live.answer else live.end)
    if is_about_greeting(finding):
        return _extent(live.greeting) if live.greeting else (live.start, live.begins)
    if finding.layer == "hearing" and live.caller:
        return _extent(live.caller)
    match finding.rule:
        case "did-not-stop":
            return live.begins, stopped
        case "stopped-talking":
            return live.begins, max(stopped, live.caller_end)
        case "talked-over" if live.new_speech:
            return _talking_over(live)
        case "dead-air":
            return max(_silences(live), key=lambda each: each[1] - each[0], default=no_sound)
        case "over-budget" | "did-not-speak":
            return no_sound
        case "hung-up" if live.hung_up is not None:
            return live.hung_up, live.end
        case "did-not-hang-up":
            return last_sound, live.end
    for position, event in enumerate(record.events):
        if position == finding.event and isinstance(event, Call | ToolResult):
            return live.start + event.at, live.start + event.at
    speech = live.new_speech or (live.greeting if live.ran_out_of_time else [])
    return _extent(speech) if speech else no_sound


def _extent(speech: Sequence[Span]) -> tuple[float, float]:
    return speech[0].start, speech[-1].end


def _talking_over(live: LiveTurn) -> tuple[float, float]:
    return live.new_speech[0].start, min(live.caller_end, live.new_speech[-1].end)


def _silences(live: LiveTurn) -> list[tuple[float, float]]:
    return [(one.end, other.start) for one, other in pairwise(live.answer)]
