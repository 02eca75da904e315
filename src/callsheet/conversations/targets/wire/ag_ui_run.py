"""Puts the events of one AG-UI run together: what the agent said and called, and what goes back to it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import jsonpatch
from jsonpointer import JsonPointerException

from callsheet.conversations.targets.wire.ag_ui import (
    Function,
    Message,
    Outcome,
    ToolCall,
    Usage,
    WireEvent,
    new_id,
)
from callsheet.model.errors import OutageError
from callsheet.support.text import excerpt

Step: TypeAlias = Message | ToolCall


class Run:
    """Takes a run's events one at a time.

    Attributes:
        steps: The words, calls and results of this run, in order.
        messages: The whole conversation, as the next run is sent it.
        state: The state that the agent shares with its client, which is sent back too.
        failures: By call, why the subagent that it started failed.
        outcome: How the run ended, once it has.
    """

    def __init__(self, sent: Sequence[Message], state: Any) -> None:
        self.steps: list[Step] = []
        self.messages, self.state = list(sent), state
        self.failures: dict[str, str] = {}
        self.outcome: Outcome | None = None
        self.usage: list[Usage] = []
        self.has_output = False
        self._sent = sent
        self._draft_ids: set[str] = set()
        self._messages_by_id: dict[str, Message] = {}
        self._calls: dict[str, ToolCall] = {}
        self._words: dict[tuple[str, str], Message] = {}  # The step that a message's next piece extends.
        self._latest: dict[str, str] = {}  # A chunk with no id continues the latest of its kind.
        self._subagent_calls: dict[str | None, str | None] = {}

    def add(self, event: WireEvent) -> None:
        kind = event.type
        if kind.startswith("TEXT_MESSAGE_"):
            self._add_words(event, "assistant")
        elif kind.startswith(("REASONING_MESSAGE_", "THINKING_TEXT_MESSAGE_")):
            self._add_words(event, "reasoning")
        elif kind in ("TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_CHUNK"):
            self._add_call(event)
        elif handle := _HANDLERS.get(kind):
            handle(self, event)

    def has_withdrawn(self, words: Message) -> bool:
        return words.id in self._draft_ids

    def has_result_without_call(self) -> bool:
        called = {step.id for step in (*_steps_in(self._sent), *self.steps) if isinstance(step, ToolCall)}
        results = (step for step in self.steps if isinstance(step, Message) and step.role == "tool")
        return any(each.tool_call_id not in called for each in results)

    def _add_words(self, event: WireEvent, kind: str) -> None:
        is_start = event.type.endswith("_START")
        message_id = event.message_id or (None if is_start else self._latest.get(kind)) or new_id()
        self._latest[kind] = message_id
        role = kind if kind == "reasoning" else event.role or kind
        message = self._message(message_id, role, event)
        key = message.role, message_id
        if is_start:
            self._words.pop(key, None)
        if delta := _delta(event):
            self.has_output |= message.role in ("assistant", "reasoning")
            message.content = message.text + delta
            if key not in self._words:
                self._words[key] = Message(message_id, message.role, "")
                self.steps.append(self._words[key])
            self._words[key].content += delta

    def _message(self, message_id: str, role: str, event: WireEvent) -> Message:
        # Some servers give reasoning the id of the reply that follows it.
        key = f"reasoning {message_id}" if role == "reasoning" else message_id
        if key not in self._messages_by_id or self._messages_by_id[key].role == "tool":
            message = Message(message_id, role, "", subagent_run_id=event.subagent_run_id)
            self._messages_by_id[key] = message
            self.messages.append(message)
        return self._messages_by_id[key]

    def _add_call(self, event: WireEvent) -> None:
        call_id = self._latest["call"] = event.tool_call_id or self._latest.get("call") or new_id()
        if event.type == "TOOL_CALL_START" or call_id not in self._calls:
            if event.type == "TOOL_CALL_ARGS":
                raise OutageError(f"arguments came for the call {excerpt(call_id)}, which never started")
            call = self._calls[call_id] = ToolCall(call_id, Function(event.tool_call_name or ""))
            self.steps.append(call)
            self.has_output = True
            if call_id not in awaited_calls(self._sent):  # An approved call may be announced again.
                parent = self._message(event.parent_message_id or new_id(), "assistant", event)
                parent.tool_calls = [*(parent.tool_calls or ()), call]
        self._calls[call_id].function.arguments += _delta(event)

    def _add_result(self, event: WireEvent) -> None:
        content = "" if event.content is None else event.content
        result = Message(event.message_id or new_id(), "tool", content, tool_call_id=event.tool_call_id)
        self._messages_by_id[result.id] = result
        self.messages.append(result)
        self.steps.append(result)
        self._words.clear()  # Words after a result are a new step, even under an old id.

    def _add_signature(self, event: WireEvent) -> None:
        entity_id = event.entity_id or ""
        owner = (
            self._calls.get(entity_id)
            or self._messages_by_id.get(f"reasoning {entity_id}")
            or self._messages_by_id.get(entity_id)
            or self._message(entity_id, "reasoning", event)
        )
        owner.encrypted_value = event.encrypted_value

    def _add_snapshot(self, event: WireEvent) -> None:
        """It replaces the conversation. It can add steps that were not streamed, but never removes one."""
        snapshot, position = [each for each in event.messages if each.role != "activity"], 0
        for step in _steps_in(_new_in(snapshot, self._sent)):
            known = next((at for at, each in enumerate(self.steps) if _is_same(each, step)), None)
            if known is None:
                self.steps.insert(position, step)
                self.has_output = True
            else:
                self._correct(self.steps[known], step)
            position = position + 1 if known is None else max(position, known + 1)
        self.messages = _with_reasoning(snapshot, self.messages)
        self._messages_by_id = {each.id: each for each in snapshot if each.role != "reasoning"}

    def _correct(self, streamed: Step, whole: Step) -> None:
        """A front end shows a snapshot's version of a step in place of the one that was streamed."""
        if isinstance(streamed, ToolCall) and isinstance(whole, ToolCall):
            streamed.function.arguments = streamed.function.arguments or whole.function.arguments
        elif isinstance(streamed, Message) and isinstance(whole, Message):
            streamed.error = whole.error or streamed.error
            if whole.role == "assistant" and whole.id == streamed.id:
                self._rewrite(whole)

    def _rewrite(self, whole: Message) -> None:
        pieces = {
            at: step
            for at, step in enumerate(self.steps)
            if isinstance(step, Message) and (step.id, step.role) == (whole.id, whole.role)
        }
        shown = "".join(each.text for each in pieces.values())
        if "".join(shown.split()) != "".join(whole.text.split()):
            self._draft_ids.add(draft_id := new_id())
            for at, step in pieces.items():
                self.steps[at] = Message(draft_id, step.role, step.content)
            self.steps.insert(max(pieces) + 1, Message(whole.id, whole.role, whole.text))
            self._words.pop((whole.role, whole.id), None)

    def _set_state(self, event: WireEvent) -> None:
        self.state = event.snapshot

    def _patch_state(self, event: WireEvent) -> None:
        try:
            self.state = jsonpatch.apply_patch(self.state, event.delta)
        except (jsonpatch.JsonPatchException, JsonPointerException, TypeError, ValueError) as error:
            hint = "give the state that its client starts with, as options = { state = … }"
            raise OutageError(f"a STATE_DELTA does not apply: {excerpt(str(error))}", hint=hint) from None

    def _add_custom(self, event: WireEvent) -> None:
        if event.name == "pydantic_ai_model_response_rejected" and isinstance(event.value, dict):
            self._draft_ids.add(str(event.value.get("message_id")))

    def _start_subagent(self, event: WireEvent) -> None:
        self._subagent_calls[event.subagent_run_id] = event.parent_tool_call_id

    def _fail_subagent(self, event: WireEvent) -> None:
        if call_id := self._subagent_calls.get(event.subagent_run_id):
            self.failures[call_id] = str(event.message)

    def _finish(self, event: WireEvent) -> None:
        outcome = event.outcome or Outcome()
        if outcome.type != "success" and not (outcome.type == "interrupt" and outcome.interrupts):
            raise OutageError(f'the run ended with the outcome "{excerpt(outcome.type)}"', rule="crashed")
        self.outcome, self.usage = outcome, event.usage or []

    def _fail(self, event: WireEvent) -> None:
        said = excerpt(str(event.message or "no reason given"))
        raise OutageError(f"the agent reported an error behind HTTP 200: {said}", rule="crashed")


