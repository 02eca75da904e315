"""The `responses` target: any server with OpenAI's Responses API, plain or streamed."""

from collections.abc import AsyncGenerator
from contextlib import AbstractAsyncContextManager, aclosing, nullcontext, suppress

from callsheet.conversations.targets.api_keys import with_api_key
from callsheet.conversations.targets.model_api import ModelApi
from callsheet.conversations.targets.model_server import Settings as Settings
from callsheet.conversations.targets.wire.replies import Document, refuse_waiting_calls
from callsheet.conversations.targets.wire.responses import ResponsesReply
from callsheet.conversations.targets.wire.responses_items import events_of, from_chat, read_items
from callsheet.conversations.targets.wire.responses_thread import ItemThread
from callsheet.model.case import Tool
from callsheet.model.errors import OutageError
from callsheet.model.events import Event
from callsheet.plugins.target import (
    Conversation,
    ConversationSetup,
    Message,
    Signal,
    Target,
)
from callsheet.support import http
from callsheet.support.config import Config


def create(settings: Settings, config: Config) -> Target:
    url, variable = http.check_url(settings.url), ResponsesTarget.key_variable
    return ResponsesTarget(settings, with_api_key(settings.headers, url, config, variable=variable))


class ResponsesTarget(ModelApi):
    route, key_variable, greets = "/responses", "OPENAI_API_KEY", True

    @staticmethod
    def definition_of(tool: Tool) -> Document:
        """Unless told otherwise, this API makes a tool strict, and with that every argument required."""
        parameters = tool.parameters or {"type": "object", "properties": {}}
        return {"type": "function", "strict": False, **tool.spec["function"], "parameters": parameters}

    def converse(self, setup: ConversationSetup) -> AbstractAsyncContextManager[Conversation]:
        return nullcontext(_Exchange(self, setup))


class _Exchange(Conversation):
    def __init__(self, target: ResponsesTarget, setup: ConversationSetup) -> None:
        self._target, self._setup = target, setup
        offered = {tool.name for tool in target.offered(setup.briefing)}
        self._thread = ItemThread(from_chat(setup.history), offered)

    async def send(self, message: Message) -> AsyncGenerator[Event | Signal]:
        if not (events := self._thread.take(message)):
            reply = ResponsesReply()
            try:
                async with aclosing(self._target.read_into(reply, self._request_body())) as signals:
                    async for signal in signals:
                        yield signal
            except OutageError:
                with suppress(OutageError):  # They show how far it got.
                    for event in events_of(read_items(reply.items), self._thread.offered):
                        yield event
                raise
            events = self._thread.add(reply.items, reply.stop)
            refuse_waiting_calls(events, self._target.capabilities)
        for event in events:
            yield event

    def _request_body(self) -> Document:
        body, system = self._target.request_body(self._setup.briefing), self._setup.system
        if "max_tokens" in body:  # Our hints use the name that the other APIs have for it.
            body.setdefault("max_output_tokens", body.pop("max_tokens"))
        if system and not self._thread.items:  # A greeting, and the API refuses an empty input.
            return body | {"input": [{"role": "system", "content": system}]}
        return body | ({"instructions": system} if system else {}) | {"input": self._thread.items}
