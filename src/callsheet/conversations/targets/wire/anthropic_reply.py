"""Reads a reply of Anthropic's Messages API, whole or streamed, and how it ended."""

from collections import defaultdict
from typing import Any

from msgspec import Struct

from callsheet.conversations.targets.wire.openai_endings import reported_error
from callsheet.conversations.targets.wire.replies import Document, Reply, as_text, known_tokens, read_as
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Stop, StopReason

_STOP_REASONS: dict[str | None, StopReason] = {
    "end_turn": "complete",
    "stop_sequence": "complete",
    "tool_use": "lost_calls",  # Unless it does hold one.
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "filtered",
}
_PAUSES = ("pause_turn", "compaction")
_FAILURES = ("server_timeout", "schema_enforcement_failed", "error")
_PIECES = ("text", "thinking", "signature", "partial_json")


class _Usage(Struct):
    input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int | None = None

    @property
    def all_input(self) -> int | None:
        """`input_tokens` leaves out those that went through the cache."""
        cached = (self.cache_creation_input_tokens or 0) + (self.cache_read_input_tokens or 0)
        return None if self.input_tokens is None else self.input_tokens + cached


class _Message(Struct):
    content: list[Document] | None = None
    stop_reason: str | None = None
    usage: Document | None = None
    error: Any = None


class _Event(Struct):
    index: int = 0
    message: _Message | None = None
    content_block: Document | None = None
    delta: Document = {}
    usage: Document | None = None
    incomplete: bool | None = None


class MessagesReply(Reply):
    last_event = "message_stop"

    def __init__(self) -> None:
        self.blocks: list[Document] = []
        self.is_paused = False  # The server goes on when it is sent this reply.
        self._open: dict[int, tuple[Document, dict[str, list[str]]]] = {}  # Each block, with its pieces.
        self._usage: Document = {}
        self._stop_reason: Any = None

    def take(self, whole: Document) -> None:
        message = read_as(_Message, whole)
        if message.error:
            raise reported_error(message.error)
        if message.content is None:
            raise OutageError("the response has no content")
        self.blocks, reason = message.content, message.stop_reason
        if reason in _FAILURES:
            raise OutageError(f'the response ended with stop_reason "{reason}"', rule="crashed")
        usage = read_as(_Usage, message.usage or {})
        tokens = known_tokens(usage.all_input, usage.output_tokens)
        known = _STOP_REASONS.get(reason or "end_turn")
        self.stop = Stop(known or "unknown", *tokens, detail=None if known else reason)
        self.is_paused, self.is_done = reason in _PAUSES, True

    def take_event(self, kind: str, event: Document) -> None:
        read = read_as(_Event, event)
        if kind == "message_start" and read.message:
            self.blocks, self._usage = read.message.content or [], read.message.usage or {}
        elif kind == "content_block_start" and read.content_block:
            self._start(read.index, read.content_block)
        elif kind == "content_block_delta":
            self._add_delta(read.index, read.delta)
        elif kind == "content_block_stop":
            self._close(read.index, is_whole=not read.incomplete)
        elif kind == "message_delta":
            self._stop_reason = read.delta.get("stop_reason") or self._stop_reason
            self._usage |= {name: count for name, count in (read.usage or {}).items() if count}
        elif kind == "message_stop":
            for index in list(self._open):
                self._close(index)
            if self._stop_reason is None:
                raise OutageError("the stream ended with no stop_reason", rule="cut-stream")
            self.take({"content": self.blocks, "stop_reason": self._stop_reason, "usage": self._usage})

    def _start(self, index: int, block: Document) -> None:
        self._close(index)
        self.blocks.append(block)
        self._open[index] = block, defaultdict(list)
        self.has_output |= any(block.get(name) for name in ("text", "thinking", "name"))

    def _add_delta(self, index: int, delta: Document) -> None:
        if index not in self._open:
            raise OutageError(f"the stream adds to block {index}, which is not open")
        block, pieces = self._open[index]
        if delta.get("type") == "citations_delta":
            block["citations"] = [*(block.get("citations") or ()), delta.get("citation")]
            return
        for name, value in delta.items():
            if name in _PIECES and value:
                pieces[name].append(as_text(value))
                self.has_output = True
            elif name not in (*_PIECES, "type"):
                block[name] = value

    def _close(self, index: int, *, is_whole: bool = True) -> None:
        if index not in self._open:
            return
        block, pieces = self._open.pop(index)
        if (arguments := "".join(pieces.pop("partial_json", ()))).strip():
            read = Call("", "", arguments).args
            block["input"] = arguments if read is None else read  # Text that is no JSON object is a finding.
        for name, parts in pieces.items():
            block[name] = as_text(block.get(name) or "") + "".join(parts)
        if not is_whole:
            self.blocks.remove(block)