_HANDLERS = {
    "TOOL_CALL_RESULT": Run._add_result,
    "REASONING_ENCRYPTED_VALUE": Run._add_signature,
    "MESSAGES_SNAPSHOT": Run._add_snapshot,
    "STATE_SNAPSHOT": Run._set_state,
    "STATE_DELTA": Run._patch_state,
    "CUSTOM": Run._add_custom,
    "SUBAGENT_STARTED": Run._start_subagent,
    "SUBAGENT_ERROR": Run._fail_subagent,
    "RUN_FINISHED": Run._finish,
    "RUN_ERROR": Run._fail,
}


def awaited_calls(messages: Iterable[Message]) -> dict[str, ToolCall]:
    """The calls since the user last spoke that have no result yet, by id."""
    calls: dict[str, ToolCall] = {}
    for message in messages:
        if message.role == "user":
            calls.clear()
        calls |= {call.id: call for call in message.tool_calls or ()}
        calls.pop(message.tool_call_id or "", None)
    return calls


def _delta(event: WireEvent) -> str:
    if not isinstance(event.delta, str | None):
        raise OutageError(f"the delta of a {event.type} is not text: {excerpt(str(event.delta))}")
    return event.delta or ""


def _new_in(snapshot: Sequence[Message], sent: Sequence[Message]) -> Sequence[Message]:
    """What follows the last message that we sent. A server may have given that another id."""
    last = sent[-1]
    for position in reversed(range(len(snapshot))):
        if snapshot[position].id == last.id or _is_same(snapshot[position], last):
            return snapshot[position + 1 :]
    users = [position for position, each in enumerate(snapshot) if each.role == "user"]
    return snapshot[users[-1] + 1 :] if users and last.role == "user" else []


def _steps_in(messages: Iterable[Message]) -> Iterator[Step]:
    for message in messages:
        if message.text or message.role == "tool":
            yield message
        yield from message.tool_calls or ()


def _is_same(one: Step, other: Step) -> bool:
    if isinstance(one, ToolCall) or isinstance(other, ToolCall):
        return type(one) is type(other) and one.id == other.id
    if one.role != other.role or one.role == "tool":
        return one.role == other.role and one.tool_call_id == other.tool_call_id
    if one.tool_calls and other.tool_calls:
        return one.tool_calls[0].id == other.tool_calls[0].id
    return one.id == other.id or (bool(one.text) and one.text == other.text)


def _with_reasoning(snapshot: Sequence[Message], ours: Sequence[Message]) -> list[Message]:
    """Many servers leave reasoning out of a snapshot, so ours is put back before the message it led to."""
    if any(each.role == "reasoning" for each in snapshot):
        return list(snapshot)
    before: dict[str, list[Message]] = {}
    thoughts: list[Message] = []
    for message in ours:
        if message.role == "reasoning":
            thoughts.append(message)
        else:
            before[message.id], thoughts = thoughts, []
    return [each for message in snapshot for each in (*before.get(message.id, ()), message)] + thoughts
