"""Turns an A2A response into our events.

A2A has no word for a tool call. Google's ADK, and the frameworks that follow it, report one as a data part
whose metadata gives its type, and ask for an approval with a call named `adk_request_confirmation`.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, TypeAlias

import msgspec
from msgspec import Struct

from callsheet.conversations.targets.wire.a2a import Part
from callsheet.conversations.targets.wire.a2a_response import Output, Response
from callsheet.model.errors import OutageError
from callsheet.model.events import Call, Event, Question, Reasoning, Text, ToolResult, raw_arguments
from callsheet.plugins.approvals import approval_question

_CONFIRMATION = "adk_request_confirmation"


class Approval(Struct, frozen=True):
    """A request for the user's consent to `call`, which has not run."""

    id: str
    call: Call

    def answer(self, *, is_approved: bool) -> dict[str, Any]:
        data = {"id": self.id, "name": _CONFIRMATION, "response": {"confirmed": is_approved}}
        return {"data": data, "metadata": {"adk_type": "function_response"}}


class _Words(Struct):
    text: str
    is_progress: bool


class _Function(Struct):
    name: str
    id: str | None = None
    args: Any = None
    response: Any = None


_Step: TypeAlias = _Words | Reasoning | Call | ToolResult | Approval


def read_response(
    response: Response, *, answered: Sequence[Approval], is_approved: bool
) -> tuple[list[Event], list[Approval]]:
    """Its events, and the approvals that it waits for. `answered` are those that the user just decided.

    A call that waits for approval has not run, so it is shown later, in the turn that runs it.
    """
    steps = [step for output in response.outputs.values() for step in _steps_in(output)]
    waits = response.state == "input-required"
    approvals = {step.id: step for step in steps if waits and isinstance(step, Approval)}
    not_run = {each.call.id for each in approvals.values()}
    if not is_approved:  # Any result but an error means that the tool ran although the user said no.
        succeeded = {step.call_id for step in steps if isinstance(step, ToolResult) and step.error is None}
        not_run |= {each.call.id for each in answered} - succeeded
    announced = {step.id for step in steps if isinstance(step, Call)}
    steps = [*(each.call for each in answered if each.call.id not in announced), *steps]
    events = list(_with_words_placed([step for step in steps if _call_id(step) not in not_run]))
    if approvals:
        events += [approval_question(each.call.name, each.call.args) for each in approvals.values()]
    elif waits and events and isinstance(last := events[-1], Text) and not last.interim:
        events[-1] = Question(last.text)
    return events, list(approvals.values())


def _call_id(step: _Step) -> str | None:
    return step.id if isinstance(step, Call) else step.call_id if isinstance(step, ToolResult) else None


def _with_words_placed(steps: list[_Step]) -> Iterator[Event]:
    """A note of progress, such as "Checking if it has shipped", must not pass for the reply.

    Before a tool's result it counts as words beside a call. After the last result it is interim, unless it
    is the last that the agent said.
    """
    start = max((at + 1 for at, step in enumerate(steps) if isinstance(step, ToolResult)), default=0)
    closing = {at: step for at, step in enumerate(steps) if at >= start and isinstance(step, _Words)}
    answers = {step.text: at for at, step in closing.items() if not step.is_progress}
    reply = set(answers.values()) or set(list(closing)[-1:])
    for position, step in enumerate(steps):
        if not isinstance(step, _Words):
            if not isinstance(step, Approval):
                yield step
        elif position < start or position in reply:
            yield Text(step.text)
        # Agents often give their answer twice: in messages, whole or in pieces, and as an artifact.
        elif not any(step.text.strip() in closing[at].text for at in reply):
            yield Text(step.text, interim=True)


def _steps_in(output: Output) -> list[_Step]:
    """What an artifact held before it was replaced has been shown too."""
    # The parts of an artifact are the pieces that it was streamed in.
    separator = "" if output.kind == "artifact" else "\n"
    steps = list(_read_parts(output.parts, separator, is_progress=output.kind == "progress"))
    for parts in reversed(output.replaced):
        earlier = _read_parts(parts, separator, is_progress=True)
        steps[:0] = [step for step in earlier if not any(_repeats(each, step) for each in steps)]
    return steps


def _repeats(later: _Step, earlier: _Step) -> bool:
    if isinstance(later, _Words | Reasoning) and isinstance(earlier, _Words | Reasoning):
        return type(later) is type(earlier) and earlier.text.strip() in later.text
    return type(later) is type(earlier) and _call_id(later) == _call_id(earlier)


def _read_parts(parts: Iterable[Part], separator: str, *, is_progress: bool) -> Iterator[_Step]:
    for kind, group in groupby(parts, _kind_of):
        if kind in ("function_call", "function_response"):
            yield from (_function_step(kind, part.data) for part in group)
        elif (text := text_of(group, separator)).strip():
            yield Reasoning(text) if kind == "thought" else _Words(text, is_progress)


def _kind_of(part: Part) -> str:
    for key, value in (part.metadata or {}).items():
        name = key.rpartition("_")[2]  # Each framework has a prefix of its own.
        if name == "type" and value in ("function_call", "function_response"):
            return str(value)
        if name == "thought" and value is True:
            return "thought"
    return "words"


def text_of(parts: Iterable[Part], separator: str = "\n") -> str:
    """Data is given as JSON, and files are left out."""
    return separator.join(
        raw_arguments(_with_integers(part.data)) if part.text is None else part.text
        for part in parts
        if part.text is not None or part.data is not None
    )


def _function_step(kind: str, data: Any) -> Call | ToolResult | Approval:
    try:
        function = msgspec.convert(_with_integers(data), _Function)
    except msgspec.ValidationError as error:
        raise OutageError(f"a {kind} part has the wrong shape: {error}") from None
    call_id = function.id or function.name
    if kind == "function_response":
        match function.response:
            case {"error": error} if error:
                return ToolResult(call_id, function.name, error=raw_arguments(error))
            case {"isError": True}:  # The result of an MCP tool.
                return ToolResult(call_id, function.name, error=raw_arguments(function.response))
        return ToolResult(call_id, function.name, function.response)
    if function.name == _CONFIRMATION and isinstance(function.args, dict):
        held = _function_step(kind, function.args.get("originalFunctionCall"))
        if isinstance(held, Call):
            return Approval(call_id, held)
    return Call(call_id, function.name, raw_arguments(function.args), observed=True)


def _with_integers(value: Any) -> Any:
    """A2A's data goes through Protocol Buffers, which turn 12 into 12.0."""
    if isinstance(value, dict):
        return {name: _with_integers(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_with_integers(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
