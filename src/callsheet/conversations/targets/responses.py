"""The `responses` target: any server with OpenAI's Responses API, plain or streamed."""

from collections.abc import AsyncGenerator
from contextlib import AbstractAsyncContextManager, aclosing, nullcontext, suppress

from msgspec.structs import replace

from callsheet.conversations.targets.api_keys import with_api_key
from callsheet.conversations.targets.model_api import ModelApi
from callsheet.conversations.targets.model_api import Settings as Settings
from callsheet.conversations.targets.wire import responses_items as wire
from callsheet.conversations.targets.wire.replies import Document
from callsheet.conversations.targets.wire.responses import ResponsesReply
from callsheet.model.case import Tool
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Event, Question, Stop
from callsheet.plugins.approvals import approval_question, approves
from callsheet.plugins.target import (
    Conversation,
    ConversationSetup,
    Message,
    Signal,
    Target,
    ToolResults,
    Utterance,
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
        return nullcontext(_Thread(self, setup))


class _Thread(Conversation):
    def __init__(self, target: ResponsesTarget, setup: ConversationSetup) -> None:
        self._target, self._setup = target, setup
        self._items = list(wire.from_chat(setup.history))
        self._offered = {tool.name for tool in target.offered(setup.briefing)}
        self._approvals: list[wire.Item] = []

    async def send(self, message: Message) -> AsyncGenerator[Event | Signal]:
        self._take(message)
        if self._approvals:  # Our tools are answered, and the agent still needs the user.
            for event in (*self._questions(), Stop("question", 0, 0)):
                yield event
            return
        reply = ResponsesReply()
        try:
            async with aclosing(self._target.read_into(reply, self._request_body())) as signals:
                async for signal in signals:
                    yield signal
        except OutageError:
            with suppress(OutageError):  # They show how far it got.
                for each in wire.events_of(wire.read_items(reply.items), self._offered.__contains__):
                    yield each
            raise
        for each in self._finish(reply):
            yield each

    def _take(self, message: Message) -> None:
        if isinstance(message, ToolResults):
            self._items += map(wire.result_item, message.results)
        elif isinstance(message, Utterance):
            answers = [_approval_response(each, message.text) for each in self._approvals]
            self._items += answers or [{"role": "user", "content": message.text}]
            self._approvals = []

    def _request_body(self) -> Document:
        body, system = self._target.request_body(self._setup.briefing), self._setup.system
        if "max_tokens" in body:  # Our hints use the name that the other APIs have for it.
            body.setdefault("max_output_tokens", body.pop("max_tokens"))
        if system and not self._items:  # A greeting, and the API refuses an empty input.
            return body | {"input": [{"role": "system", "content": system}]}
        return body | ({"instructions": system} if system else {}) | {"input": self._items}

    def _finish(self, reply: ResponsesReply) -> list[Event]:
        items = wire.read_items(reply.items)
        events = list(wire.events_of(items, self._offered.__contains__))
        self._items += reply.items
        self._approvals = [each for each in items if each.type == "mcp_approval_request"]
        stop = self._target.ending(events, reply.stop)
        if self._approvals and stop.reason == "complete":
            return [*events, *self._questions(), replace(stop, reason="question")]
        return [*events, stop]

    def _questions(self) -> list[Question]:
        calls = [Call("", each.name or "", each.given) for each in self._approvals]
        return [approval_question(call.name, call.args) for call in calls]


def _approval_response(request: wire.Item, answer: str) -> Document:
    response = {
        "type": "mcp_approval_response",
        "approval_request_id": request.id,
        "approve": approves(answer),
    }
    return response if response["approve"] else response | {"reason": answer}
