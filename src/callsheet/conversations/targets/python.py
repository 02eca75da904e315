"""The `python` target: a function or a class in your own Python code."""

import copy
import inspect
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Collection, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from functools import reduce
from types import MethodType
from typing import Any

import msgspec
from msgspec.structs import replace

from callsheet import plugins
from callsheet.conversations.targets.chat_messages import as_messages, opening_messages
from callsheet.conversations.targets.python_objects import opened
from callsheet.conversations.targets.returned_items import ReturnedItems, holds_items
from callsheet.conversations.targets.returned_messages import first_new, first_new_in_greeting, role_of
from callsheet.conversations.targets.returned_usage import as_plain, stop_after, unwrapped
from callsheet.conversations.targets.wire import openai
from callsheet.conversations.targets.wire.responses_items import from_chat
from callsheet.model.errors import OutageError, UsageError
from callsheet.model.events import Call, Event, Reasoning, Stop, Text, ToolResult
from callsheet.plugins.target import (
    Capabilities,
    Conversation,
    ConversationSetup,
    Greet,
    Message,
    Target,
    Utterance,
)
from callsheet.support.config import Config
from callsheet.support.text import did_you_mean, excerpt
from callsheet.support.user_code import call_user, describe, import_user_module, raised_at

PARAMETERS = ("messages", "tools", "conversation_id", "context")
# Given only where they are required: `**kwargs` may go on to a server, and a default may mean something else.
_IF_REQUIRED = ("items", "utterance")
_ROLES = ("system", "developer", "user", "assistant", "tool")


class Settings(plugins.Settings, frozen=True, kw_only=True):
    """The keys of a target of kind `python`.

    Attributes:
        url: The function or class, as in `my_app:respond`.
    """


def create(settings: Settings, config: Config) -> Target:
    module_name, _, name = settings.url.partition(":")
    if not (module_name and name):
        raise UsageError(f'"{settings.url}" names no function', hint="write it as python:my_app:respond")
    module = import_user_module(module_name, config.folder)
    try:
        respond: Any = reduce(getattr, name.split("."), module)
    except AttributeError:
        hint = did_you_mean(name, (each for each in dir(module) if not each.startswith("_")))
        raise UsageError(f'{module_name} has no "{name}"', hint=hint) from None
    if not callable(respond):
        raise UsageError(f"{settings.url} is not a function")
    return PythonTarget(settings.url, respond)


class PythonTarget(Target):
    """`respond` is a function, or a class with a method of that name."""

    def __init__(self, name: str, respond: Callable[..., Any]) -> None:
        self.name, self.respond = name, respond
        self._is_class = inspect.isclass(respond) and callable(getattr(respond, "respond", None))
        self._opening = _fillable(name, respond, ("conversation_id", "context"))[0] if self._is_class else []
        function = _method_of(respond) if self._is_class else respond
        self.parameters, parameters = _fillable(name, function, PARAMETERS, _IF_REQUIRED)
        self.takes_last_agent = "last_agent" in parameters
        takes_conversation = "messages" in self.parameters or "items" in self.parameters
        # `**kwargs` may ignore them, so only a function that names `tools` vouches for making no call.
        self.names_tools = "tools" in parameters
        self.capabilities = Capabilities(
            calls="answered",
            takes_tools="tools" in self.parameters,
            takes_system=takes_conversation,
            takes_history=takes_conversation,
            greets=takes_conversation,
            has_unseen_tools=self.names_tools,
            runs_own_tools=not self.names_tools,
        )

    def converse(self, setup: ConversationSetup) -> AbstractAsyncContextManager[Conversation]:
        return (
            self._with_object(setup) if self._is_class else nullcontext(_Dialogue(self, setup, self.respond))
        )

    @asynccontextmanager
    async def _with_object(self, setup: ConversationSetup) -> AsyncIterator[Conversation]:
        arguments = {name: copy.deepcopy(getattr(setup, name)) for name in self._opening}
        async with opened(self.name, self.respond, arguments) as instance:
            yield _Dialogue(self, setup, instance.respond)


