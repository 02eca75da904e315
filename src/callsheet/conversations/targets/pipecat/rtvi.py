"""Reads and writes RTVI, the JSON messages in which a Pipecat agent reports what it hears, says and calls."""

from collections.abc import Callable, Iterator
from typing import Any
from uuid import uuid4

from msgspec import UNSET, Struct, convert

from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Event, Stop, Text, ToolResult, raw_arguments
from callsheet.plugins.live_call import CallSignal, Heard, Working
from callsheet.plugins.target import FirstOutput
from callsheet.support.http import decode_json
from callsheet.support.text import excerpt

VERSION = "2.3.0"
_WORK = {"bot-llm-started": "model", "bot-started-speaking": "voice"}
_WORK_ENDS = {"bot-llm-stopped": "model", "bot-stopped-speaking": "voice"}


def message(kind: str, data: dict[str, Any]) -> dict[str, Any]:
    return {"label": "rtvi-ai", "type": kind, "id": uuid4().hex[:8], "data": data}


def client_ready() -> dict[str, Any]:
    return message("client-ready", {"version": VERSION, "about": {"library": "callsheet"}})


def key_press(key: str) -> dict[str, Any]:
    return message("dtmf", {"buttons": [key]})


class _Data(Struct):
    text: str = ""
    final: bool = False
    spoken_status: str | None = None
    tool_call_id: str = ""
    function_name: str | None = None
    arguments: Any = UNSET
    result: Any = UNSET
    cancelled: bool = False
    error: Any = None
    fatal: bool = False


class _Message(Struct):
    type: str = ""
    data: Any = None


class Reader:
    """Turns the messages of one call into events."""

    def __init__(self) -> None:
        self._at_work: set[str] = set()
        self._words: list[str] = []  # Of the model's response that is under way.
        self._told = ""  # What the model has said lately, without spaces.
        self._open_calls: dict[str, str] = {}

    def read(self, raw: str) -> Iterator[CallSignal | Event]:
        decoded = decode_json(raw.encode(), _Message)
        kind = decoded.type
        if kind in _WORK or kind in _WORK_ENDS or kind == "bot-interrupted":
            yield from self._whole_text() if kind in ("bot-llm-stopped", "bot-interrupted") else ()
            self._at_work = self._at_work - {_WORK_ENDS.get(kind)} | (
                {_WORK[kind]} if kind in _WORK else set()
            )
            if kind == "bot-interrupted":
                self._at_work.clear()
            yield Working(bool(self._at_work))
        elif reader := _READERS.get(kind):
            try:
                data = convert(decoded.data or {}, _Data)
            except ValueError as error:
                raise OutageError(f"the RTVI message {kind} has the wrong shape: {error}") from error
            yield from reader(self, data)

    def _whole_text(self) -> Iterator[Text]:
        text, self._words = "".join(self._words).strip(), []
        if text:
            yield Text(text)

    def _transcript(self, data: _Data) -> Iterator[Heard]:
        if data.final:
            yield Heard(data.text)

    def _model_text(self, data: _Data) -> Iterator[FirstOutput]:
        if not self._words:
            yield FirstOutput()
        self._words.append(data.text)
        self._told = (self._told + _squeezed(data.text))[-20_000:]

    def _output(self, data: _Data) -> Iterator[Text]:
        """A fixed phrase, such as a greeting, shows only here. The model's own words have been given."""
        if data.spoken_status in (None, "new") and _squeezed(data.text) not in self._told:
            yield Text(data.text)

    def _call(self, data: _Data) -> Iterator[Event]:
        yield from self._whole_text()
        if data.function_name is None or data.arguments is UNSET:
            yield Stop(calls_hidden=True)
        elif data.tool_call_id not in self._open_calls:
            self._open_calls[data.tool_call_id] = data.function_name
            yield Call(data.tool_call_id, data.function_name, raw_arguments(data.arguments), observed=True)

    def _result(self, data: _Data) -> Iterator[Event]:
        if name := self._open_calls.pop(data.tool_call_id, None):
            if data.cancelled:
                yield ToolResult(data.tool_call_id, name, {"cancelled": True})
            elif data.result is not UNSET:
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
    "bot-output": Reader._output,
    "llm-function-call-in-progress": Reader._call,
    "llm-function-call-stopped": Reader._result,
    "error": Reader._error,
}
