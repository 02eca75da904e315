"""Jarvis's conversations and the shape of its replies, apart from HTTP."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from callsheet_sample.assistant import next_step
from callsheet_sample.chat_format import write_call
from callsheet_sample.conversation import (
    Brain,
    BrainError,
    Calls,
    Message,
    ModelError,
    Question,
    Reply,
    Result,
    Schema,
    Situation,
    User,
    new_id,
)
from callsheet_sample.date_context import now_in
from callsheet_sample.home import Home

LIFETIME_SECONDS = 600


class NotStartedError(Exception):
    """The conversation was never started, or has expired."""


@dataclass(slots=True)
class _Conversation:
    id: str
    tools: Sequence[Schema]
    zone: str | None
    started: float
    messages: list[Message] = field(default_factory=list)
    home: Home = field(default_factory=Home)
    command: str = ""


class CommandCenter:
    def __init__(self, brain: Brain, clock: Callable[[], float] = time.monotonic) -> None:
        self._brain = brain
        self._clock = clock
        self._conversations: dict[str, _Conversation] = {}  # Oldest first.

    def start(self, conversation_id: str, tools: Sequence[Schema], zone: str | None) -> None:
        self._expire()
        self._conversations.pop(conversation_id, None)
        self._conversations[conversation_id] = _Conversation(conversation_id, tools, zone, self._clock())

    async def command(self, conversation_id: str, text: str) -> dict[str, Any]:
        conversation = self._find(conversation_id)
        conversation.command = text
        if conversation.messages and isinstance(conversation.messages[-1], Calls):
            conversation.messages.pop()  # Never answered, and a model refuses a call with no result.
        return await self._advance(conversation, [User(text)], crash_reason="complete")

    async def resume(
        self, conversation_id: str, outputs: Mapping[str, Any], *, only_replies: bool = False
    ) -> dict[str, Any]:
        """Go on with the tools' outputs by call id, or with the answer to a question.

        With `only_replies`, any other step leaves the conversation as it was, to be resumed again.
        """
        conversation = self._find(conversation_id)
        last = conversation.messages[-1] if conversation.messages else None
        incoming: list[Message]
        if isinstance(last, Question) and len(outputs) == 1:
            (output,) = outputs.values()
            incoming = [User(str(output.get("answer", "") if isinstance(output, dict) else output))]
        elif isinstance(last, Calls) and outputs.keys() == {call.id for call in last.calls}:
            incoming = [Result(call, outputs[call.id]) for call in last.calls]
        else:
            problem = "tool_results must answer exactly the calls, or the question, of the last reply"
            return _reply(conversation) | _failure("processing_error", problem, None)
        before = len(conversation.messages)
        reply = await self._advance(conversation, incoming, crash_reason=None)
        if only_replies and reply["stop_reason"] != "complete":
            del conversation.messages[before:]
        return reply

    async def _advance(
        self, conversation: _Conversation, incoming: list[Message], crash_reason: str | None
    ) -> dict[str, Any]:
        situation = Situation(
            [*conversation.messages, *incoming], conversation.tools, now_in(conversation.zone)
        )
        try:
            events = await next_step(self._brain, situation, conversation.home)
        except ModelError as error:
            return _reply(conversation) | _failure("llm_error", str(error), "error")
        except BrainError as error:
            return _reply(conversation) | _failure("processing_error", str(error), crash_reason)
        conversation.messages += [*incoming, *events]
        return _reply(conversation) | _stop(events[-1])

    def _find(self, conversation_id: str) -> _Conversation:
        self._expire()
        if conversation_id not in self._conversations:
            raise NotStartedError(f"Conversation {conversation_id} is not initialized; start it first")
        return self._conversations[conversation_id]

    def _expire(self) -> None:
        while self._conversations:
            oldest = next(iter(self._conversations.values()))
            if self._clock() - oldest.started < LIFETIME_SECONDS:
                return
            del self._conversations[oldest.id]


def _reply(conversation: _Conversation) -> dict[str, Any]:
    return {
        "commands": [],
        "request_information": {"voice_command": conversation.command, "conversation_id": conversation.id},
        "stop_reason": None,
        "assistant_message": None,
        "tool_calls": None,
        "validation_request": None,
    }


def _stop(step: Message) -> dict[str, Any]:
    if isinstance(step, Calls):
        return {"stop_reason": "tool_calls", "tool_calls": [write_call(call) for call in step.calls]}
    if isinstance(step, Question):
        request = {
            "question": step.text,
            "parameter_name": step.parameter,
            "options": list(step.options) or None,
            "tool_call_id": new_id(),
        }
        return {"stop_reason": "validation_required", "validation_request": request}
    assert isinstance(step, Reply)
    return {"stop_reason": "complete", "assistant_message": step.text}


def _failure(kind: str, message: str, stop_reason: str | None) -> dict[str, Any]:
    errors = {"type": kind, "message": message}
    command = {"success": False, "command_name": None, "parameters": None, "errors": errors}
    return {"stop_reason": stop_reason, "commands": [command]}
