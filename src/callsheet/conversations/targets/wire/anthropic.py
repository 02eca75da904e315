"""Turns the content blocks of Anthropic's Messages API into events, and chat messages into such blocks."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from msgspec import Struct

from callsheet.conversations.targets.wire.history import calls_in_history
from callsheet.conversations.targets.wire.replies import Document, as_text, read_as, text_of
from callsheet.model.events import Call, Event, Reasoning, Text, ToolResult, raw_arguments


class Block(Struct):
    """Any content block. Each type uses a few of the fields."""

    type: str
    text: str | None = None
    thinking: str | None = None
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str | None = None
    content: Any = None
    is_error: bool | None = None


def events_of(content: Sequence[Document], names: dict[str, str]) -> Iterator[Event]:
    """`names` holds the tool of each call by its id, and is added to: a result may come in a later reply."""
    blocks = [read_as(Block, each) for each in content]
    answered = {block.tool_use_id for block in blocks}
    # Citations split one sentence over several blocks.
    for is_text, run in groupby(blocks, key=lambda block: block.type == "text"):
        if is_text:
            if (text := "".join(block.text or "" for block in run)).strip():
                yield Text(text)
            continue
        for block in run:
            if block.thinking:
                yield Reasoning(block.thinking)
            elif block.type.endswith("tool_use"):
                names[block.id] = block.name
                is_ours = block.type == "tool_use" and block.id not in answered
                yield Call(block.id, block.name, raw_arguments(block.input), observed=not is_ours)
            elif block.tool_use_id in names:
                yield _result(block, block.tool_use_id, names[block.tool_use_id])


def _result(block: Block, call_id: str, name: str) -> ToolResult:
    content = text_of(block.content)
    if isinstance(content, dict) and str(content.get("type")).endswith("_error"):
        return ToolResult(call_id, name, error=as_text(content.get("error_code") or content))
    if block.is_error:
        return ToolResult(call_id, name, error=as_text(content or "failed"))
    return ToolResult(call_id, name, content)


def result_block(result: ToolResult) -> Document:
    block = {"type": "tool_result", "tool_use_id": result.call_id}
    if result.error is None:
        return block | {"content": as_text(result.output)}
    return {**block, "content": result.error or "failed", "is_error": True}


def add_message(messages: list[Document], role: str, blocks: Iterable[Document]) -> None:
    """The API refuses empty text and empty messages, and wants all the results of a round in one message."""
    kept = [each for each in blocks if each.get("type") != "text" or str(each.get("text") or "").strip()]
    if kept and messages and messages[-1]["role"] == role:
        messages[-1]["content"] += kept
    elif kept:
        messages.append({"role": role, "content": kept})


def from_chat(chat: Iterable[Document]) -> tuple[str, list[Document]]:
    """The system prompt and the messages, which this API keeps apart."""
    prompts, messages = [], list[Document]()
    for message in chat:
        role, content = message["role"], text_of(message.get("content") or "")
        if role in ("system", "developer"):
            prompts.append(as_text(content))
        elif role == "tool":
            result = ToolResult(message.get("tool_call_id", ""), "", content)
            add_message(messages, "user", [result_block(result)])
        else:
            parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
            calls = [
                {"type": "tool_use", "id": call.id, "name": call.name, "input": call.args or {}}
                for call in calls_in_history(message)
            ]
            add_message(messages, role, [*parts, *calls])
    return "\n\n".join(prompts), messages
