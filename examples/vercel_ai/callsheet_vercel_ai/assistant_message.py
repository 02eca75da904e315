"""Puts the chunks of a UI message stream together, as a message to send back and as Callsheet's events."""

from collections.abc import Iterator
from typing import Any, TypeAlias
from uuid import uuid4

from callsheet import plugins

Json: TypeAlias = dict[str, Any]

_STOP_REASONS: dict[str, plugins.StopReason] = {
    "length": "length",
    "content-filter": "filtered",
    "other": "unknown",
    "unknown": "unknown",
}
_HAS_RESULT = ("output-available", "output-error")


class AssistantMessage:
    """One message of the assistant. It spans several responses if it has to wait for results or approval.

    Attributes:
        sent_back: The message as later requests carry it, with its reasoning and its signatures.
        has_output: Whether the present response has begun to say or call anything.
    """

    def __init__(self) -> None:
        self._parts: list[Json] = []
        self.sent_back: Json = {"id": str(uuid4()), "role": "assistant", "parts": self._parts}
        self._words: dict[tuple[str, str], Json] = {}
        self._calls: dict[str, Json] = {}
        self._start_response()

    def _start_response(self) -> None:
        self.has_output = False
        self._steps: list[tuple[str, Json]] = []  # "text", "reasoning", "call" or "result", with its part.
        self._finish: Json = {}

    def _calls_in(self, state: str) -> list[Json]:
        return [part for part in self._parts if part.get("state") == state]

    @property
    def waits_for_approval(self) -> bool:
        return bool(self._calls_in("approval-requested"))

    def answer(self, message: plugins.Message) -> None:
        self._start_response()
        if isinstance(message, plugins.ToolResults):
            for result in message.results:
                if result.error is None:
                    self._calls[result.call_id].update(state="output-available", output=result.output)
                else:
                    self._calls[result.call_id].update(state="output-error", errorText=result.error)
        elif isinstance(message, plugins.Utterance):
            for part in self._calls_in("approval-requested"):
                part["approval"]["approved"] = plugins.approves(message.text)
                part["state"] = "approval-responded"
                self._steps.append(("call", part))

    def add(self, chunk: Json) -> None:
        try:
            self._add(chunk)
        except (KeyError, TypeError, AttributeError) as error:
            quoted = plugins.excerpt(plugins.raw_arguments(chunk))
            raise plugins.OutageError(f"a chunk is malformed or out of order: {quoted}") from error

    def _add(self, chunk: Json) -> None:
        kind, _, phase = chunk["type"].partition("-")
        if kind in ("error", "abort") or chunk.get("finishReason") == "error":
            said = plugins.excerpt(chunk.get("errorText") or chunk.get("reason") or "no reason given")
            raise plugins.OutageError(f"the route failed behind HTTP 200: {said}", rule="crashed")
        if kind in ("text", "reasoning"):
            self._add_words(kind, phase, chunk)
        elif kind == "tool":
            self._add_to_call(phase, chunk)
        elif kind == "start" and phase == "step":
            self._parts.append({"type": "step-start"})
        elif kind == "start":
            self.sent_back["id"] = chunk.get("messageId") or self.sent_back["id"]
        elif chunk["type"] == "finish":
            self._finish = chunk
        elif kind in ("data", "source", "file") and not chunk.get("transient"):
            self._parts.append(chunk)
        if isinstance(metadata := chunk.get("messageMetadata"), dict):
            self.sent_back["metadata"] = self.sent_back.get("metadata", {}) | metadata

    def _add_words(self, kind: str, phase: str, chunk: Json) -> None:
        if phase == "start":
            part = self._words[kind, chunk["id"]] = {"type": kind, "text": ""}
            self._parts.append(part)
            self._steps.append((kind, part))
        part = self._words[kind, chunk["id"]]
        part["text"] += chunk.get("delta", "")
        part |= _picked(chunk, "providerMetadata")  # It holds the signature of reasoning.
        self.has_output |= bool(part["text"])

    def _add_to_call(self, phase: str, chunk: Json) -> None:
        self.has_output = True
        call_id = chunk["toolCallId"]
        if phase in ("input-available", "input-error"):
            name = chunk["toolName"]
            part = {"type": "dynamic-tool" if chunk.get("dynamic") else f"tool-{name}", "toolName": name}
            part |= _picked(chunk, "toolCallId", "input", "providerExecuted") | {"state": "input-available"}
            if "providerMetadata" in chunk:
                part["callProviderMetadata"] = chunk["providerMetadata"]
            self._calls[call_id] = part
            self._parts.append(part)
            self._steps.append(("call", part))
        if phase == "approval-request":
            approval = {"id": chunk["approvalId"], **_picked(chunk, "signature", "inputSchemaInput")}
            self._calls[call_id].update(state="approval-requested", approval=approval)
        elif phase == "output-denied":
            self._calls[call_id]["state"] = phase
        elif phase in (*_HAS_RESULT, "input-error") and not chunk.get("preliminary"):
            part = self._calls[call_id]
            if part["state"] not in _HAS_RESULT:
                self._steps.append(("result", part))
            part |= _picked(chunk, "output", "errorText")
            part["state"] = phase.replace("input", "output")

    def events(self) -> Iterator[plugins.Event]:
        """Those of the present response. A call that waits for approval is shown in the turn that runs it."""
        for kind, part in self._steps:
            if kind == "call":
                if not _was_held_back(part):
                    arguments = plugins.raw_arguments(part.get("input"))
                    yield plugins.Call(part["toolCallId"], part["toolName"], arguments, not _is_ours(part))
            elif kind == "result":
                error = (part.get("errorText") or "failed") if part["state"] == "output-error" else None
                yield plugins.ToolResult(part["toolCallId"], part["toolName"], part.get("output"), error)
            elif part["text"].strip():
                yield plugins.Text(part["text"]) if kind == "text" else plugins.Reasoning(part["text"])
        ending = str(self._finish.get("finishReason"))
        reason = _STOP_REASONS.get(ending, "complete")
        if any(map(_is_ours, self._calls.values())):
            reason = "tool_calls"
        elif waiting := self._calls_in("approval-requested"):
            yield from (plugins.approval_question(part["toolName"], part.get("input")) for part in waiting)
            reason = "question"
        yield plugins.Stop(reason, *self._tokens(), detail=ending if reason == "unknown" else None)

    def _tokens(self) -> tuple[int | None, int | None]:
        match self._finish:
            case {
                "messageMetadata": {"totalUsage": {"inputTokens": int(read), "outputTokens": int(written)}}
            }:
                return read, written
        return None, None


def _picked(chunk: Json, *names: str) -> Json:
    return {name: chunk[name] for name in names if name in chunk}


def _is_ours(call: Json) -> bool:
    return call["state"] == "input-available" and not call.get("providerExecuted")


def _was_held_back(call: Json) -> bool:
    """A result shows that a tool ran, even if the user said no."""
    if call["state"] == "approval-responded":
        return not call["approval"]["approved"]
    return call["state"] in ("approval-requested", "output-denied")
