"""OpenAI's chat messages, to and from the sample's own. Used as a server, and as a model's client."""

import json
from collections.abc import Iterable
from typing import Any, Literal

import msgspec

from callsheet_sample.conversation import Call, Calls, Message, Question, Reply, Result, System, User, new_id


class _Function(msgspec.Struct):
    name: str
    arguments: str | dict[str, Any] = "{}"


class _ToolCall(msgspec.Struct):
    function: _Function
    id: str = ""


class _Part(msgspec.Struct):
    text: str = ""


class ChatMessage(msgspec.Struct):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[_Part] | None = None
    tool_calls: list[_ToolCall] | None = None
    tool_call_id: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return " ".join(part.text for part in self.content)
        return self.content or ""

    def calls(self) -> Calls:
        """Raises ValueError if a call's arguments are not a JSON object."""
        return Calls(
            tuple(
                Call(call.function.name, _arguments(call.function), call.id or new_id())
                for call in self.tool_calls or ()
            )
        )


class _ToolName(msgspec.Struct):
    name: str


class _Tool(msgspec.Struct):
    function: _ToolName


def check_tools(tools: list[dict[str, Any]] | None) -> list[dict[str, Any]]:
    """The tools as sent. Raises ValueError if one has no name."""
    try:
        msgspec.convert(tools or [], list[_Tool])
    except msgspec.ValidationError as error:
        raise ValueError(f"each tool needs function.name: {error}") from None
    return tools or []


def _arguments(function: _Function) -> dict[str, Any]:
    if isinstance(function.arguments, dict):
        return function.arguments
    try:
        return msgspec.json.decode(function.arguments or "{}", type=dict[str, Any])
    except msgspec.DecodeError:
        raise ValueError(f"the arguments of {function.name} are not a JSON object") from None


def read_messages(chat: Iterable[ChatMessage]) -> list[Message]:
    """Raises ValueError if a tool message answers no call."""
    messages: list[Message] = []
    calls: dict[str | None, Call] = {}
    for message in chat:
        if message.role == "tool":
            if message.tool_call_id not in calls:
                raise ValueError(f"no earlier tool call has the id {message.tool_call_id!r}")
            messages.append(Result(calls[message.tool_call_id], message.text))
        elif message.role != "assistant":
            messages.append(User(message.text) if message.role == "user" else System(message.text))
        elif message.tool_calls:
            messages.append(step := message.calls())
            calls.update((call.id, call) for call in step.calls)
        else:
            messages.append(Question(message.text) if message.text.endswith("?") else Reply(message.text))
    return messages


def write_call(call: Call) -> dict[str, Any]:
    function = {"name": call.name, "arguments": json.dumps(call.arguments)}
    return {"id": call.id, "type": "function", "function": function}


def write_message(message: Message) -> dict[str, Any]:
    match message:
        case Calls(calls):
            return {"role": "assistant", "content": None, "tool_calls": [write_call(call) for call in calls]}
        case Result(call, output):
            content = output if isinstance(output, str) else json.dumps(output)
            return {"role": "tool", "tool_call_id": call.id, "content": content}
        case System(text):
            return {"role": "system", "content": text}
        case _:
            return {"role": "user" if isinstance(message, User) else "assistant", "content": message.text}
