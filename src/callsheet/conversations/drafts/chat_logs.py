"""Reads logs of OpenAI-style conversations, one on each line, for `callsheet import`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from callsheet.conversations.checks.successes import as_data
from callsheet.conversations.drafts.json_records import Record, records, start_of
from callsheet.conversations.drafts.logged import Logged, LoggedBuilder, UnreadableError, check_finished
from callsheet.conversations.drafts.reader import LeftOut
from callsheet.conversations.targets.wire import openai
from callsheet.model.errors import Location

_MESSAGES = re.compile(r'(?:"messages"\s*:|^)\s*\[\s*\{', re.MULTILINE)
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_UNSAID_PARTS = ("thinking", "redacted_thinking", "reasoning")


class _Message(Struct):
    role: str
    content: Any = None
    refusal: str | None = None
    tool_calls: list[openai.ToolCall] | None = None
    function_call: openai.Function | None = None
    tool_call_id: str | int | None = None
    status: Any = None
    # Where some libraries put the calls.
    camel_case_calls: Any = field(default=None, name="toolCalls")
    additional_kwargs: dict[str, Any] | None = None


class _Request(Struct):
    messages: list[_Message]
    tools: list[Any] | None = None
    functions: list[Any] | None = None
    system: Any = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


def read(path: Path) -> Iterator[Logged | LeftOut] | None:
    start = start_of(path)
    is_json = re.search(r"^\s*[\[{]", start, re.MULTILINE)
    return _conversations(path) if is_json and '"role"' in start and _MESSAGES.search(start) else None


def _conversations(path: Path) -> Iterator[Logged | LeftOut]:
    for record in records(path):
        if isinstance(record, LeftOut):
            yield record
            continue
        for value in _listed(record):
            try:
                yield _conversation(value, record.where)
            except UnreadableError as error:
                yield LeftOut(str(error), record.where, error.is_fault)
            except msgspec.ValidationError as error:
                problem = re.sub(r"\[\d+\]", "[]", str(error))
                yield LeftOut(f"it is not in OpenAI's shape: {problem}", record.where)


def _listed(record: Record) -> list[Any]:
    """A list holds conversations, or else the messages of one."""
    value = record.value
    if not isinstance(value, list) or any(isinstance(each, dict) and "role" in each for each in value[:1]):
        return [value]
    return value


def _conversation(value: Any, where: Location) -> Logged:
    line = value if isinstance(value, dict) else {"messages": value}
    holders = (line, line.get("request"), line.get("body"))
    sent = next((each for each in holders if isinstance(each, dict) and "messages" in each), None)
    if sent is None:
        raise UnreadableError('it has no "messages"')
    request = msgspec.convert(sent, _Request)
    builder = LoggedBuilder(
        Logged(where=where, calls="answered", tools=request.tools or request.functions or [])
    )
    builder.add_text("system", _text(request.system))
    for message in (*request.messages, *_response(line)):
        _add(builder, message)
    return builder.finish()


def _response(line: dict[str, Any]) -> list[_Message]:
    """The answer, where it is logged beside the request."""
    match response := line.get("response", line):
        case str():
            whole = as_data(response)
            is_completion = isinstance(whole, dict) and "choices" in whole
            return _response({"response": whole}) if is_completion else [_Message("assistant", response)]
        case {"role": _}:
            return [msgspec.convert(response, _Message)]
        case {"choices": [first, *_]}:
            choice = msgspec.convert(first, _Choice)
            check_finished(choice.finish_reason)
            return [choice.message]
        case {"body": {"choices": _} as inner} | {"message": {"role": "assistant"} as inner}:
            return _response({"response": inner})
    return []


def _add(builder: LoggedBuilder, message: _Message) -> None:
    if message.role in ("tool", "function"):
        content = message.content
        is_parts = isinstance(content, list) and content and all(map(_is_text_part, content))
        result = _text(content) if is_parts else content
        builder.add_result(str(message.tool_call_id or ""), result, has_raised=message.status == "error")
        return
    builder.add_text(message.role, _text(message.content) or message.refusal or "")
    calls = openai.Message(tool_calls=message.tool_calls, function_call=message.function_call).calls
    if not calls and (message.camel_case_calls or (message.additional_kwargs or {}).get("tool_calls")):
        raise UnreadableError('a message has calls that are not under "tool_calls"')
    for call in calls:
        if not (call.function and call.function.name):
            raise UnreadableError('a call has no "function" with a "name"')
        builder.add_call(str(call.id or ""), call.function.name, call.function.arguments)


def _is_text_part(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in _TEXT_PARTS


def _text(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    parts = msgspec.convert(content, list[openai.Part])
    for part in parts:
        if part.type not in (*_TEXT_PARTS, *_UNSAID_PARTS):
            is_media = bool(re.search("image|audio|video|file|document", part.type))
            raise UnreadableError(f'a message holds "{part.type[:40]}", not text', is_fault=not is_media)
    return "\n".join(part.text or part.refusal or "" for part in parts if part.type in _TEXT_PARTS)
