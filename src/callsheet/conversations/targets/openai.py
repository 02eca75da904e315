"""The `openai` target: any server with OpenAI's chat completions, plain or streamed."""

from collections.abc import AsyncGenerator
from contextlib import AbstractAsyncContextManager, aclosing, nullcontext
from typing import Any, Literal

import msgspec

from callsheet.conversations.targets import model_server
from callsheet.conversations.targets.api_keys import with_api_key
from callsheet.conversations.targets.chat_messages import as_messages, opening_messages
from callsheet.conversations.targets.model_server import (
    PLACEHOLDER_MODEL,
    ModelServer,
    is_stream,
    read_stream,
)
from callsheet.conversations.targets.wire.openai import Completion, assistant_message, response_events
from callsheet.conversations.targets.wire.openai_stream import StreamedResponse
from callsheet.model.case import Briefing
from callsheet.model.errors import OutageError
from callsheet.model.events import Event, Stop
from callsheet.plugins.target import (
    Backoff,
    Capabilities,
    Conversation,
    ConversationSetup,
    Message,
    Signal,
    Target,
)
from callsheet.support import http
from callsheet.support.config import Config
from callsheet.support.refusals import Refusal
from callsheet.support.retries import RetriedRequest


class Settings(model_server.Settings, frozen=True, kw_only=True):
    """The keys of a target of kind `openai`, whose API cannot show calls that the server ran.

    Attributes:
        calls: Use `"hidden"` for an agent that runs its own tools. It is then sent no tools.
    """

    calls: Literal["answered", "hidden"] = "answered"


def create(settings: Settings, config: Config) -> Target:
    url, variable = http.check_url(settings.url), OpenAITarget.key_variable
    return OpenAITarget(settings, with_api_key(settings.headers, url, config, variable=variable))


class OpenAITarget(ModelServer):
    route, key_variable = "/chat/completions", "OPENAI_API_KEY"

    def __init__(self, settings: Settings, headers: dict[str, str]) -> None:
        super().__init__(settings, headers)
        is_answered = settings.calls == "answered"
        self.capabilities = Capabilities(
            calls=settings.calls,
            takes_tools=is_answered,
            takes_system=True,
            takes_history=True,
            greets=True,
            has_unseen_tools=True,
            acts=not is_answered,
        )
        self._encoded_tools: dict[str, msgspec.Raw] = {}

    def converse(self, setup: ConversationSetup) -> AbstractAsyncContextManager[Conversation]:
        return nullcontext(_Chat(self, setup))

    def request_body(self, messages: list[dict[str, Any]], briefing: Briefing) -> dict[str, Any]:
        settings = self.settings
        body: dict[str, Any] = {"model": PLACEHOLDER_MODEL}
        if settings.stream:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        if briefing.tools and self.capabilities.takes_tools:
            if briefing.id not in self._encoded_tools:
                specs = [{"type": "function", "function": tool.spec["function"]} for tool in briefing.tools]
                self._encoded_tools[briefing.id] = msgspec.Raw(msgspec.json.encode(specs))
            body["tools"] = self._encoded_tools[briefing.id]
        body |= settings.options
        if settings.model:
            body["model"] = settings.model
        body["messages"] = messages
        return body

    def hint_for(self, refusal: Refusal) -> str | None:
        if "v1/responses" not in (said := refusal.field("message")):
            return None
        hint = f"test this model with --target responses:{self.settings.url}"
        if "reasoning_effort" in said:
            hint += ', or give this target `options = { reasoning_effort = "none" }`'
        return hint


class _Chat(Conversation):
    def __init__(self, target: OpenAITarget, setup: ConversationSetup) -> None:
        self._target, self._briefing = target, setup.briefing
        self._messages = opening_messages(setup)

    async def send(self, message: Message) -> AsyncGenerator[Event | Signal]:
        self._messages += as_messages(message)
        target = self._target
        body = target.request_body(self._messages, self._briefing)
        acts = target.capabilities.acts
        try:
            async with RetriedRequest(target.session, "POST", target.url, json=body, acts=acts) as request:
                async for seconds in request.waits():
                    yield Backoff(seconds)
                response = request.response
                if response.status != 200:
                    raise await target.refusal(response, body)
                if is_stream(response, body):
                    stream = StreamedResponse()
                    async with aclosing(read_stream(response, stream)) as signals:
                        async for signal in signals:
                            yield signal
                    completion = stream.completion()
                else:
                    completion = http.decode_json(await http.read_body(response), Completion)
            events = response_events(completion)
        except OutageError as error:
            if error.rule != "rejected-call":
                raise
            yield Stop("rejected_call", detail=error.message)  # The model's fault, and so no outage.
            return
        assert completion.choices
        self._messages.append(assistant_message(events, completion.choices[0].message))
        for event in events:
            yield event
