"""The messages of OpenAI's Realtime protocol: what starts a session, and the parts of events that we read."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from msgspec import Struct, field

from callsheet.conversations.targets.wire import openai
from callsheet.model.errors import OutageError
from callsheet.plugins.target import ConversationSetup
from callsheet.support.text import excerpt

RATE = 24_000
PCM = {"type": "audio/pcm", "rate": RATE}


class Problem(Struct):
    message: str | None = None
    type: str | None = None
    code: str | int | None = None
    event_id: str | None = None  # Of the message of ours that caused it.

    def __str__(self) -> str:
        return excerpt(str(self.message or self.code or self.type or "no reason given"))


class Content(Struct):
    text: str | None = None
    transcript: str | None = None


class Item(Struct):
    type: str = ""
    id: str | None = None
    content: list[Content] | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: Any = None

    @property
    def words(self) -> str:
        return " ".join(each.transcript or each.text or "" for each in self.content or ())


class StatusDetails(Struct):
    reason: str | None = None
    error: Problem | None = None


class Usage(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None


class Response(Struct):
    status: str | None = None
    status_details: StatusDetails | None = None
    output: list[Item] | None = None
    usage: Usage | None = None


class ServerEvent(Struct):
    type: str
    item_id: str | None = None
    delta: Any = ""
    transcript: str | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: Any = None
    session: dict[str, Any] = {}
    response: Response = field(default_factory=Response)
    error: Problem | None = None


def session_for(setup: ConversationSetup, options: Mapping[str, Any]) -> dict[str, Any]:
    session: dict[str, Any] = {
        "type": "realtime",
        "audio": {
            "input": {"format": PCM, "turn_detection": {"type": "server_vad", "interrupt_response": True}},
            "output": {"format": PCM},
        },
    }
    if setup.system:
        session["instructions"] = setup.system
    if setup.briefing.tools:
        session["tools"] = [_tool(each.spec["function"]) for each in setup.briefing.tools]
    return _merged(session, options)


def _tool(function: Mapping[str, Any]) -> dict[str, Any]:
    """The protocol refuses keys that it does not know, such as `strict`."""
    known = {key: function[key] for key in ("name", "description", "parameters") if key in function}
    return {"type": "function", **known}


def _merged(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(ours)
    for key, value in theirs.items():
        are_tables = isinstance(value, dict) and isinstance(ours.get(key), dict)
        merged[key] = _merged(ours[key], value) if are_tables else value
    return merged


def setting(session: Mapping[str, Any], path: str) -> Any:
    """The value at a dotted path, or None."""
    value: Any = session
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def other_audio_format(session: Mapping[str, Any]) -> str | None:
    """Names a format of the session that is not the one we send and play."""
    for path in ("audio.input.format", "audio.output.format"):
        given = setting(session, path)
        if given and not (isinstance(given, dict) and all(given.get(k) in (v, None) for k, v in PCM.items())):
            return f"{path} is {excerpt(msgspec.json.encode(given).decode())}"
    return None


def items_of(message: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """A chat message, as items of the conversation."""
    try:
        read = msgspec.convert(message, openai.Message)
    except msgspec.ValidationError as error:
        raise OutageError(f"a message of the case's history has the wrong shape: {error}") from error
    role = message.get("role")
    if role == "tool":
        yield {"type": "function_call_output", "call_id": message.get("tool_call_id"), "output": read.text}
    elif read.text:
        content = [{"type": "output_text" if role == "assistant" else "input_text", "text": read.text}]
        yield {"type": "message", "role": "system" if role == "developer" else role, "content": content}
    for call in openai.calls_of(read.calls):
        yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
