"""Reads OpenTelemetry GenAI spans in OTLP JSON, for `callsheet import`.

Each span of a model call repeats the history, so it gives the conversation so far. They are merged later.
"""

import json
import re
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import UNSET, Struct

from callsheet.conversations.drafts.json_records import records, start_of
from callsheet.conversations.drafts.logged import Logged, LoggedBuilder, UnreadableError, check_finished
from callsheet.conversations.drafts.reader import LeftOut
from callsheet.model.errors import Location

NO_CONTENT = "the span has no content; turn on the capture of messages in your instrumentation"

_MODEL_CALLS = ("chat", "generate_content", "text_completion")
_OLDER_CONTENT = re.compile(r"gen_ai\.(?:prompt|completion)\b")
_MOST_FAILED_CALLS = 10_000  # A tool's span comes shortly before those that quote its result.


class _Attribute(Struct):
    key: str
    value: dict[str, Any] = {}


class _Status(Struct):
    code: int | str = 0


class _Span(Struct, rename="camel"):
    trace_id: str = ""
    start_time_unix_nano: int | str = 0
    attributes: list[_Attribute] = []
    status: _Status | None = None

    @property
    def has_failed(self) -> bool:
        return self.status is not None and self.status.code in (2, "STATUS_CODE_ERROR")


class _Scope(Struct):
    spans: list[_Span] = []


class _Resource(Struct, rename="camel"):
    scope_spans: list[_Scope] = []


class _Export(Struct, rename="camel"):
    resource_spans: list[_Resource]


class _Part(Struct):
    type: str
    content: Any = None
    id: str | int | None = None
    name: str | None = None
    arguments: Any = None
    result: Any = UNSET
    response: Any = UNSET
    server_tool_call: dict[str, Any] = {}
    server_tool_call_response: Any = UNSET


class _Message(Struct):
    role: str
    parts: list[_Part]
    finish_reason: str | None = None


def read(path: Path) -> Iterator[Logged | LeftOut] | None:
    return _SpanReader().read(path) if re.search(r'"resourceSpans"\s*:', start_of(path)) else None


class _SpanReader:
    def __init__(self) -> None:
        self._failed_calls: OrderedDict[tuple[str, str], None] = OrderedDict()

    def read(self, path: Path) -> Iterator[Logged | LeftOut]:
        for record in records(path):
            if isinstance(record, LeftOut):
                yield record
                continue
            try:
                spans = list(_spans_in(record.value))
                named = [(span, {each.key: _plain(each.value) for each in span.attributes}) for span in spans]
            except (msgspec.ValidationError, RecursionError):
                yield LeftOut("it is not in the shape of OTLP JSON", record.where)
                continue
            for span, attributes in named:
                self._note_failed_call(span, attributes)
            for span, attributes in named:
                if _is_model_call(attributes):
                    yield self._found(span, attributes, record.where)

    def _note_failed_call(self, span: _Span, attributes: dict[str, Any]) -> None:
        if span.has_failed and (call_id := attributes.get("gen_ai.tool.call.id")):
            self._failed_calls[_conversation_id(span, attributes), str(call_id)] = None
            if len(self._failed_calls) > _MOST_FAILED_CALLS:
                self._failed_calls.popitem(last=False)

    def _found(self, span: _Span, attributes: dict[str, Any], where: Location) -> Logged | LeftOut:
        try:
            return self._conversation(span, attributes, where)
        except UnreadableError as error:
            return LeftOut(str(error), where, error.is_fault)
        except msgspec.ValidationError:
            return LeftOut("the span's messages are not in the shape of the GenAI conventions", where)
        except (ValueError, RecursionError):
            return LeftOut(
                "the span's messages are not valid JSON; a limit on length may have cut them", where
            )

    def _conversation(self, span: _Span, attributes: dict[str, Any], where: Location) -> Logged:
        sent = msgspec.convert(_structured(attributes, "gen_ai.input.messages"), list[_Message])
        if not sent:
            if any(map(_OLDER_CONTENT.match, attributes)):
                raise UnreadableError("the span has the older gen_ai.prompt, and no gen_ai.input.messages")
            raise UnreadableError(NO_CONTENT, is_fault=False)
        choices = msgspec.convert(_structured(attributes, "gen_ai.output.messages"), list[_Message])
        if choices:
            check_finished("error" if span.has_failed else choices[0].finish_reason)
        started = str(span.start_time_unix_nano)
        logged = Logged(
            where=where,
            calls="observed",
            tools=msgspec.convert(_structured(attributes, "gen_ai.tool.definitions"), list[Any]),
            agent=str(attributes.get("gen_ai.agent.name") or "") or None,
            seconds=int(started) / 1e9 if re.fullmatch("[0-9]{19}", started) else None,
        )
        builder, conversation = LoggedBuilder(logged), _conversation_id(span, attributes)
        for message in (*_instructions(attributes), *sent, *choices[:1]):
            for part in _in_order(message.parts):
                has_raised = (conversation, str(part.id)) in self._failed_calls
                _add(builder, message.role, part, has_raised=has_raised)
        return builder.finish()


