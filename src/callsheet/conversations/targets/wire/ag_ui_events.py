"""Turns the steps of an AG-UI run into our events, deciding for each call who runs it and whether it ran."""

import re
from collections.abc import Collection, Iterator, Mapping

from callsheet.conversations.targets.wire.ag_ui import Message, Outcome, ToolCall, json_in
from callsheet.conversations.targets.wire.ag_ui_run import Run, Step
from callsheet.model.events import Call, Event, Reasoning, Text, ToolResult, raw_arguments

_REFUSED = r"(?:denied|rejected|declined|cancell?ed|not approved)"
_SAYS_REFUSED = re.compile(
    rf"\b(?:tool call|invocation)\b.{{0,20}}\b{_REFUSED}|{_REFUSED} by (?:the )?user|\buser {_REFUSED}",
    re.IGNORECASE,
)


def events_of(
    run: Run, *, offered: Collection[str], held: Mapping[str, ToolCall], refused: Collection[str]
) -> Iterator[Event]:
    """A call that waits for approval has not run, so it is shown later, in the turn that runs it.

    `offered` names our tools. `held` has the calls that waited for approval when this run began, by id, and
    `refused` the ids of those that the user said no to.
    """
    steps = _with_held_calls(run.steps, held)
    results = {each.tool_call_id: each for each in steps if isinstance(each, Message) and each.role == "tool"}
    not_run = {each.tool_call_id for each in (run.outcome or Outcome()).interrupts} - results.keys()
    not_run |= {each for each in refused if each not in results or _confirms_refusal(results[each])}
    names: dict[str | None, str] = {}
    for position, step in enumerate(steps):
        if isinstance(step, ToolCall):
            if step.id not in not_run:
                name = names[step.id] = step.function.name
                is_ours = not _has_result(step, steps[position:]) and (
                    name in offered or (step.id not in held and _is_left_to_us(step, run, steps[position:]))
                )
                yield Call(step.id, name, raw_arguments(step.function.arguments), observed=not is_ours)
        elif step.role == "tool":
            if step.tool_call_id in names:
                yield _result(step, names[step.tool_call_id], run)
        elif step.text.strip() and step.role in ("assistant", "reasoning"):
            is_said = step.role == "assistant"
            yield Text(step.text, interim=run.has_withdrawn(step)) if is_said else Reasoning(step.text)


def _with_held_calls(steps: list[Step], held: Mapping[str, ToolCall]) -> list[Step]:
    announced = {step.id for step in steps if isinstance(step, ToolCall)}
    return [*(call for call in held.values() if call.id not in announced), *steps]


def _has_result(call: ToolCall, later: list[Step]) -> bool:
    return any(isinstance(step, Message) and step.tool_call_id == call.id for step in later)


def _is_left_to_us(call: ToolCall, run: Run, later: list[Step]) -> bool:
    """Some agents show no result for a tool of their own, and then go on to reply."""
    if run.outcome and run.outcome.pending_tool_call_ids:
        return call.id in run.outcome.pending_tool_call_ids
    return not any(isinstance(step, Message) and step.role == "assistant" for step in later)


def _result(message: Message, name: str, run: Run) -> ToolResult:
    call_id = message.tool_call_id or ""
    error = message.error or run.failures.get(call_id)
    if not error and (outcome := _outcome(message)) != "success":
        error = message.text or outcome
    return ToolResult(call_id, name, error=error) if error else ToolResult(call_id, name, message.text)


def _outcome(result: Message) -> str:
    """A streamed result has no field for failure. Pydantic AI puts one, readable, in its signature."""
    match json_in(result.encrypted_value or ""):
        case {"pydantic_ai": {"outcome": str(outcome)}}:
            return outcome
    return "success"


def _confirms_refusal(result: Message) -> bool:
    """Any other result means that the tool ran although the user said no."""
    return _outcome(result) == "denied" or bool(_SAYS_REFUSED.search(result.error or result.text))
