"""The `ag-ui` target: an agent that speaks AG-UI, the protocol between agents and front ends."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager, nullcontext
from typing import Any, Literal

import aiohttp

from callsheet import plugins
from callsheet.conversations.targets.chat_messages import opening_messages
from callsheet.conversations.targets.wire import ag_ui as wire
from callsheet.conversations.targets.wire.ag_ui_events import events_of
from callsheet.conversations.targets.wire.ag_ui_run import Run, awaited_calls
from callsheet.conversations.targets.wire.replies import (
    as_text,
    refuse_waiting_calls,
    total_tokens,
    waiting_call,
)
from callsheet.model.errors import OutageError
from callsheet.model.events import Event, Question, Stop, StopReason
from callsheet.plugins.target import (
    Backoff,
    Capabilities,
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
from callsheet.support.retries import RetriedRequest
from callsheet.support.server_sent_events import read_events
from callsheet.support.text import excerpt


class Settings(plugins.Settings, frozen=True, kw_only=True):
    """The keys of a target of kind `ag-ui`.

    Attributes:
        url: The route that a front end posts to, such as `http://127.0.0.1:8000/agent`.
        headers: Headers to send with each request.
        proxy: The address of an HTTP proxy.
        options: Values to merge into each request, such as `forwardedProps` or the `state` to start from.
        calls: Use `"observed"` if the suite's `tools` only describe the agent's own, so that none is offered.
            Use `"hidden"` for an agent that does not report its calls.
    """

    headers: dict[str, str] = {}
    proxy: str | None = None
    options: dict[str, Any] = {}
    calls: Literal["answered", "observed", "hidden"] = "answered"


def create(settings: Settings, _config: Config) -> Target:
    return AgUiTarget(settings)


class AgUiTarget(Target):
    session: aiohttp.ClientSession

    def __init__(self, settings: Settings) -> None:
        http.check_url(settings.url)
        # A final slash is kept, since a route that is mounted with one redirects without it.
        self.settings, self.url = settings, settings.url.strip()
        self.capabilities = Capabilities(
            calls=settings.calls,
            takes_tools=settings.calls == "answered",
            takes_system=True,
            takes_history=True,
            runs_own_tools=True,
            may_hide_calls=True,
            owns_clock=True,
            acts=True,
        )

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        headers = {"Accept": "text/event-stream", **self.settings.headers}
        async with http.open_session(headers, proxy=self.settings.proxy) as self.session:
            yield

    def converse(self, setup: ConversationSetup) -> AbstractAsyncContextManager[Conversation]:
        return nullcontext(_Thread(self, setup))


class _Thread(Conversation):
    def __init__(self, target: AgUiTarget, setup: ConversationSetup) -> None:
        self._target, self._setup = target, setup
        self._tools = setup.briefing.tools if target.capabilities.takes_tools else ()
        self._messages = list(wire.from_chat(opening_messages(setup)))
        self._state = target.settings.options.get("state", {})
        self._interrupts: list[wire.Interrupt] = []
        self._last_stop = Stop()

    async def send(self, message: Message) -> AsyncGenerator[Event | Signal]:
        resume = self._take(message)
        if self._interrupts and not resume:  # Our tools are answered, and the agent still needs the user.
            no_tokens = None if self._last_stop.input_tokens is None else 0
            for question in self._questions():
                yield question
            yield Stop("question", no_tokens, no_tokens)
            return
        run = Run(self._messages, self._state)
        try:
            async with aclosing(self._read_into(run, resume)) as signals:
                async for signal in signals:
                    yield signal
        except OutageError as error:
            self._explain(error)
            for each in self._events(run, resume):  # They show how far it got.
                yield each
            raise
        for each in self._finish(run, self._events(run, resume)):
            yield each

    def _take(self, message: Message) -> list[dict[str, Any]]:
        """Adds `message` to the conversation, or else gives it as the answer to each open interrupt."""
        if isinstance(message, ToolResults):
            self._messages += map(wire.result_message, message.results)
        elif isinstance(message, Utterance):
            if self._interrupts:
                return [wire.resume_entry(each, message.text) for each in self._interrupts]
            self._messages.append(wire.Message(wire.new_id(), "user", message.text))
        return []

    def _request_body(self, resume: list[dict[str, Any]]) -> dict[str, Any]:
        options, context = self._target.settings.options, self._setup.context
        body = {
            "protocolVersion": "1.0",
            "tools": [
                {
                    "name": tool.name,
                    "description": tool.spec["function"].get("description") or "",
                    "parameters": tool.parameters,
                }
                for tool in self._tools
            ],
            "context": [{"description": name, "value": as_text(each)} for name, each in context.items()],
            "forwardedProps": {},
            **options,
            "threadId": self._setup.conversation_id,
            "runId": wire.new_id(),
            "state": self._state,
            "messages": self._messages,
        }
        return body | {"resume": resume} if resume else body

    async def _read_into(self, run: Run, resume: list[dict[str, Any]]) -> AsyncGenerator[Signal]:
        target, body = self._target, self._request_body(resume)
        async with RetriedRequest(target.session, "POST", target.url, json=body) as request:
            async for seconds in request.waits():
                yield Backoff(seconds)
            await _check_is_stream(request.response)
            async with aclosing(read_events(request.response, keep_unfinished=True)) as events:
                async for event in events:
                    had_output = run.has_output
                    if event.name == "error":
                        run.add(wire.WireEvent("RUN_ERROR", message=event.data.decode(errors="replace")))
                    elif event.is_finished or wire.json_in(event.data.decode(errors="replace")):
                        run.add(http.decode_json(event.data, wire.WireEvent))
                    if run.has_output and not had_output:
                        yield FirstOutput()
                    if run.outcome:
                        return
        raise OutageError("the stream ended before RUN_FINISHED", rule="cut-stream")

    def _explain(self, error: OutageError) -> None:
        names_our_tool = any(tool.name in error.message for tool in self._tools)
        if error.rule == "crashed" and names_our_tool and not error.hint:
            error.hint = 'if the agent has a tool of that name itself, give the target calls = "observed"'

    def _events(self, run: Run, resume: list[dict[str, Any]]) -> list[Event]:
        answers = {each.tool_call_id: entry for each, entry in zip(self._interrupts, resume, strict=True)}
        held = {
            call_id: call for call_id, call in awaited_calls(self._messages).items() if call_id in answers
        }
        refused = [call_id for call_id in held if wire.is_refusal(answers[call_id])]
        return list(events_of(run, offered={tool.name for tool in self._tools}, held=held, refused=refused))

    def _finish(self, run: Run, events: list[Event]) -> Iterator[Event]:
        self._messages, self._state = run.messages, run.state
        self._interrupts = run.outcome.interrupts if run.outcome else []
        yield from events
        refuse_waiting_calls(events, self._target.capabilities)
        reason: StopReason = "complete"
        if waiting_call(events):
            reason = "tool_calls"
        elif self._interrupts:
            yield from self._questions()
            reason = "question"
        tokens_in = total_tokens([each.input_tokens for each in run.usage])
        tokens_out = total_tokens([each.output_tokens for each in run.usage])
        self._last_stop = Stop(reason, tokens_in, tokens_out, calls_hidden=run.has_result_without_call())
        yield self._last_stop

    def _questions(self) -> list[Question]:
        calls = awaited_calls(self._messages)
        return [wire.question_of(each, calls.get(each.tool_call_id or "")) for each in self._interrupts]


async def _check_is_stream(response: aiohttp.ClientResponse) -> None:
    if response.status != 200:
        error = await http.status_error(response, credentials="the target's headers")
        if response.status in (404, 405):
            error.hint = "give the whole address that a front end posts to, with its path"
        raise error
    if response.content_type in ("application/json", "text/html"):
        said = excerpt((await http.read_body(response)).decode(errors="replace"))
        raise OutageError(f"the reply is not a stream of events: {said}", hint="is this an AG-UI route?")
