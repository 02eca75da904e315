"""The conversation under `--act`: talks to a Home Assistant agent, which switches real devices."""

from collections.abc import AsyncGenerator, Collection
from typing import Any

from msgspec import Struct

from callsheet.conversations.targets.home_assistant.chat_log import TRIGGER, Response, events_in, last_turn
from callsheet.conversations.targets.home_assistant.connection import Connection
from callsheet.conversations.targets.home_assistant.device_states import DeviceStates
from callsheet.conversations.targets.home_assistant.inventory import Inventory
from callsheet.conversations.targets.home_assistant.touched_devices import TouchedDevices
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Event, Question, Stop, StopReason, Text, ToolResult
from callsheet.plugins.target import Conversation, Message, Utterance
from callsheet.support.text import excerpt

_NOT_UNDERSTOOD = ("no_intent_match", "no_valid_targets")


class _Processed(Struct):
    response: Response
    conversation_id: str | None = None
    continue_conversation: bool = False


class ActingConversation(Conversation):
    def __init__(
        self,
        connection: Connection,
        home: Inventory,
        device_states: DeviceStates,
        touched: TouchedDevices,
        fields: dict[str, Any],
    ) -> None:
        self._connection = connection
        self._home = home
        self._device_states = device_states
        self._touched = touched
        self._fields = fields
        self._id: str | None = None

    async def send(self, message: Message) -> AsyncGenerator[Event]:
        assert isinstance(message, Utterance), "its calls are never ours to answer"
        services_before = self._touched.services_called
        self._touched.begin_turn()
        answer: _Processed = await self._connection.ask(
            "conversation/process",
            _Processed,
            seconds=None,
            text=message.text,
            conversation_id=self._id,
            **self._fields,
        )
        self._id = answer.conversation_id
        turn = await last_turn(self._connection, self._id, message.text) if self._id else None
        events = list(events_in(turn or [], self._home))
        called = [event.name for event in events if isinstance(event, Call)]
        responses = [item.response for item in turn or () if item.response]
        affected = [key for each in responses if each.response_type == "action_done" for key in each.targets]
        self._touched.end_turn(ran_trigger=TRIGGER in called, affected=affected)
        response = answer.response
        acted_unseen = not called and self._touched.services_called > services_before
        if response.data.code == "unknown" and not (called or acted_unseen):
            # This is how an agent says that its model is down, and a dead model passes nothing.
            raise OutageError(f"the agent gave no answer: {excerpt(response.words)}", rule="crashed")
        for event in events:
            yield event
        reason = _stop_reason(answer, [event for event in events if isinstance(event, ToolResult)])
        if response.words:
            yield Question(response.words) if reason == "question" else Text(response.words)
        yield Stop(reason, calls_hidden=turn is None or acted_unseen)

    async def state(self, wanted: Collection[str]) -> dict[str, Any]:
        return await self._device_states.read(wanted)


def _stop_reason(answer: _Processed, results: list[ToolResult]) -> StopReason:
    """A language model words a failure as an ordinary reply, so each intent's last result counts too."""
    last_errors = {result.name: result.error for result in results}
    not_understood = answer.response.data.code in _NOT_UNDERSTOOD and not results
    if any(last_errors.values()) or (answer.response.problem and not not_understood):
        return "not_handled"
    return "question" if answer.continue_conversation and answer.response.words else "complete"
