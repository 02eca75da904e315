"""The `anthropic` target: any server with Anthropic's Messages API, plain or streamed."""

from collections.abc import AsyncGenerator
from contextlib import AbstractAsyncContextManager, aclosing, nullcontext, suppress

from msgspec.structs import replace

from callsheet.conversations.targets.api_keys import with_api_key
from callsheet.conversations.targets.chat_messages import opening_messages
from callsheet.conversations.targets.model_api import ModelApi
from callsheet.conversations.targets.model_server import Settings as Settings
from callsheet.conversations.targets.wire import anthropic as wire
from callsheet.conversations.targets.wire.anthropic_reply import MessagesReply
from callsheet.conversations.targets.wire.replies import (
    Document,
    refuse_waiting_calls,
    stop_after_calls,
    total_tokens,
)
from callsheet.model.case import Tool
from callsheet.model.errors import OutageError
from callsheet.model.events import Event, Stop
from callsheet.plugins.target import (
    Conversation,
    ConversationSetup,
    FirstOutput,
    Message,
    Signal,
    Target,
    ToolResults,
    Utterance,
)
from callsheet.support import http
from callsheet.support.config import Config

# Later versions refuse `temperature`, and other servers need not know them.
_VERSION = "2023-06-01"
_MAX_TOKENS = 4096  # The API has no default.
MAX_PAUSES = 10


def create(settings: Settings, config: Config) -> Target:
    url, variable = http.check_url(settings.url), AnthropicTarget.key_variable
    headers = with_api_key(settings.headers, url, config, variable=variable, header="x-api-key")
    if "anthropic-version" not in map(str.lower, headers):
        headers["anthropic-version"] = _VERSION
    return AnthropicTarget(settings, headers)


class AnthropicTarget(ModelApi):
    route, key_variable = "/messages", "ANTHROPIC_API_KEY"

    @staticmethod
    def definition_of(tool: Tool) -> Document:
        function = tool.spec["function"]
        kept = {name: function[name] for name in ("name", "description", "strict") if function.get(name)}
        return kept | {"input_schema": {"type": "object", **tool.parameters}}

    def converse(self, setup: ConversationSetup) -> AbstractAsyncContextManager[Conversation]:
        return nullcontext(_Chat(self, setup))


class _Chat(Conversation):
    def __init__(self, target: AnthropicTarget, setup: ConversationSetup) -> None:
        self._target = target
        system, self._messages = wire.from_chat(opening_messages(setup))
        self._body = {"max_tokens": _MAX_TOKENS, **target.request_body(setup.briefing)}
        self._body |= ({"system": system} if system else {}) | {"messages": self._messages}
        self._tool_names: dict[str, str] = {}

    async def send(self, message: Message) -> AsyncGenerator[Event | Signal]:
        if isinstance(message, Utterance):
            wire.add_message(self._messages, "user", [{"type": "text", "text": message.text}])
        elif isinstance(message, ToolResults):
            wire.add_message(self._messages, "user", map(wire.result_block, message.results))
        replies: list[MessagesReply] = []
        try:
            async with aclosing(self._read_into(replies)) as signals:
                async for signal in signals:
                    yield signal
        except OutageError:
            with suppress(OutageError):  # They show how far it got.
                for event in self._events(replies):
                    yield event
            raise
        events = self._events(replies)
        refuse_waiting_calls(events, self._target.capabilities)
        answered = (block.get("tool_use_id") for each in replies for block in each.blocks)
        lacks_call = any(each and each not in self._tool_names for each in answered)
        stop = replace(_stop_of(replies), calls_hidden=lacks_call)
        for event in (*events, stop_after_calls(events, stop)):
            yield event

    async def _read_into(self, replies: list[MessagesReply]) -> AsyncGenerator[Signal]:
        """A server that pauses in its own tools is sent what it has said so far, and goes on."""
        for _ in range(MAX_PAUSES + 1):
            has_begun = any(each.has_output for each in replies)
            replies.append(reply := MessagesReply())
            async with aclosing(self._target.read_into(reply, self._body)) as signals:
                async for signal in signals:
                    if not (has_begun and isinstance(signal, FirstOutput)):
                        yield signal
            wire.add_message(self._messages, "assistant", reply.blocks)
            if not reply.is_paused:
                return
        raise OutageError(f"the response is still paused after {MAX_PAUSES} resumptions", rule="cut-response")

    def _events(self, replies: list[MessagesReply]) -> list[Event]:
        return list(wire.events_of([block for each in replies for block in each.blocks], self._tool_names))


def _stop_of(replies: list[MessagesReply]) -> Stop:
    return replace(
        replies[-1].stop,
        input_tokens=total_tokens([each.stop.input_tokens for each in replies]),
        output_tokens=total_tokens([each.stop.output_tokens for each in replies]),
    )
