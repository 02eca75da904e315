"""The sample as an OpenAI-compatible server."""

import contextlib
import hashlib
import json
import re
import time
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import msgspec
from aiohttp import web

from callsheet_sample.assistant import next_step
from callsheet_sample.chat_format import ChatMessage, check_tools, read_messages, write_call, write_message
from callsheet_sample.conversation import (
    Brain,
    BrainError,
    Calls,
    Message,
    ModelError,
    Question,
    Reply,
    Result,
    Situation,
    Step,
    System,
    User,
    new_id,
)
from callsheet_sample.date_context import now_in
from callsheet_sample.home import Home

MODEL = "sample"
_MOST_HOMES = 10_000


class _StreamOptions(msgspec.Struct):
    include_usage: bool = False


class _ChatRequest(msgspec.Struct):
    messages: list[ChatMessage]
    model: str | None = None
    tools: list[dict[str, Any]] | None = None
    stream: bool | None = None
    stream_options: _StreamOptions | None = None


class _Homes:
    """This protocol has no conversation id, so a home is filed under the words said so far."""

    def __init__(self) -> None:
        self._homes: dict[bytes, Home] = {}

    def find(self, messages: Sequence[Message]) -> Home:
        return self._homes.get(self._key(messages), Home()).copy()

    def keep(self, messages: Sequence[Message], home: Home) -> None:
        if home != Home():
            self._homes[self._key(messages)] = home
        if len(self._homes) > _MOST_HOMES:
            del self._homes[next(iter(self._homes))]

    @staticmethod
    def _key(messages: Sequence[Message]) -> bytes:
        said = [message.text for message in messages if isinstance(message, User | Question | Reply)]
        return hashlib.sha256(json.dumps(said).encode()).digest()


def add_openai_routes(app: web.Application, brain: Brain) -> None:
    """Add `/v1/chat/completions` and `/v1/models`."""
    homes = _Homes()

    async def complete(request: web.Request) -> web.StreamResponse:
        try:
            chat = msgspec.json.decode(await request.read(), type=_ChatRequest)
            situation = _situation(chat)
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            return _error(400, "invalid_request_error", str(error))
        home = homes.find(situation.messages[:-1])
        try:
            step = (await next_step(brain, situation, home))[-1]
        except BrainError as error:
            # A model's failure is an honest 502. Our own crash hides behind a 200, as some servers' do.
            return _error(502 if isinstance(error, ModelError) else 200, "server_error", str(error))
        assert not isinstance(step, Result)
        homes.keep([*situation.messages, step], home)
        return await _stream(request, chat, step) if chat.stream else _whole(chat, step)

    async def models(request: web.Request) -> web.Response:
        model = {"id": MODEL, "object": "model", "created": 0, "owned_by": "callsheet"}
        return web.json_response({"object": "list", "data": [model]})

    app.add_routes([web.post("/v1/chat/completions", complete), web.get("/v1/models", models)])


def _situation(chat: _ChatRequest) -> Situation:
    messages = read_messages(chat.messages)
    spoken = [message for message in messages if not isinstance(message, System)]
    if not any(isinstance(message, User) for message in spoken) or not isinstance(spoken[-1], User | Result):
        raise ValueError("messages must hold a user message, and end with one or with a tool's result")
    prompt = " ".join(message.text for message in messages if isinstance(message, System))
    return Situation(messages, check_tools(chat.tools), _clock(prompt))


def _clock(prompt: str) -> datetime:
    """The protocol carries no clock, so take the zone and the date that the system prompt names."""
    now = now_in(None)
    for zone in re.findall(r"\b(?:[A-Z][A-Za-z]+(?:/[A-Z][\w+-]+)+|UTC)", prompt)[:5]:
        with contextlib.suppress(ValueError):
            now = now_in(zone)
            break
    if stated := re.search(r"\b(\d{4})-(\d\d)-(\d\d)", prompt):
        with contextlib.suppress(ValueError):
            now = now.replace(int(stated[1]), int(stated[2]), int(stated[3]))
    return now


def _error(status: int, kind: str, message: str) -> web.Response:
    error = {"message": message, "type": kind, "param": None, "code": None}
    return web.json_response({"error": error}, status=status)


def _envelope(kind: str, chat: _ChatRequest) -> dict[str, Any]:
    return {
        "id": new_id("chatcmpl-"),
        "object": kind,
        "created": int(time.time()),
        "model": chat.model or MODEL,
    }


def _finish_reason(step: Step) -> str:
    return "tool_calls" if isinstance(step, Calls) else "stop"


def _usage(chat: _ChatRequest, step: Step) -> dict[str, int]:
    """A grammar has no tokens, so these are counts of words."""
    said = " ".join(f"{c.name} {c.arguments}" for c in step.calls) if isinstance(step, Calls) else step.text
    prompt, completion = sum(len(message.text.split()) for message in chat.messages), len(said.split())
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}


def _whole(chat: _ChatRequest, step: Step) -> web.Response:
    choice = {"index": 0, "message": write_message(step), "finish_reason": _finish_reason(step)}
    body = _envelope("chat.completion", chat) | {"choices": [choice], "usage": _usage(chat, step)}
    return web.json_response(body)


async def _stream(request: web.Request, chat: _ChatRequest, step: Step) -> web.StreamResponse:
    choices: list[dict[str, Any]] = [{"delta": delta, "finish_reason": None} for delta in _deltas(step)]
    choices.append({"delta": {}, "finish_reason": _finish_reason(step)})
    chunks: list[dict[str, Any]] = [{"choices": [{"index": 0} | choice]} for choice in choices]
    if chat.stream_options and chat.stream_options.include_usage:
        chunks.append({"choices": [], "usage": _usage(chat, step)})
    envelope = _envelope("chat.completion.chunk", chat)
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "Cache-Control": "no-cache"})
    with contextlib.suppress(ConnectionError):  # The client may leave before the end.
        await response.prepare(request)
        for chunk in chunks:
            await response.write(f"data: {json.dumps(envelope | chunk)}\n\n".encode())
        await response.write_eof(b"data: [DONE]\n\n")
    return response


def _deltas(step: Step) -> Iterator[dict[str, Any]]:
    yield {"role": "assistant"}
    if not isinstance(step, Calls):
        yield from ({"content": word} for word in _pieces(step.text))
        return
    for index, call in enumerate(map(write_call, step.calls)):
        yield {"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": ""}}]}
        for piece in _pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def _pieces(text: str) -> list[str]:
    return re.findall(r"\S+\s*|\s+", text)