def _method_of(kind: Any) -> Callable[..., Any]:
    """Its `respond`, less `self`."""
    method: Callable[..., Any] = kind.respond
    return MethodType(method, kind) if inspect.isfunction(inspect.getattr_static(kind, "respond")) else method


def _fillable(
    name: str, function: Callable[..., Any], usual: Sequence[str], if_required: Sequence[str] = ()
) -> tuple[list[str], Collection[str]]:
    """The arguments to give it, and the parameters that it names."""
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:
        raise UsageError(f"{name} does not say what it takes", hint="wrap it in a function") from None
    required = [
        each.name
        for each in parameters.values()
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) and each.default is each.empty
    ]
    if unknown := next((each for each in required if each not in (*usual, *if_required)), None):
        hint = f"it may name any of {', '.join([*usual, *if_required])}"
        if unknown == "last_agent":
            hint = "give it the agent that starts as its default"
        raise UsageError(f'{name} takes "{unknown}", which we cannot fill', hint=hint)
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    given = [each for each in usual if takes_any or each in parameters]
    return given + [each for each in if_required if each in required], parameters


class _Dialogue(Conversation):
    def __init__(self, target: PythonTarget, setup: ConversationSetup, respond: Callable[..., Any]) -> None:
        self._target, self._setup, self._function = target, setup, respond
        self._messages = opening_messages(setup)
        self._utterance: int | None = 0  # The index of this turn's first message. None in a greeting.
        # It takes the place of `_messages` once the function has asked for items, or returned some.
        self._thread: ReturnedItems | None = None
        self._words: str | None = None
        if "items" in target.parameters:
            self._thread = self._as_items()

    async def send(self, message: Message) -> AsyncGenerator[Event]:
        if isinstance(message, Utterance):
            self._utterance, self._words = len(self._messages), message.text
        elif isinstance(message, Greet):
            self._utterance, self._words = None, None
        self._messages += as_messages(message)
        if not (events := self._thread.take(message) if self._thread else []):
            returned, stop = unwrapped(await self._respond())
            try:
                if holds_items(returned):
                    self._thread = self._thread or self._as_items()
                    events = self._thread.read(returned, stop)
                else:
                    events = self._read_messages(returned, stop)
                msgspec.json.encode(events)  # Half a character, for one, could not be saved.
            except (msgspec.ValidationError, UnicodeError, TypeError, RecursionError) as error:
                problem = f"{self._target.name} returned a message of the wrong shape: {error}"
                raise OutageError(problem) from error
        for event in events:
            yield event

    def _as_items(self) -> ReturnedItems:
        tools = self._setup.briefing.tools if self._target.capabilities.takes_tools else ()
        return ReturnedItems(from_chat(self._messages), {tool.name for tool in tools})

    def _read_messages(self, returned: Any, stop: Stop | None) -> list[Event]:
        added = self._added_by(returned)
        stop = stop or stop_after(added)
        # The function may pass the conversation on to a server, which would refuse this key.
        added = [{key: value for key, value in each.items() if key != "usage"} for each in added]
        events = list(_events_of(added))
        is_one_response = len(added) == 1 and not any(isinstance(event, ToolResult) for event in events)
        added = [_as_sent_back(added[0], events)] if is_one_response else added
        self._messages += added
        if self._thread:
            self._thread.items += from_chat(added)
        is_waiting = any(isinstance(event, Call) and not event.observed for event in events)
        says_nothing_of_calls = (
            not self._target.names_tools if isinstance(returned, str) else _has_results_without_calls(events)
        )
        reason = "tool_calls" if is_waiting and stop.reason == "complete" else stop.reason
        return [*events, replace(stop, reason=reason, calls_hidden=says_nothing_of_calls)]

    async def _respond(self) -> Any:
        setup, thread, parameters = self._setup, self._thread, self._target.parameters
        conversation = thread.items if thread else self._messages
        offered = {
            "messages": conversation,
            "items": conversation,
            "utterance": self._words,
            "tools": [tool.spec for tool in setup.briefing.tools],
            "conversation_id": setup.conversation_id,
            "context": setup.context,
        }
        arguments = {name: copy.deepcopy(offered[name]) for name in parameters}
        if thread and thread.resumed_state is not None:
            arguments |= {name: thread.resumed_state for name in ("messages", "items") if name in parameters}
        if thread and thread.last_agent is not None and self._target.takes_last_agent:
            arguments["last_agent"] = thread.last_agent
        try:
            return await call_user(self._function, **arguments)
        except Exception as error:
            raise OutageError(
                f"{self._target.name} raised {excerpt(describe(error))}",
                rule="crashed",
                hint=raised_at(error),
            ) from error

    def _added_by(self, returned: Any) -> list[dict[str, Any]]:
        if isinstance(returned, str):
            return [{"role": "assistant", "content": returned}]
        items = returned if isinstance(returned, list | tuple) else [returned]
        messages = [as_plain(each) for each in items]
        if not all(map(_is_openai_message, messages)):
            hint = "return an OpenAI-style assistant message, a list of messages or items, or a string"
            raise OutageError(f"{self._target.name} returned {excerpt(repr(returned), 120)}", hint=hint)
        if self._utterance is None:
            return messages[first_new_in_greeting(messages, self._messages) :]
        return messages[first_new(messages, self._messages, self._utterance) :]


