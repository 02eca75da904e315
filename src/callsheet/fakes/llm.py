"""A scripted language model that speaks OpenAI's dialect and that of Jarvis's proxy on one route."""

import asyncio
import json
import re
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from aiohttp import web
from msgspec import Struct

from callsheet.fakes.script import ChatEntry, Picker, Response, Script
from callsheet.fakes.service import constant, fake_service, json_body, play
from callsheet.model.events import raw_arguments

Dialect: TypeAlias = Literal["auto", "jarvis", "openai"]

_UNMATCHED = ChatEntry(pattern="", response=Response(content="OK"))
_JARVIS_MODELS = (None, "live", "background")
_WORD = re.compile(r"\s*\S+\s*|\s+")
_ARGUMENT_PIECE = re.compile(r".{1,8}", re.DOTALL)


class _Part(Struct):
    text: str = ""


class _Message(Struct):
    role: str
    content: str | list[_Part] | None = None

    @property
    def text(self) -> str:
        parts = self.content
        return " ".join(part.text for part in parts if part.text) if isinstance(parts, list) else parts or ""


class _StreamOptions(Struct):
    include_usage: bool = False


class _Chat(Struct):
    messages: list[_Message]
    model: str | None = None
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    tools: list[Any] | None = None


@dataclass(frozen=True)
class _Reply:
    role: str
    content: str | None
    calls: list[dict[str, Any]]
    finish_reason: str


def llm_app(script: Script, dialect: Dialect = "auto") -> web.Application:
    picker = Picker(script.responses)

    async def complete(request: web.Request) -> web.StreamResponse:
        chat = await json_body(request, _Chat)
        prompt = next((message.text for message in reversed(chat.messages) if message.role == "user"), "")
        has_result = any(message.role == "tool" for message in chat.messages)
        entry = picker.pick(prompt, lambda entry: has_result or not entry.requires_tool_message) or _UNMATCHED
        await play(request, entry)
        assert entry.response is not None  # An entry without one has an error, which `play` raised.
        is_jarvis = _sounds_like_jarvis(request, chat) if dialect == "auto" else dialect == "jarvis"
        calls_as_text = is_jarvis and not chat.tools and not chat.stream
        reply = _text_reply(entry.response) if calls_as_text else _native_reply(entry.response)
        if not chat.stream:
            return web.json_response(_completion(chat, reply))
        return await _stream(request, entry, *(_jarvis_frames if is_jarvis else _openai_frames)(chat, reply))

    app = fake_service(canned_count=len(script.responses))
    app.router.add_post("/v1/chat/completions", complete)
    model = {"id": "fake", "object": "model", "created": 0, "owned_by": "callsheet"}
    app.router.add_get("/v1/models", constant({"object": "list", "data": [model]}))
    return app


def _sounds_like_jarvis(request: web.Request, chat: _Chat) -> bool:
    """With no tools and no stream the dialects differ only over calls, which OpenAI would never make."""
    is_marked = "X-Jarvis-App-Id" in request.headers or chat.model in _JARVIS_MODELS
    return is_marked or not (chat.tools or chat.stream)


def _native_reply(response: Response) -> _Reply:
    calls = [
        {
            "id": call.id or f"call_{uuid.uuid4().hex[:24]}",
            "type": "function",
            "function": {"name": call.function.name, "arguments": raw_arguments(call.function.arguments)},
        }
        for call in response.tool_calls or ()
    ]
    usual = "tool_calls" if calls else "stop"
    reason = usual if response.stop_reason == "complete" else response.stop_reason
    return _Reply(response.role, response.content or (None if calls else ""), calls, reason)


def _text_reply(response: Response) -> _Reply:
    """Jarvis's text mode: the calls are JSON inside the content."""
    if not response.tool_calls:
        return _native_reply(response)
    functions = (call.function for call in response.tool_calls)
    calls = [{"name": function.name, "arguments": _decoded(function.arguments)} for function in functions]
    content = json.dumps({"message": response.content or "", "tool_calls": calls}, ensure_ascii=False)
    return _Reply(response.role, content, [], "stop")


def _decoded(arguments: object) -> object:
    """Broken arguments may be the point of the script, so they are passed on as they are."""
    try:
        return json.loads(raw_arguments(arguments))
    except ValueError:
        return arguments


def _usage(chat: _Chat, reply: _Reply) -> dict[str, int]:
    """A word or a call stands for a token."""
    sent = sum(len(message.text.split()) for message in chat.messages)
    given = len((reply.content or "").split()) + len(reply.calls)
    return {"prompt_tokens": sent, "completion_tokens": given, "total_tokens": sent + given}


def _envelope(chat: _Chat, kind: str) -> dict[str, Any]:
    identity = f"chatcmpl-{uuid.uuid4().hex}"
    return {"id": identity, "object": kind, "created": int(time.time()), "model": chat.model or "fake"}


def _completion(chat: _Chat, reply: _Reply) -> dict[str, Any]:
    message = {
        "role": reply.role,
        "content": reply.content,
        **({"tool_calls": reply.calls} if reply.calls else {}),
    }
    choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason}
    return _envelope(chat, "chat.completion") | {"choices": [choice], "usage": _usage(chat, reply)}


def _jarvis_frames(chat: _Chat, reply: _Reply) -> tuple[list[str], list[str]]:
    """The frames that carry the reply, and those that end it."""
    content = reply.content or ""
    ending = {
        "done": True,
        "content": content,
        "usage": _usage(chat, reply),
        "tool_calls": reply.calls or None,
        "finish_reason": reply.finish_reason,
    }
    return [json.dumps({"delta": f"{word} "}) for word in content.split()], [json.dumps(ending)]


def _openai_frames(chat: _Chat, reply: _Reply) -> tuple[list[str], list[str]]:
    envelope = _envelope(chat, "chat.completion.chunk")

    def chunk(delta: dict[str, Any], reason: str | None = None) -> str:
        return json.dumps(envelope | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]})

    first, *rest = list(_deltas(reply)) or [{"content": ""}]
    ending = [chunk({}, reply.finish_reason)]
    if chat.stream_options and chat.stream_options.include_usage:
        ending.append(json.dumps(envelope | {"choices": [], "usage": _usage(chat, reply)}))
    return [chunk({"role": reply.role} | first), *map(chunk, rest)], [*ending, "[DONE]"]


def _deltas(reply: _Reply) -> Iterator[dict[str, Any]]:
    for word in _WORD.findall(reply.content or ""):
        yield {"content": word}
    for index, call in enumerate(reply.calls):
        yield {"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": ""}}]}
        for piece in _ARGUMENT_PIECE.findall(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


async def _stream(
    request: web.Request, entry: ChatEntry, body: list[str], ending: list[str]
) -> web.StreamResponse:
    request_id = request.headers.get("X-Request-Id") or uuid.uuid4().hex
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Request-Id": request_id})
    await response.prepare(request)
    for frame in body[: entry.cut_after]:
        await response.write(f"data: {frame}\n\n".encode())
        await asyncio.sleep(entry.chunk_delay)
    if entry.cut_after is None:
        await response.write("".join(f"data: {frame}\n\n" for frame in ending).encode())
    return response
