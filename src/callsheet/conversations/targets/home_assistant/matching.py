"""The conversation without `--act`: asks Home Assistant which intent would match, and switches nothing."""

from collections.abc import AsyncGenerator, Iterator
from typing import Any

from msgspec import Struct

from callsheet.conversations.targets.home_assistant.chat_log import TRIGGER
from callsheet.conversations.targets.home_assistant.connection import Connection
from callsheet.conversations.targets.home_assistant.inventory import Inventory
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Event, Stop, ToolResult, raw_arguments
from callsheet.plugins.target import Conversation, ConversationSetup, Message, Utterance

_CALL_ID = "match"


class _Intent(Struct):
    name: str


class _Slot(Struct):
    value: Any = None


class _Match(Struct):
    match: bool
    intent: _Intent | None = None
    details: dict[str, _Slot] = {}
    targets: dict[str, Any] = {}
    source: str | None = None


class _Matches(Struct):
    results: list[_Match | None]


class MatchingConversation(Conversation):
    def __init__(self, connection: Connection, home: Inventory, setup: ConversationSetup) -> None:
        self._connection = connection
        self._home = home
        self._language = setup.language
        self._device_id = home.speaker(setup.context)

    async def send(self, message: Message) -> AsyncGenerator[Event]:
        assert isinstance(message, Utterance), "its calls are never ours to answer"
        answer: _Matches = await self._connection.ask(
            "conversation/agent/homeassistant/debug",
            _Matches,
            seconds=None,
            sentences=[message.text],
            language=self._language,
            device_id=self._device_id,
        )
        if len(answer.results) != 1:
            raise OutageError(f"Home Assistant gave {len(answer.results)} results for one sentence")
        for event in self._events(answer.results[0]):
            yield event

    def _events(self, found: _Match | None) -> Iterator[Event]:
        if found is None or not found.match:  # Its intent is then only the nearest guess.
            yield Stop()
            return
        name = found.intent.name if found.intent else TRIGGER
        slots = {slot: detail.value for slot, detail in found.details.items()}
        aliases = self._home.aliases(name, slots, found.targets)
        yield Call(_CALL_ID, name, raw_arguments(slots), observed=True, aliases=aliases)
        if found.source != "custom" and not found.targets and _needs_a_device(name, slots):
            yield ToolResult(_CALL_ID, name, error="the sentence matches, but no exposed device fits it")
            yield Stop("not_handled")
        else:
            yield Stop()


def _needs_a_device(intent: str, slots: dict[str, Any]) -> bool:
    """The matcher also accepts a device that is hidden from Assist, or that is not in the named area."""
    if "Timer" in intent or intent == "HassVacuumCleanArea":  # Their name or area is not a device's.
        return False
    return "name" in slots or (intent != "HassGetState" and bool(slots.keys() & {"domain", "device_class"}))
