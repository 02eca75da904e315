"""The messages and events of AG-UI, and how a suite's history and answers are written in them."""

from collections.abc import Iterable, Iterator
from typing import Any
from uuid import uuid4

import msgspec
from msgspec import Struct, field

from callsheet.conversations.targets.wire import openai
from callsheet.conversations.targets.wire.history import calls_in_history
from callsheet.conversations.targets.wire.replies import as_text, text_of
from callsheet.model.errors import OutageError
from callsheet.model.events import Question, ToolResult
from callsheet.plugins.approvals import approval_question, approves
from callsheet.support.text import excerpt

_APPROVAL = {"type": "object", "properties": {"approved": {"type": "boolean"}}}


def new_id() -> str:
    return str(uuid4())


class Function(Struct):
    name: str
    arguments: str = ""


class ToolCall(Struct, rename="camel", omit_defaults=True):
    id: str
    function: Function
    type: str = field(default_factory=lambda: "function")  # A plain default would be left out.
    encrypted_value: str | None = None
    metadata: Any = None


class Message(Struct, rename="camel", omit_defaults=True):
    id: str
    role: str
    content: Any = None
    name: str | None = None
    tool_calls: list[ToolCall] | None = None
    tool_call_id: str | None = None
    error: str | None = None
    encrypted_value: str | None = None
    subagent_run_id: str | None = None
    metadata: Any = None

    @property
    def text(self) -> str:
        """Its content, which may be a list of parts."""
        return "" if self.content is None else as_text(text_of(self.content))


class Interrupt(Struct, rename="camel"):
    id: str
    reason: str = ""
    message: str | None = None
    tool_call_id: str | None = None
    response_schema: dict[str, Any] | None = None

    @property
    def schema(self) -> dict[str, Any]:
        """Of the answer. Without one of its own, it wants an approval or words."""
        wants_approval = self.tool_call_id or self.reason in ("tool_call", "confirmation")
        return self.response_schema or (_APPROVAL if wants_approval else {"type": "string"})


class Outcome(Struct, rename="camel"):
    type: str = "success"
    interrupts: list[Interrupt] = []
    pending_tool_call_ids: list[str] | None = None


class Usage(Struct, rename="camel"):
    input_tokens: int | None = None
    output_tokens: int | None = None


class WireEvent(Struct, rename="camel"):
    """Any event of a run. Each type uses a few of the fields."""

    type: str
    message_id: str | None = None
    role: str | None = None
    delta: Any = None
    tool_call_id: str | None = None
    tool_call_name: str | None = None
    parent_message_id: str | None = None
    content: Any = None
    entity_id: str | None = None
    encrypted_value: str | None = None
    messages: list[Message] = []
    snapshot: Any = None
    name: str | None = None
    value: Any = None
    message: Any = None
    outcome: Outcome | None = None
    usage: list[Usage] | None = None
    subagent_run_id: str | None = None
    parent_tool_call_id: str | None = None


def from_chat(messages: Iterable[dict[str, Any]]) -> Iterator[Message]:
    """Messages in OpenAI's shape, which differs only in its ids and its spelling."""
    for each in messages:
        calls = [ToolCall(call.id, Function(call.name, call.arguments)) for call in calls_in_history(each)]
        yield Message(
            new_id(),
            each["role"],
            each.get("content"),
            tool_calls=calls or None,
            tool_call_id=each.get("tool_call_id"),
        )


def result_message(result: ToolResult) -> Message:
    content = as_text(openai.output_of(result))
    return Message(new_id(), "tool", content, tool_call_id=result.call_id, error=result.error)


def question_of(interrupt: Interrupt, call: ToolCall | None) -> Question:
    words = interrupt.message
    # Pydantic AI words it as code, which would be taken for a call that leaked into the reply.
    if call and (not words or f"{call.function.name}(" in words):
        words = approval_question(call.function.name, json_in(call.function.arguments)).text
    _, wanted = _wanted(interrupt.schema)
    choices = wanted.get("enum")
    options = ("yes", "no") if wanted.get("type") == "boolean" else ()
    return Question(
        words or interrupt.reason or "Continue?",
        tuple(map(as_text, choices)) if isinstance(choices, list) else options,
    )


def resume_entry(interrupt: Interrupt, answer: str) -> dict[str, Any]:
    """The user's words, in the shape that the interrupt asks for. A JSON object is sent as it is."""
    name, wanted = _wanted(interrupt.schema)
    payload: Any = json_in(answer)
    if not isinstance(payload, dict):
        payload = _value(answer, wanted, interrupt)
        if name is not None:
            payload = {name: payload}
        if payload == {"approved": False} and "reason" in interrupt.schema["properties"]:
            payload["reason"] = answer
    return {"interruptId": interrupt.id, "status": "resolved", "payload": payload}


def is_refusal(entry: dict[str, Any]) -> bool:
    payload = entry["payload"]
    if isinstance(payload, dict):
        payload = payload.get("approved", next(iter(payload.values()), None))
    return payload is False


def _wanted(schema: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
    """The one field that the answer must fill, with its schema. No name means the answer as a whole."""
    properties, required = schema.get("properties"), schema.get("required")
    if isinstance(properties, dict):
        optional = ["approved"] if "approved" in properties else list(properties)
        names = required if isinstance(required, list) and required else optional
        if len(names) == 1 and isinstance(wanted := properties.get(str(names[0])), dict):
            return names[0], wanted
    return None, schema


def _value(answer: str, wanted: dict[str, Any], interrupt: Interrupt) -> Any:
    kind = wanted.get("type", "object" if "properties" in wanted else "string")
    if kind == "boolean":
        return approves(answer)
    if kind == "string":
        return answer
    if kind != "object" and (value := json_in(answer)) is not None:
        return value
    raise OutageError(
        f"the assistant waits for an answer of this shape: {excerpt(as_text(interrupt.schema))}",
        rule="unusable-check",
        hint="write the next turn's words as JSON",
    )


def json_in(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return None
