"""Turns the items of OpenAI's Responses API into events, and chat messages and tool results into items."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from callsheet.conversations.targets.wire.history import calls_in_history
from callsheet.conversations.targets.wire.openai import Part, tool_message
from callsheet.conversations.targets.wire.replies import Document, as_text, read_as, text_of
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Event, Reasoning, Text, ToolResult, raw_arguments
from callsheet.support.text import excerpt

# The Agents SDK reports a failed tool, or a handoff that it did not make, only by these words.
_SAYS_FAILED = re.compile(
    r"An error occurred while running the tool|Tool '[^']+' timed out after |Multiple handoffs detected"
)


class Item(Struct):
    """Any item. Each type uses a few of the fields."""

    type: str = "message"
    id: str | None = None
    role: str = "assistant"
    content: str | list[Part] | None = None
    summary: list[Part] | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: Any = None
    output: Any = None
    status: str | None = None
    phase: str | None = None
    error: Any = None
    server_label: str | None = None
    # What a built-in tool was given, and what it found.
    action: Any = None
    operation: Any = None
    input: Any = None
    code: Any = None
    queries: Any = None
    results: Any = None
    outputs: Any = None

    @property
    def said(self) -> str:
        if self.type != "message" or self.role != "assistant":
            return ""
        return self.content if isinstance(self.content, str) else "".join(p.said for p in self.content or ())

    @property
    def thoughts(self) -> str:
        parts = self.summary or self.content or ()
        return parts if isinstance(parts, str) else "\n\n".join(part.text for part in parts if part.text)

    @property
    def given(self) -> str:
        if self.arguments is not None:
            return raw_arguments(self.arguments)
        named = {name: value for name in ("input", "code", "queries") if (value := getattr(self, name))}
        return raw_arguments(self.action or self.operation or named)


def read_items(items: Iterable[Document]) -> list[Item]:
    return [read_as(Item, each) for each in items]


def events_of(items: Sequence[Item], offered: Collection[str]) -> Iterator[Event]:
    """A call is observed if its result is here, or if the tool is not ours and the agent went on to reply."""
    names: dict[str | None, str] = {}
    last_answers = {each.call_id: at for at, each in enumerate(items) if each.type.endswith("_output")}
    last_words = max((at for at, each in enumerate(items) if each.said.strip()), default=-1)
    for position, item in enumerate(items):
        if item.said.strip():
            yield Text(item.said, interim=item.phase == "commentary" and position < last_words)
        elif item.type == "reasoning" and item.thoughts:
            yield Reasoning(item.thoughts)
        elif item.type == "mcp_list_tools" and item.error:
            message = f"the tools of {item.server_label} could not be listed: {excerpt(as_text(item.error))}"
            raise OutageError(message, rule="tool-server")
        elif item.type.endswith("_output") and item.call_id in names:
            yield _result(item, item.call_id or "", names[item.call_id])
        elif item.type.endswith("_call"):
            call_id = item.call_id or item.id or f"call_{position}"
            name = names[call_id] = item.name or item.type.removesuffix("_call").removesuffix("function")
            has_run = last_answers.get(call_id, -1) > position
            if item.type == "function_call":
                is_observed = has_run or (position < last_words and name not in offered)
                handoff = _handed_to(name, items[last_answers[call_id]]) if has_run else None
                yield Call(call_id, name, item.given, observed=is_observed, handoff=handoff)
            elif item.call_id and not has_run:
                hint = "Callsheet can answer only function tools"
                raise OutageError(f"the agent waits for its client to run {name}", hint=hint)
            else:
                yield Call(call_id, name, item.given, observed=True)
                if not has_run and item.status in (None, "completed", "failed"):
                    yield _result(item, call_id, name)


def _handed_to(name: str, answer: Item) -> str | None:
    """The Agents SDK writes a handoff as a call to `transfer_to_NAME` whose result names the new agent."""
    if not (name.startswith("transfer_to_") and isinstance(answer.output, str)):
        return None
    result = Call("", "", answer.output).args or {}
    return (
        result["assistant"]
        if result.keys() == {"assistant"} and isinstance(result["assistant"], str)
        else None
    )


def _result(item: Item, call_id: str, name: str) -> ToolResult:
    output = item.results or item.outputs if item.output is None else text_of(item.output)
    if error := item.error:
        said = error.get("message") or text_of(error.get("content")) if isinstance(error, dict) else None
        return ToolResult(call_id, name, error=as_text(said or error))
    if item.status == "failed" or (isinstance(output, str) and _SAYS_FAILED.match(output)):
        return ToolResult(call_id, name, error=as_text(output or "failed"))
    return ToolResult(call_id, name, output)


def from_chat(messages: Iterable[Document]) -> Iterator[Document]:
    for message in messages:
        role, content = message.get("role", "assistant"), text_of(message.get("content"))
        if role == "tool":
            yield _output_item(message.get("tool_call_id"), content)
            continue
        if content or role != "assistant":
            yield {"role": role, "content": content}
        for call in calls_in_history(message):
            yield {
                "type": "function_call",
                "call_id": call.id,
                "name": call.name,
                "arguments": call.arguments,
            }


def result_item(result: ToolResult) -> Document:
    return _output_item(result.call_id, tool_message(result)["content"])


def _output_item(call_id: object, output: object) -> Document:
    return {"type": "function_call_output", "call_id": call_id, "output": output}
