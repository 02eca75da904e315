"""Putting a streamed response together."""

import re
from collections.abc import Iterator

from callsheet.conversations.targets.wire.openai import Choice, Completion, Function, Message, ToolCall, Usage
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, raw_arguments
from callsheet.support.http import decode_json

_LINE_END = re.compile(rb"\r\n|\n|\r")


class _CallDraft:
    def __init__(self, first: ToolCall) -> None:
        self.id, self.index = first.id, first.index
        self.name = ""
        self.arguments: list[str] = []

    def add(self, function: Function) -> None:
        if function.name and function.name != self.name:  # Some servers repeat the name; some split it.
            self.name += function.name
        if isinstance(function.arguments, str):
            self.arguments.append(function.arguments)
        elif function.arguments not in (None, {}):
            self.arguments.append(raw_arguments(function.arguments))

    def is_whole(self) -> bool:
        return Call("", self.name, "".join(self.arguments)).args is not None


class StreamedResponse:
    """Takes server-sent events in pieces of any size, and gives the response that a plain request would."""

    def __init__(self) -> None:
        self._unread = bytearray()
        self._data: list[bytes] = []
        self._event = b""
        self._after_return = False
        self._text: list[str] = []
        self._thoughts: list[str] = []
        self._calls: list[_CallDraft] = []
        self._usage: Usage | None = None
        self._finish_reason: str | None = None
        self._has_choice = False
        self.is_done = False

    def feed(self, piece: bytes) -> None:
        for line in self._lines(piece):
            if line.startswith(b"data:"):
                self._data.append(line[5:].strip())
            elif line.startswith(b"error:"):  # llama.cpp's own spelling.
                Completion(error=line[6:].decode(errors="replace") or "unknown").raise_for_error()
            elif line.startswith(b"event:"):
                self._event = line[6:].strip()
            elif not line:
                self._dispatch()

    def completion(self) -> Completion:
        if not self.is_done:
            try:
                self.feed(b"\n\n\n")  # The last event may lack its blank line.
            except OutageError as error:
                if error.rule != "bad-response":
                    raise
                self._finish_reason = None
        if not (self.is_done or self._finish_reason):
            raise OutageError("the stream closed with no finish reason and no [DONE]", rule="cut-stream")
        calls = [ToolCall(Function(call.name, "".join(call.arguments)), call.id) for call in self._calls]
        message = Message("".join(self._text), reasoning="".join(self._thoughts), tool_calls=calls)
        choices = [Choice(message=message, finish_reason=self._finish_reason)] if self._has_choice else []
        return Completion(choices, self._usage)

    def _lines(self, piece: bytes) -> Iterator[bytes]:
        if self._after_return:  # A CRLF may be split between two pieces.
            piece = piece.removeprefix(b"\n")
        self._after_return = piece.endswith(b"\r")
        *ended, rest = _LINE_END.split(piece)
        for tail in ended:
            yield bytes(self._unread + tail).removeprefix(b"\xef\xbb\xbf")
            self._unread.clear()
        self._unread += rest

    def _dispatch(self) -> None:
        data = b"\n".join(self._data)
        self._data.clear()
        event, self._event = self._event, b""
        if event == b"error" and not self.is_done:
            Completion(error=data.decode(errors="replace") or "unknown").raise_for_error()
        elif data == b"[DONE]":
            self.is_done = True
        elif data and not self.is_done:
            self._add(decode_json(data, Completion))

    def _add(self, chunk: Completion) -> None:
        chunk.raise_for_error()
        self._usage = chunk.usage or self._usage
        for choice in chunk.choices or ():
            if choice.index:
                continue
            self._has_choice = True
            self._finish_reason = choice.finish_reason or self._finish_reason
            delta = choice.delta or choice.message or Message()
            self._text.append(delta.text)
            self._thoughts.append(delta.thoughts)
            for piece in delta.calls:
                self._draft_for(piece).add(piece.function or Function())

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
        return draft


def _starts_another(piece: ToolCall, function: Function, draft: _CallDraft) -> bool:
    """Whether a piece that has a name begins a new call, where `draft` has one too."""
    if piece.id and draft.id and piece.id != draft.id:
        return True
    is_repeat = (
        function.name == draft.name and not function.arguments and (piece.id or piece.index is not None)
    )
    return draft.is_whole() and not is_repeat