def _spans_in(value: Any) -> Iterator[_Span]:
    """A collector may write its logs and metrics to the same file."""
    for export in value if isinstance(value, list) else [value]:
        if not (isinstance(export, dict) and export.keys() & {"resourceLogs", "resourceMetrics"}):
            for resource in msgspec.convert(export, _Export).resource_spans:
                yield from (span for scope in resource.scope_spans for span in scope.spans)


def _is_model_call(attributes: dict[str, Any]) -> bool:
    if operation := attributes.get("gen_ai.operation.name"):
        return operation in _MODEL_CALLS
    return "gen_ai.input.messages" in attributes or "gen_ai.request.model" in attributes


def _conversation_id(span: _Span, attributes: dict[str, Any]) -> str:
    return str(attributes.get("gen_ai.conversation.id") or span.trace_id)


def _instructions(attributes: dict[str, Any]) -> list[_Message]:
    written = attributes.get("gen_ai.system_instructions")
    if isinstance(written, str) and not re.match(r"\s*\[\s*[{\]]", written):
        return [_Message("system", [_Part("text", written)])]
    parts = msgspec.convert(_structured(attributes, "gen_ai.system_instructions"), list[_Part])
    return [_Message("system", parts)]


def _in_order(parts: list[_Part]) -> list[_Part]:
    """Words beside a call are not the reply, on whichever side they stand, unless its result is there too."""
    answered = {each.id for each in parts if each.type == "tool_call_response"}
    return sorted(parts, key=lambda each: each.type == "tool_call" and each.id not in answered)


def _add(builder: LoggedBuilder, role: str, part: _Part, *, has_raised: bool) -> None:
    if part.type == "text":
        if part.content is None:
            raise UnreadableError(NO_CONTENT, is_fault=False)
        builder.add_text("assistant" if role == "model" else role, str(part.content))
    elif part.type == "tool_call":
        builder.add_call(str(part.id or ""), part.name or "", part.arguments)
    elif part.type == "server_tool_call":
        arguments = {name: value for name, value in part.server_tool_call.items() if name != "type"}
        builder.add_call(str(part.id or ""), part.name or "", arguments)
    elif part.type in ("tool_call_response", "server_tool_call_response"):
        given = part.result, part.response, part.server_tool_call_response
        result = next((each for each in given if each is not UNSET), None)
        builder.add_result(str(part.id or ""), result, has_raised=has_raised)
    elif role == "user":
        raise UnreadableError(f'a message holds "{part.type[:40]}", not text', is_fault=False)


def _structured(attributes: dict[str, Any], name: str) -> Any:
    """Most libraries write these as JSON in a string."""
    value = attributes.get(name) or []
    return json.loads(value) if isinstance(value, str) else value


def _plain(value: dict[str, Any]) -> Any:
    """The value inside OTLP's AnyValue."""
    match value:
        case {"arrayValue": dict(array)}:
            return [_plain(each) for each in msgspec.convert(array.get("values", []), list[dict[str, Any]])]
        case {"kvlistValue": dict(pairs)}:
            listed = msgspec.convert(pairs.get("values", []), list[_Attribute])
            return {each.key: _plain(each.value) for each in listed}
        case {"intValue": number}:
            return msgspec.convert(number, int, strict=False)
    return next(iter(value.values()), None)
