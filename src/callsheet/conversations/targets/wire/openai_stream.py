"""Puts the chunks of a streamed OpenAI chat completion together into one response."""

from contextlib import suppress
from typing import Any

from msgspec import Struct

from callsheet.conversations.targets.wire.openai import Choice, Completion, Function, Message, ToolCall, Usage
from callsheet.conversations.targets.wire.openai_endings import is_failure, reported_error
from callsheet.conversations.targets.wire.openai_reasoning import StreamedReasoning
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, raw_arguments
from callsheet.support.http import decode_json
from callsheet.support.server_sent_events import ServerSentEvent


class _OtherFrame(Struct):
    """A chunk with no choices, which may be an error that a server wrote in its web framework's way.

    Jarvis's LLM proxy streams pieces of text in these, and then the whole response in one that is `done`.
    """

    type: Any = None
    message: Any = None
    detail: Any = None
    delta: Any = None
    done: Any = None
    cancelled: Any = None


class _JarvisEnding(Struct):
    content: str | None = None
    tool_calls: list[ToolCall] | None = None
    finish_reason: str | None = None


class _CallDraft:
    def __init__(self, first: ToolCall) -> None:
        self.id, self.index = first.id, first.index
        self.name = ""
        self.arguments: list[str] = []
        self.extra_content: Any = None

    def add(self, function: Function) -> None:
        if function.name and function.name != self.name:  # Some servers repeat the name; some split it.
            self.name += function.name
        if isinstance(function.arguments, str):
            self.arguments.append(function.arguments)
        elif function.arguments not in (None, {}):
            self.arguments.append(raw_arguments(function.arguments))

    def call(self) -> ToolCall:
        return ToolCall(
            Function(self.name, "".join(self.arguments)), self.id, extra_content=self.extra_content
        )

    def is_whole(self) -> bool:
        return Call("", self.name, "".join(self.arguments)).args is not None


class StreamedResponse:
    """Takes server-sent events, and gives the response that a plain request would."""

    def __init__(self) -> None:
        self._text: list[str] = []
        self._reasoning = StreamedReasoning()
        self._calls: list[_CallDraft] = []
        self._usage: Usage | None = None
        self._finish_reason: str | None = None
        self._hermes: Any = None
        self._has_choice = False
        self.has_output = False  # A role or an empty piece, which servers send at once, is none.
        self.is_done = False

    def add(self, event: ServerSentEvent) -> None:
        data = event.data.strip()
        if event.name == "error":
            raise reported_error(_error_in(data))
        if data == b"[DONE]":
            self.is_done = True
        elif data:
            try:
                chunk = decode_json(data, Completion)
                self._add_chunk(chunk)
                if chunk.choices is None and event.name == "message":
                    self._add_other_frame(data)
            except OutageError as error:
                if event.is_finished or error.rule != "bad-response":
                    raise
                self._finish_reason = None  # The stream was cut in the middle of this event.

    def completion(self) -> Completion:
        if not (self.is_done or self._finish_reason):
            raise OutageError("the stream closed with no finish reason and no [DONE]", rule="cut-stream")
        calls = [draft.call() for draft in self._calls]
        message = Message("".join(self._text), tool_calls=calls, **self._reasoning.fields())
        choices = [Choice(message=message, finish_reason=self._finish_reason)] if self._has_choice else []
        return Completion(choices, self._usage, hermes=self._hermes)

    def _add_chunk(self, chunk: Completion) -> None:
        chunk.raise_for_error()
        self._usage, self._hermes = chunk.usage or self._usage, chunk.hermes or self._hermes
        for choice in chunk.choices or ():
            if not choice.index:
                self._add_delta(choice.delta or choice.message or Message(), choice.finish_reason)

    def _add_delta(self, delta: Message, finish_reason: str | None = None) -> None:
        self._has_choice = True
        if finish_reason and not is_failure(self._finish_reason):
            self._finish_reason = finish_reason
        if delta.role == "tool":  # Some agents stream their tools' results, which the user does not read.
            return
        self._text.append(delta.text)
        self._reasoning.add(delta)
        self.has_output = self.has_output or bool(delta.text or delta.thoughts or delta.calls)
        for piece in delta.calls:
            self._draft_for(piece).add(piece.function or Function())

    def _add_other_frame(self, data: bytes) -> None:
        frame = decode_json(data, _OtherFrame)
        if frame.type == "error" or (frame.type is None and frame.detail):
            raise reported_error(frame.detail or frame.message or "no reason given")
        if frame.cancelled is True:
            raise OutageError("the server cancelled the stream", rule="cut-stream")
        if frame.done is True:
            ending = decode_json(data, _JarvisEnding)
            if ending.content:
                self._text.clear()
            self._add_delta(Message(ending.content, tool_calls=ending.tool_calls), ending.finish_reason)
            self.is_done = True
        elif isinstance(frame.delta, str):
            self._add_delta(Message(frame.delta))

    def _draft_for(self, piece: ToolCall) -> _CallDraft:
        function = piece.function or Function()
        same_place = [
            call for call in self._calls if piece.index is None or call.index in (None, piece.index)
        ]
        same_id = [call for call in same_place if piece.id and call.id == piece.id]
        draft = next(reversed(same_id or same_place), None)
        if draft is None or (function.name and draft.name and _starts_another(piece, function, draft)):
            draft = _CallDraft(piece)
            self._calls.append(draft)
        draft.id = draft.id or piece.id
        draft.extra_content = piece.extra_content or draft.extra_content
        return draft


def _error_in(data: bytes) -> Any:
    """An error event holds JSON or plain text."""
    with suppress(OutageError):
        error = decode_json(data, dict[str, Any])
        return error.get("error") or error
    return data.decode(errors="replace") or "unknown"


def _starts_another(piece: ToolCall, function: Function, draft: _CallDraft) -> bool:
    """Whether a piece that has a name begins a new call, where `draft` has one too."""
    if piece.id and draft.id and piece.id != draft.id:
        return True
    is_repeat = (
        function.name == draft.name and not function.arguments and (piece.id or piece.index is not None)
    )
    return draft.is_whole() and not is_repeat
