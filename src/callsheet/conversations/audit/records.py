"""Finds and replaces the events of a saved turn."""

from msgspec.structs import replace

from callsheet.model.events import Call, Event, Question, Text, ToolResult
from callsheet.model.transcript import Hearing, TurnRecord


def result_of(call: Call, record: TurnRecord) -> ToolResult | None:
    results = (each for each in record.tool_results if each.call_id == call.id)
    return next((each for each in results if each.round >= call.round), None)


def swapped(record: TurnRecord, *pairs: tuple[Event | None, Event | None]) -> TurnRecord:
    """With the second of each pair in place of the first."""
    swaps = {id(old): new for old, new in pairs}
    events = (swaps.get(id(event), event) for event in record.events)
    return replace(record, events=tuple(event for event in events if event is not None))


def with_reply(record: TurnRecord, reply: str, *, keeps_signal: bool = False) -> TurnRecord:
    """For a turn that has a reply. With `keeps_signal`, one that the target marked as a question stays so."""
    *earlier, last = old = record.reply_events
    kind = Question if keeps_signal and any(isinstance(each, Question) for each in old) else Text
    return swapped(record, (last, kind(reply, round=last.round)), *((each, None) for each in earlier))


def as_spoken(record: TurnRecord) -> TurnRecord:
    """A changed turn whose sound says its new text, as a healthy voice would."""
    heard = record.reply_heard
    if heard is None or record.said == heard.said:
        return record
    return replace(
        record, reply_heard=Hearing(record.said, record.said, heard.audio, len(record.said.split()))
    )


def answer_to(call: Call) -> ToolResult:
    """A made-up success, for a call that the saved run never answered."""
    return ToolResult(call.id, call.name, {"success": True}, source="default", round=call.round)
