"""Reads a reply of OpenAI's Responses API, whole or streamed, and how it ended."""

from typing import Any

from msgspec import Struct

from callsheet.conversations.targets.wire.openai_endings import reported_error
from callsheet.conversations.targets.wire.replies import Document, Reply, known_tokens, read_as
from callsheet.model.errors import OutageError
from callsheet.model.events import Stop, StopReason

_ENDINGS = ("response.completed", "response.incomplete", "response.failed", "response.cancelled")
_CUTS: dict[str | None, StopReason] = {
    None: "length",
    "max_output_tokens": "length",
    "content_filter": "filtered",
}


class _Usage(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None


class _Details(Struct):
    reason: str | None = None


class _Response(Struct):
    status: str | None = None
    output: list[Document] | None = None
    error: Any = None
    incomplete_details: _Details | None = None
    usage: _Usage | None = None


class _Event(Struct):
    delta: Any = None
    item: Document | None = None
    response: Document | None = None


class ResponsesReply(Reply):
    last_event = "response.completed"

    def __init__(self) -> None:
        self.items: list[Document] = []
        self._has_begun_a_call = False

    def take(self, whole: Document) -> None:
        response = read_as(_Response, whole)
        # Some servers leave out of the last event the items that they have streamed.
        self.items = max(
            response.output or [], self.items, key=lambda items: (_count_calls(items), len(items))
        )
        reason = _stop_reason(response)
        if not self.items and (self.has_output or response.output is None) and reason == "complete":
            raise OutageError("the response has no output")
        if reason == "complete" and self.items and self.items[-1].get("status") == "incomplete":
            reason = "length"
        elif reason == "complete" and self._has_begun_a_call and not _count_calls(self.items):
            reason = "lost_calls"
        usage = response.usage or _Usage()
        self.stop = Stop(reason, *known_tokens(usage.input_tokens, usage.output_tokens))
        self.is_done = True

    def take_event(self, kind: str, event: Document) -> None:
        read = read_as(_Event, event)
        if kind in _ENDINGS:
            whole, status = read.response or {}, kind.removeprefix("response.")
            self.take(whole if status == "completed" else whole | {"status": status})
        elif read.item is not None:
            if is_whole := kind == "response.output_item.done":
                self.items.append(read.item)
            self._has_begun_a_call |= read.item.get("type") == "function_call"
            self.has_output |= is_whole or bool(_count_calls([read.item]))
        elif kind.endswith(".delta") and read.delta:
            self.has_output = True


def _count_calls(items: list[Document]) -> int:
    return sum(str(each.get("type")).endswith("_call") for each in items)


def _stop_reason(response: _Response) -> StopReason:
    if response.error or response.status == "failed":
        raise reported_error(response.error or "the response failed, with no reason given")
    if response.status == "incomplete":
        cause = (response.incomplete_details or _Details()).reason
        if cause not in _CUTS:
            raise OutageError(f"the response is incomplete: {cause}", rule="cut-response")
        return _CUTS[cause]
    if response.status not in (None, "completed"):
        is_unfinished = response.status in ("queued", "in_progress")
        hint = "leave `background` out of the target's options" if is_unfinished else None
        raise OutageError(f'the response has the status "{response.status}"', rule="cut-response", hint=hint)
    return "complete"
