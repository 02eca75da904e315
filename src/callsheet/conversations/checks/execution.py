"""Checks what the tools returned or raised."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

from msgspec import UNSET

from callsheet.conversations.checks.pairing import Pairing
from callsheet.conversations.checks.successes import as_data, reports_failure
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.conversations.matchers import describe, matches
from callsheet.model.case import ExpectedCall
from callsheet.model.events import Call, ToolResult
from callsheet.model.findings import Finding
from callsheet.model.rules import failure, undecided, warning
from callsheet.support.text import excerpt, shown

_UNNAMED = ExpectedCall("")


def check_tool_results(pairing: Pairing, context: TurnContext) -> Iterator[Finding]:
    if not (context.record.tool_results or any(call.observed for call in context.calls)):
        return
    unclaimed: dict[str, deque[ToolResult]] = defaultdict(deque)  # Some servers give every call one id.
    for each in context.record.tool_results:
        unclaimed[each.call_id].append(each)
    results = {
        id(call): unclaimed[call.id].popleft() for call in context.record.calls if unclaimed.get(call.id)
    }
    for index, call in enumerate(context.calls):
        result = results.get(id(call))
        expected = pairing.expected_for(index) or _UNNAMED
        if call.observed and (call.name in context.case.results or expected.is_scripted):
            message = f"the assistant ran {call.name} itself, so its result was not ours"
            yield undecided("not-answered", message, **_at(expected, call, result, context))
        elif expected is not _UNNAMED or not (call.name in context.case.allow or context.case.user):
            yield from _check_result(expected, call, result, context)


def _at(
    expected: ExpectedCall, call: Call, result: ToolResult | None, context: TurnContext
) -> dict[str, Any]:
    return {"event": context.position(result or call), "tool": call.name, "line": expected.line}


def _check_result(
    expected: ExpectedCall, call: Call, result: ToolResult | None, context: TurnContext
) -> Iterator[Finding]:
    is_real = result is not None and result.source in ("executed", "observed")
    if not is_real and expected.raises is None and expected.returns is UNSET:
        return
    at = _at(expected, call, result, context)
    if result is None:
        if call.observed:  # One of ours goes unanswered only when the turn has failed already.
            yield undecided("not-answered", f"what {call.name} returned is not shown", **at)
    elif is_real and result.error is not None:
        yield from _check_error(expected, result, context, at)
    elif expected.raises is not None:
        hint = "it returned its error: check that with `returns`" if reports_failure(result.output) else None
        yield failure("did-not-raise", f"expected {call.name} to raise, but it did not", hint=hint, **at)
    elif expected.returns is UNSET:
        if reports_failure(result.output):
            hint = "check that the reply owns up to it; `returns` says what the tool should give"
            yield warning("tool-failed", f"{call.name} returned {shown(result.output)}", hint=hint, **at)
    elif not is_real:
        message = f"`returns` checks a real tool, and {call.name} was answered by Callsheet"
        hint = "run the tool with `execute`, and leave it out of `results`; `result` scripts an answer"
        yield undecided("unusable-check", message, hint=hint, **at)
    elif not matches(expected.returns, as_data(result.output), clock=context.clock):
        wanted, got = describe(expected.returns), shown(as_data(result.output))
        message = f"expected {call.name} to return {wanted}, got {got}"
        yield failure("wrong-result", message, expected=wanted, actual=got, **at)


def _check_error(
    expected: ExpectedCall, result: ToolResult, context: TurnContext, at: dict[str, Any]
) -> Iterator[Finding]:
    raises, error = expected.raises, result.error or ""
    if raises is None:
        hint = "look at its arguments, then at the tool; only if it should fail, say `raises: true`"
        yield failure("tool-raised", f"{result.name} raised: {excerpt(error)}", hint=hint, **at)
    elif raises is not True and not matches(raises, error, clock=context.clock):
        message = f"expected {result.name} to raise {describe(raises)}, got {shown(error)}"
        yield failure("tool-raised", message, expected=describe(raises), actual=shown(error), **at)
