"""Puts the chunks of a streamed OpenAI chat completion together into one response."""

from callsheet.conversations.targets.wire.openai import Choice, Completion, Function, Message, ToolCall, Usage
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, raw_arguments
from callsheet.support.http import decode_json
from callsheet.support.server_sent_events import ServerSentEvent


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
    """Takes server-sent events, and gives the response that a plain request would."""

    def __init__(self) -> None:
        self._text: list[str] = []
        self._thoughts: list[str] = []
        self._calls: list[_CallDraft] = []
        self._usage: Usage | None = None
        self._finish_reason: str | None = None
        self._has_choice = False
        self.has_output = False  # A role or an empty piece, which servers send at once, is none.
        self.is_done = False

    def add(self, event: ServerSentEvent) -> None:
        data = event.data.strip()
        if event.name == "error":
            Completion(error=data.decode(errors="replace") or "unknown").raise_for_error()
        elif data == b"[DONE]":
            self.is_done = True
        elif data:
            try:
                self._add_chunk(decode_json(data, Completion))
            except OutageError as error:
                if event.is_finished or error.rule != "bad-response":
                    raise
                self._finish_reason = None  # The stream was cut in the middle of this event.

    def completion(self) -> Completion:
        if not (self.is_done or self._finish_reason):
            raise OutageError("the stream closed with no finish reason and no [DONE]", rule="cut-stream")
        calls = [ToolCall(Function(call.name, "".join(call.arguments)), call.id) for call in self._calls]
        message = Message("".join(self._text), reasoning="".join(self._thoughts), tool_calls=calls)
        choices = [Choice(message=message, finish_reason=self._finish_reason)] if self._has_choice else []
        return Completion(choices, self._usage)

    def _add_chunk(self, chunk: Completion) -> None:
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
            self.has_output = self.has_output or bool(delta.text or delta.thoughts or delta.calls)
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
