"""Turns OpenAI's chat messages into events and back, reading them as loosely as real servers write them."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from callsheet.conversations.targets.wire.openai_endings import is_failure, reported_error, stop_reason
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Event, Reasoning, Stop, Text, ToolResult, raw_arguments
from callsheet.support.text import excerpt

_CALL_PARTS = ("tool_use", "tool_call", "tool-call", "function_call")
# Some providers need these back. Others refuse one that they did not send, so none is renamed or added.
_SENT_BACK = ("reasoning", "reasoning_content", "reasoning_details", "extra_content")


class Function(Struct):
    name: str | None = None
    arguments: Any = None


class ToolCall(Struct):
    function: Function | None = None
    id: str | int | None = None
    index: int | None = None
    extra_content: Any = None  # Gemini's signature.


class Part(Struct):
    type: str = "text"
    text: str | None = None
    refusal: str | None = None

    @property
    def said(self) -> str:
        return (self.text if self.type in ("text", "output_text") else self.refusal) or ""


class Message(Struct):
    """A whole message, or a streamed piece of one."""

    content: str | list[Part] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None
    tool_calls: list[ToolCall] | None = None
    function_call: Function | None = None
    reasoning_details: Any = None
    extra_content: Any = None
    role: Any = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            if hidden := next((part for part in self.content if part.type in _CALL_PARTS), None):
                hint = "calls belong under tool_calls"
                raise OutageError(f'the message has a "{hidden.type}" in its content', hint=hint)
            return "".join(part.said for part in self.content) or self.refusal or ""
        return self.content or self.refusal or ""

    @property
    def thoughts(self) -> str:
        thoughts = self.reasoning_content or self.reasoning
        return thoughts if isinstance(thoughts, str) else ""

    @property
    def calls(self) -> list[ToolCall]:
        old_style = self.function_call  # Snowflake puts an empty one in every reply.
        has_old_style = old_style and (old_style.name or old_style.arguments)
        return self.tool_calls or ([ToolCall(old_style)] if has_old_style else [])


class Choice(Struct):
    index: int | None = None
    message: Message | None = None
    delta: Message | None = None
    finish_reason: str | None = None
    error: Any = None


class Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(Struct):
    """A whole response, or one chunk of a stream."""

    choices: list[Choice] | None = None
    usage: Usage | None = None
    error: Any = None
    object: Any = None  # Some servers send an error flat, as {"object": "error", "message": …}.
    message: Any = None
    hermes: Any = None  # Where the Hermes agent says why it failed.

    def raise_for_error(self) -> None:
        if error := self.error or (self.object == "error" and (self.message or "no reason given")):
            raise reported_error(error)
        for choice in self.choices or ():
            if choice.error:
                raise reported_error(choice.error)


def response_events(completion: Completion) -> list[Event]:
    completion.raise_for_error()
    choice = completion.choices[0] if completion.choices else None
    if choice is None or choice.message is None:
        raise OutageError("the response has no choices" if choice is None else "the response has no message")
    if is_failure(choice.finish_reason):
        cause = (
            isinstance(completion.hermes, dict) and completion.hermes.get("error")
        ) or choice.message.text
        message = f'the response ended with finish_reason "{choice.finish_reason}"'
        raise OutageError(f"{message}: {excerpt(str(cause))}" if cause else message, rule="crashed")
    reason, detail = stop_reason(choice.finish_reason, has_calls=bool(choice.message.calls))
    usage = completion.usage or Usage()
    stop = Stop(reason, usage.prompt_tokens, usage.completion_tokens, detail=detail)
    return [*message_events(choice.message), stop]


def message_events(message: Message) -> Iterator[Event]:
    if thoughts := message.thoughts:
        yield Reasoning(thoughts)
    if (text := message.text).strip():
        yield Text(text)
    yield from calls_of(message.calls)


def calls_of(tool_calls: Iterable[ToolCall]) -> Iterator[Call]:
    """Results are returned by id, so a missing or repeated one is replaced."""
    seen: set[str] = set()
    for call in tool_calls:
        function, call_id = call.function or Function(), str(call.id or "")
        while not call_id or call_id in seen:
            call_id = f"{call_id or 'call'}_{len(seen)}"
        seen.add(call_id)
        yield Call(call_id, function.name or "", raw_arguments(function.arguments))


def assistant_message(events: Iterable[Event], received: Message | None = None) -> dict[str, Any]:
    """A response as it goes back in the next request, with the reasoning and signatures of `received`."""
    message: dict[str, Any] = {"role": "assistant", "content": ""}
    for event in events:
        if isinstance(event, Text):
            message["content"] += event.text
        elif isinstance(event, Call):
            function = {"name": event.name, "arguments": event.arguments}
            message.setdefault("tool_calls", []).append(
                {"id": event.id, "type": "function", "function": function}
            )
    if "tool_calls" in message:
        message["content"] = message["content"] or None
    if received:
        for name in _SENT_BACK:
            if (value := getattr(received, name)) is not None:
                message[name] = value
        for sent, call in zip(message.get("tool_calls", ()), received.calls, strict=True):
            if call.extra_content is not None:
                sent["extra_content"] = call.extra_content
    return message


def output_of(result: ToolResult) -> Any:
    return result.output if result.error is None else {"success": False, "error": result.error}


def tool_message(result: ToolResult) -> dict[str, Any]:
    output = output_of(result)
    content = output if isinstance(output, str) else msgspec.json.encode(output).decode()
    return {"role": "tool", "tool_call_id": result.call_id, "content": content}