def _as_sent_back(message: dict[str, Any], events: list[Event]) -> dict[str, Any]:
    """In the form that servers take. A call keeps its other keys, since one may hold a signature."""
    sent = openai.assistant_message(events)
    for call, received in zip(sent.get("tool_calls", ()), message.get("tool_calls") or (), strict=False):
        call |= {key: value for key, value in received.items() if key not in (*call, "index")}
    return message | sent


def _is_openai_message(message: Any) -> bool:
    """Another framework's shape would be read with its calls missing, or the user's words as the reply."""
    if not (isinstance(message, dict) and message.keys() & {"role", "content", "tool_calls"}):
        return False
    calls = message.get("tool_calls")
    if isinstance(calls, list) and any(isinstance(each, dict) and "function" not in each for each in calls):
        return False
    extras = message.get("additional_kwargs")
    if message.get("invalid_tool_calls") or (
        not calls and isinstance(extras, dict) and extras.get("tool_calls")
    ):
        return False
    if "role" in message:
        return message["role"] in _ROLES
    return message.get("type") in (None, "message", "ai")


def _has_results_without_calls(events: list[Event]) -> bool:
    results = sum(isinstance(event, ToolResult) for event in events)
    return results > 0 and results > sum(isinstance(event, Call) for event in events)


def _is_draft(message: openai.Message, later: list[dict[str, Any]]) -> bool:
    """Words that the agent answered with a user message of its own, and then replaced."""
    roles = [role_of(each) for each in later]
    return not message.calls and roles[:1] == ["user"] and "assistant" in roles


def _events_of(messages: list[dict[str, Any]]) -> Iterator[Event]:
    """A call that a later message follows has been dealt with, so it is observed and never answered."""
    calls: list[Call] = []
    for index, message in enumerate(messages, 1):
        if message.get("role") == "tool":
            call = next((each for each in calls if each.id == message.get("tool_call_id")), None)
            yield _observed_result(message, call)
        elif message.get("role", "assistant") == "assistant":
            later = messages[index:]
            answered = {each.get("tool_call_id") for each in later}
            moved_on = any(each.get("role") != "tool" or "tool_call_id" not in each for each in later)
            read = msgspec.convert(message, openai.Message)
            for event in openai.message_events(read):
                if isinstance(event, Call):
                    calls.append(replace(event, observed=moved_on or event.id in answered))
                    yield calls[-1]
                elif isinstance(event, Text) and _is_draft(read, later):
                    yield Reasoning(event.text)
                else:
                    yield event


def _observed_result(message: dict[str, Any], call: Call | None) -> ToolResult:
    content = msgspec.to_builtins(message.get("content"), enc_hook=str, str_keys=True)
    call_id, name = str(message.get("tool_call_id", "")), call.name if call else str(message.get("name", ""))
    if message.get("status") == "error":
        return ToolResult(call_id, name, error=str(content))
    return ToolResult(call_id, name, content)
