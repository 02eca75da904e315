"""Turns the replies of Jarvis's command center into events."""

import ast
import datetime as dt
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from callsheet.conversations.targets.wire.openai import ToolCall, calls_of
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Event, Question, Reasoning, Stop, StopReason, Text, raw_arguments
from callsheet.support.text import excerpt

_LONGEST_PYTHON_LIST = 10_000  # Characters. Python's parser is not built for outside text.
_STOP_REASONS: dict[str | None, StopReason] = {
    "complete": "complete",
    "tool_calls": "tool_calls",
    "validation_required": "question",
    "not_for_me": "not_for_me",
}


class _Current(Struct):
    datetime: dt.datetime  # From Python 3.14, a bare `datetime` here would mean this field.


class DateContext(Struct):
    current: _Current


class Started(Struct):
    status: str


class Command(Struct):
    success: bool | None = None
    errors: Any = None


class ValidationRequest(Struct):
    question: str
    parameter_name: str | None = None
    options: list[Any] | None = None
    tool_call_id: str | None = None

    def answered(self, answer: str) -> dict[str, Any]:
        asked = {"parameter_name": self.parameter_name, "question": self.question, "options": self.options}
        return {
            "tool_call_id": self.tool_call_id or "validation-response",
            "output": {"answer": answer, **asked},
        }


class Reply(Struct):
    commands: list[Command] | None = None
    stop_reason: str | None = None
    assistant_message: str | None = None
    reasoning: str | None = None
    tool_calls: list[ToolCall] | None = None
    validation_request: ValidationRequest | None = None
    fallback: str | None = None

    def events(self) -> Iterator[Event]:
        reason = self._stop_reason()
        if self.reasoning:
            yield Reasoning(self.reasoning)
        if reason == "question" and (request := self.validation_request):
            yield Question(request.question, tuple(map(str, request.options or ())))
        elif self.assistant_message and self.assistant_message.strip():
            yield Text(self.assistant_message)
        for call in calls_of(self.tool_calls or ()):
            yield _with_lists_decoded(call)
        yield Stop(reason)

    def _stop_reason(self) -> StopReason:
        # A crash comes as a 200 that says "complete", with the truth under `commands`.
        for command in self.commands or ():
            if command.errors or command.success is False:
                said = (
                    command.errors.get("message", command.errors)
                    if isinstance(command.errors, dict)
                    else command.errors
                )
                raise OutageError(
                    f"the assistant crashed behind HTTP 200: {excerpt(str(said))}", rule="crashed"
                )
        if self.stop_reason == "error":
            raise OutageError(
                f"the assistant's model failed: {excerpt(self.assistant_message or 'no reason given')}",
                rule="crashed",
            )
        reason = _STOP_REASONS.get(self.stop_reason)
        if reason is None:
            raise OutageError(f"the reply has no known stop_reason: {self.stop_reason!r}")
        if (reason == "tool_calls" and not self.tool_calls) or (
            reason == "question" and not self.validation_request
        ):
            raise OutageError(f'the reply says "{self.stop_reason}", but holds none')
        return reason


def _with_lists_decoded(call: Call) -> Call:
    """Jarvis's node reads "[...]" as a list whatever the schema says, so that is what a tool would get."""
    args = call.args or {}
    decoded = {name: items for name, value in args.items() if (items := list_in(value)) is not None}
    return replace(call, arguments=raw_arguments(args | decoded)) if decoded else call


def list_in(value: Any) -> list[Any] | None:
    """The list that a text spells out, in JSON or as Python prints one."""
    if not (isinstance(value, str) and (text := value.strip()).startswith("[") and text.endswith("]")):
        return None
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(text, type=list)
    if len(text) > _LONGEST_PYTHON_LIST:
        return None
    with warnings.catch_warnings(), suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        warnings.simplefilter("ignore")  # Of escapes that Python does not know.
        if isinstance(items := ast.literal_eval(text), list):
            return msgspec.json.decode(msgspec.json.encode(items), type=list)  # Only what JSON can hold.
    return None
