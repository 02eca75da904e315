"""Reads Home Assistant's chat log, which is the only place that says which intents really ran."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from callsheet.conversations.targets.home_assistant.connection import CommandError, Connection, shaped
from callsheet.conversations.targets.home_assistant.inventory import Inventory
from callsheet.model.events import Call, Reasoning, ToolResult, raw_arguments

TRIGGER = "trigger_sentence"  # The log's name for an automation that a sentence set off.
_NOT_LOGGED = "(no response)"  # What Home Assistant writes for an agent that wrote nothing there.
_INTENT_PREFIX = re.compile(r"\A(?:\w+__)+(?=Hass[A-Z])")


class Affected(Struct, frozen=True):
    name: str = ""
    id: str | None = None


class ResponseData(Struct, frozen=True):
    code: str | None = None
    success: list[Affected] = []
    failed: list[Affected] = []


class Response(Struct, frozen=True):
    """An intent's response. The turn as a whole has one too."""

    response_type: str
    speech: dict[str, dict[str, Any]] = {}
    data: ResponseData = ResponseData()

    @property
    def targets(self) -> list[str]:
        return [each.id for each in self.data.success if each.id]

    @property
    def words(self) -> str:
        spoken = self.speech.get("plain") or self.speech.get("ssml") or {}
        return str(spoken.get("speech") or "")

    @property
    def problem(self) -> str | None:
        if self.response_type == "error":
            return self.words or self.data.code or "error"
        if self.data.failed:
            return f"it failed for {', '.join(each.name for each in self.data.failed)}"
        return None


class _ToolCall(Struct):
    id: str
    tool_name: str
    tool_args: dict[str, Any] = {}


class _Outcome(Struct):
    data: Any = None
    error: bool = False


class Item(Struct):
    role: str
    content: str | None = None
    thinking_content: str | None = None
    tool_calls: list[_ToolCall] = []
    tool_call_id: str = ""
    tool_name: str = ""
    result: _Outcome | None = None
    tool_result: Any = None  # Before there was `result`.

    @property
    def output(self) -> Any:
        return self.result.data if self.result else self.tool_result

    @property
    def response(self) -> Response | None:
        is_intent = isinstance(self.output, dict) and "response_type" in self.output
        return shaped(self.output, Response, "intent response") if is_intent else None

    @property
    def problem(self) -> str | None:
        if response := self.response:
            return response.problem
        fields = self.output if isinstance(self.output, dict) else {}
        if (self.result and self.result.error) or fields.get("error"):
            return str(fields.get("error_text") or fields.get("error") or self.output)
        return None


class _Log(Struct):
    content: list[Item] = []


class _LogEvent(Struct):
    event_type: str
    data: _Log


async def last_turn(connection: Connection, conversation_id: str, utterance: str) -> list[Item] | None:
    """What followed `utterance`, or None when the agent does not keep the log."""
    received: list[Any] = []
    try:
        subscription = await connection.subscribe(
            "conversation/chat_log/subscribe", received.append, conversation_id=conversation_id
        )
    except CommandError as error:
        if error.code == "not_found":
            return None
        raise
    await connection.unsubscribe(subscription)  # The log is sent before this is answered.
    events: list[_LogEvent] = shaped(received, list[_LogEvent], "chat log")
    items = next((event.data.content for event in events if event.event_type == "initial_state"), [])
    asked = max((index for index, item in enumerate(items) if item.role == "user"), default=None)
    if asked is None or items[asked].content != utterance:
        return None
    turn = items[asked + 1 :]
    return None if all(item.content == _NOT_LOGGED for item in turn) else turn


def events_in(turn: list[Item], home: Inventory) -> Iterator[Call | ToolResult | Reasoning]:
    responses = {item.tool_call_id: item.response for item in turn if item.role == "tool_result"}
    for item in turn:
        if item.thinking_content:
            yield Reasoning(item.thinking_content)
        for call in item.tool_calls:
            name, response = _intent_name(call.tool_name), responses.get(call.id)
            aliases = home.aliases(name, call.tool_args, response.targets if response else ())
            yield Call(call.id, name, raw_arguments(call.tool_args), observed=True, aliases=aliases)
        if item.role == "tool_result":
            yield ToolResult(item.tool_call_id, _intent_name(item.tool_name), item.output, item.problem)


def _intent_name(tool_name: str) -> str:
    """Language models know HassLightSet as light__HassLightSet. One suite should fit every agent."""
    return _INTENT_PREFIX.sub("", tool_name)
