"""A Callsheet target for a chat route of the Vercel AI SDK. It plays the part of `useChat`."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Any
from uuid import uuid4

from callsheet import plugins
from callsheet_vercel_ai.assistant_message import AssistantMessage


class Settings(plugins.Settings, frozen=True, kw_only=True):
    headers: dict[str, str] = {}
    proxy: str | None = None
    options: dict[str, Any] = {}


def create(settings: Settings, _config: plugins.Config) -> plugins.Target:
    plugins.check_url(settings.url)
    return ChatRoute(settings)


class ChatRoute(plugins.Target):
    # The route runs its own tools, and leaves to us those that a browser would run.
    capabilities = plugins.Capabilities(
        calls="answered", runs_own_tools=True, may_hide_calls=True, owns_clock=True, acts=True
    )

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        async with plugins.open_session(self.settings.headers, proxy=self.settings.proxy) as self.session:
            yield

    @asynccontextmanager
    async def converse(self, setup: plugins.ConversationSetup) -> AsyncIterator[plugins.Conversation]:
        yield Chat(self, setup)


class Chat(plugins.Conversation):
    def __init__(self, route: ChatRoute, setup: plugins.ConversationSetup) -> None:
        self.route, self.messages = route, list[dict[str, Any]]()
        self.body = {**route.settings.options, **setup.context, "id": setup.conversation_id}
        self.reply = AssistantMessage()

    async def send(self, message: plugins.Message) -> AsyncGenerator[plugins.Event | plugins.Signal]:
        body = {**self.body, "trigger": "submit-message", "messages": self.messages}
        if isinstance(message, plugins.Utterance) and not self.reply.waits_for_approval:
            parts = [{"type": "text", "text": message.text}]
            self.messages.append({"id": str(uuid4()), "role": "user", "parts": parts})
            self.reply = AssistantMessage()
        else:  # Results and approvals are written into the last reply, which the route then continues.
            self.reply.answer(message)
            body["messageId"] = self.messages[-1]["id"]
        if not self.reply.waits_for_approval:
            async with aclosing(self.read_reply(body)) as signals:
                async for signal in signals:
                    yield signal
        if self.messages[-1] is not self.reply.sent_back:
            self.messages.append(self.reply.sent_back)
        for event in self.reply.events():
            yield event

    async def read_reply(self, body: dict[str, Any]) -> AsyncGenerator[plugins.Signal]:
        session, url = self.route.session, self.route.settings.url
        async with plugins.RetriedRequest(session, "POST", url, json=body) as request:
            async for seconds in request.waits():
                yield plugins.Backoff(seconds)
            if request.response.status != 200:
                raise await plugins.status_error(request.response, credentials="the target's headers")
            if request.response.content_type != "text/event-stream":
                hint = "the route should return toUIMessageStreamResponse()"
                raise plugins.OutageError("the reply is not a stream of events", hint=hint)
            async with aclosing(plugins.read_events(request.response)) as events:
                async for event in events:
                    if event.data == b"[DONE]":
                        return
                    had_output = self.reply.has_output
                    self.reply.add(plugins.decode_json(event.data, dict))
                    if self.reply.has_output and not had_output:
                        yield plugins.FirstOutput()
        raise plugins.OutageError("the stream ended before [DONE]", rule="cut-stream")
