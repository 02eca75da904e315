"""Reads and writes RTVI, the JSON messages in which a Pipecat agent reports what it hears, says and calls."""

from collections.abc import Callable, Iterator
from typing import Any
from uuid import uuid4

from msgspec import UNSET, Struct, convert

from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Event, Stop, Text, ToolResult, raw_arguments
from callsheet.plugins.live_call import AudioChunk, CallSignal, Heard, Working
from callsheet.plugins.target import FirstOutput
from callsheet.support.http import decode_json
from callsheet.support.text import excerpt

VERSION = "2.3.0"
_LABEL = "rtvi-ai"
_WORK_ENDS = {
    "bot-llm-stopped": "bot-llm-started",
    "bot-tts-stopped": "bot-tts-started",
    "bot-stopped-speaking": "bot-started-speaking",
}
_WORK = set(_WORK_ENDS.values())
_NOT_THE_REPLY = ("backchannel", "expression_sound", "expression_pause")
_MOST_UNSPOKEN = 20_000
_SHORTEST_REPLY = 0.25  # Seconds. By then, an agent that has RTVI has said that it is speaking.


def message(kind: str, data: dict[str, Any]) -> dict[str, Any]:
    return {"label": _LABEL, "type": kind, "id": uuid4().hex[:8], "data": data}


def client_ready() -> dict[str, Any]:
    return message("client-ready", {"version": VERSION, "about": {"library": "callsheet"}})


def key_press(key: str) -> dict[str, Any]:
    return message("dtmf", {"buttons": [key]})


class _Data(Struct):
    text: str = ""
    final: bool = False
    spoken_status: str | None = None
    spoken: bool = False  # RTVI 1 gives each sentence twice, and only this tells the two apart.
    will_be_spoken: bool = True
    output_type: str = ""
    tool_call_id: str = ""
    function_name: str | None = None
    arguments: Any = UNSET
    result: Any = UNSET
    cancelled: bool = False
    error: Any = None
    fatal: bool = False


class _Message(Struct):
    label: str = ""
    type: str = ""
    data: Any = None


class Reader:
    """Turns the messages of one call into events."""

    def __init__(self) -> None:
        self._at_work: set[str] = set()
        self._running: dict[str, str | None] = {}  # Each tool call's name, if we were told of it in full.
        self._words: list[str] = []  # Of the model's response that is under way.
        self._unspoken = ""  # What the model has said and the voice has not begun, squeezed.
        self._has_rtvi = False
        self._unreported_seconds = 0.0

    def read(self, raw: str | bytes) -> Iterator[CallSignal | Event]:
        decoded = decode_json(raw.encode() if isinstance(raw, str) else raw, _Message)
        kind, was_working = decoded.type, self._is_working
        self._has_rtvi |= decoded.label == _LABEL
        if kind in _WORK:
            self._at_work.add(kind)
        self._at_work.discard(_WORK_ENDS.get(kind, ""))
        if reader := _READERS.get(kind):
            try:
                data = convert(decoded.data or {}, _Data)
            except ValueError as error:
                raise OutageError(f"the RTVI message {kind} has the wrong shape: {error}") from error
            yield from reader(self, data)
        if self._is_working != was_working:
            yield Working(self._is_working)

    def hear(self, chunk: AudioChunk) -> Iterator[CallSignal | Event]:
        """An agent that speaks with RTVI turned off reports no call, which must not pass for making none."""
        yield chunk
        if not (self._has_rtvi or chunk.is_idle):
            self._unreported_seconds += len(chunk.pcm) / 2 / chunk.rate
            if self._unreported_seconds >= _SHORTEST_REPLY:
                self._unreported_seconds = 0
                yield Stop(calls_hidden=True)

    @property
    def _is_working(self) -> bool:
        return bool(self._at_work or self._running)

    def _whole_text(self, _: _Data) -> Iterator[Text]:
        text, self._words = "".join(self._words).strip(), []
        if text:
            yield Text(text)

    def _interrupted(self, data: _Data) -> Iterator[Text]:
        self._at_work.clear()
        self._unspoken = ""
        yield from self._whole_text(data)

    def _transcript(self, data: _Data) -> Iterator[Heard]:
        if data.final:
            yield Heard(data.text)

    def _model_text(self, data: _Data) -> Iterator[FirstOutput]:
        if not self._words:
            yield FirstOutput()
        self._words.append(data.text)
        self._unspoken = (self._unspoken + _squeezed(data.text))[-_MOST_UNSPOKEN:]

    def _output(self, data: _Data) -> Iterator[Text]:
        """A fixed phrase, such as a greeting, shows only here. The model's own words have been given."""
        is_new = data.spoken_status == "new" if data.spoken_status else not data.spoken
        if not (is_new and data.will_be_spoken) or data.output_type in _NOT_THE_REPLY:
            return
        if (words := _squeezed(data.text)) in self._unspoken:
            self._unspoken = self._unspoken.replace(words, "", 1)
        else:
            yield Text(data.text)

    def _call(self, data: _Data) -> Iterator[Event]:
        yield from self._whole_text(data)
        if data.tool_call_id in self._running:
            return
        if data.function_name is None or data.arguments is UNSET:
            self._running[data.tool_call_id] = None
            yield Stop(calls_hidden=True)
        else:
            self._running[data.tool_call_id] = data.function_name
            yield Call(data.tool_call_id, data.function_name, raw_arguments(data.arguments), observed=True)

    def _result(self, data: _Data) -> Iterator[Event]:
        """A call that was cancelled has no result, and below the level FULL we are told of none."""
        name = self._running.pop(data.tool_call_id, None)
        if name and not data.cancelled and data.result is not UNSET:
            yield ToolResult(data.tool_call_id, name, data.result)

    def _error(self, data: _Data) -> Iterator[Event]:
        if data.fatal:
            raise OutageError(f"the agent failed: {excerpt(str(data.error))}", rule="crashed")
        yield from ()


def _squeezed(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


_READERS: dict[str, Callable[[Reader, _Data], Iterator[CallSignal | Event]]] = {
    "user-transcription": Reader._transcript,
    "bot-llm-text": Reader._model_text,
    "bot-llm-stopped": Reader._whole_text,
    "bot-interrupted": Reader._interrupted,
    "bot-output": Reader._output,
    "llm-function-call-in-progress": Reader._call,
    "llm-function-call-stopped": Reader._result,
    "error": Reader._error,
}
