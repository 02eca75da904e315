"""Offers tools to any target under names that providers accept. All that we record keeps the real names."""

from collections.abc import AsyncGenerator, AsyncIterator, Collection
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager
from typing import Any, TypeVar

from msgspec.structs import replace

from callsheet.model.case import Briefing, Tool
from callsheet.model.events import Call, Event, ToolResult
from callsheet.model.tool_names import aliases_of
from callsheet.plugins.live_call import CallMessage, CallSignal, LiveCall, LiveTarget
from callsheet.plugins.target import Conversation, ConversationSetup, Message, Signal, Target, ToolResults

_Passing = TypeVar("_Passing")


class ToolRenamer:
    """Starts conversations. One whose tools need no other names is the target's own, with nothing between."""

    def __init__(self) -> None:
        self._aliases: dict[str, dict[str, str]] = {}  # By the briefing's id.

    def converse(self, target: Target, setup: ConversationSetup) -> AbstractAsyncContextManager[Conversation]:
        aliases = self._aliases_for(target, setup.briefing)
        return _converse(target, setup, _Names(aliases)) if aliases else target.converse(setup)

    def dial(self, target: LiveTarget, setup: ConversationSetup) -> AbstractAsyncContextManager[LiveCall]:
        aliases = self._aliases_for(target, setup.briefing)
        return _dial(target, setup, _Names(aliases)) if aliases else target.dial(setup)

    def _aliases_for(self, target: Target, briefing: Briefing) -> dict[str, str] | None:
        if not (briefing.tools and target.capabilities.takes_tools):
            return None
        if briefing.id not in self._aliases:
            self._aliases[briefing.id] = aliases_of(briefing.tools)
        return self._aliases[briefing.id]


class _Names:
    """Translates the names in one conversation."""

    def __init__(self, aliases: dict[str, str]) -> None:
        self._aliases = aliases
        self._real = {alias: name for name, alias in aliases.items()}
        self._as_called: dict[tuple[str, str], str] = {}  # An assistant may know the real name, and use it.

    def offering(self, setup: ConversationSetup) -> ConversationSetup:
        tools = [
            Tool(self._aliases.get(tool.name, tool.name), self._renamed(tool.spec))
            for tool in setup.briefing.tools
        ]
        history = tuple(map(self._renamed, setup.history))
        return replace(setup, briefing=Briefing.of(tools, setup.briefing.system), history=history)

    def outgoing(self, message: _Passing) -> _Passing | ToolResults:
        if not isinstance(message, ToolResults):
            return message
        return ToolResults(
            tuple(
                replace(each, name=self._as_called.get((each.call_id, each.name), each.name))
                for each in message.results
            )
        )

    async def incoming(self, events: AsyncGenerator[Any]) -> AsyncGenerator[Any]:
        async with aclosing(events):
            async for event in events:
                if not isinstance(event, Call | ToolResult):
                    yield event
                    continue
                name = self._real.get(event.name, event.name)
                if isinstance(event, Call):
                    self._as_called[event.id, name] = event.name
                yield replace(event, name=name)

    def _renamed(self, part: Any) -> Any:
        """A tool, a message or a call, in OpenAI's shape."""
        if isinstance(part, list):
            return [self._renamed(each) for each in part]
        if not isinstance(part, dict):
            return part
        changed = {
            key: self._renamed(part[key])
            for key in ("function", "function_call", "tool_calls")
            if key in part
        }
        if isinstance(name := part.get("name"), str) and name in self._aliases:
            changed["name"] = self._aliases[name]
        return part | changed


@asynccontextmanager
async def _converse(target: Target, setup: ConversationSetup, names: _Names) -> AsyncIterator[Conversation]:
    async with target.converse(names.offering(setup)) as conversation:
        yield _RenamingConversation(conversation, names)


@asynccontextmanager
async def _dial(target: LiveTarget, setup: ConversationSetup, names: _Names) -> AsyncIterator[LiveCall]:
    async with target.dial(names.offering(setup)) as call:
        yield _RenamingCall(call, names)


class _RenamingConversation(Conversation):
    def __init__(self, conversation: Conversation, names: _Names) -> None:
        self._conversation, self._names = conversation, names
        self.clock, self.opening_stages = conversation.clock, conversation.opening_stages

    def send(self, message: Message) -> AsyncGenerator[Event | Signal]:
        return self._names.incoming(self._conversation.send(self._names.outgoing(message)))

    async def state(self, wanted: Collection[str]) -> dict[str, Any]:
        return await self._conversation.state(wanted)


class _RenamingCall(LiveCall):
    def __init__(self, call: LiveCall, names: _Names) -> None:
        self._call, self._names, self.format = call, names, call.format

    async def send(self, message: CallMessage) -> None:
        await self._call.send(self._names.outgoing(message))

    def events(self) -> AsyncGenerator[CallSignal | Event]:
        return self._names.incoming(self._call.events())
