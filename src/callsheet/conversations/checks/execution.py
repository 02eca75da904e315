"""Checks what the tools returned, and the state of the world afterwards."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import UNSET

from callsheet.conversations.checks.pairing import Pairing
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.conversations.matchers import describe, matches
from callsheet.model.case import Expectation, ExpectedCall, Matcher
from callsheet.model.events import Call, ToolResult
from callsheet.model.findings import Finding
from callsheet.model.rules import failure, undecided
from callsheet.model.transcript import Clock
from callsheet.support.text import did_you_mean, excerpt, shown


def check_tool_results(pairing: Pairing, context: TurnContext) -> Iterator[Finding]:
    unclaimed = context.record.tool_results
    for index, call in enumerate(context.calls):
        result = next((each for each in unclaimed if each.call_id == call.id), None)
        if result:
            unclaimed.remove(result)
        yield from _check_result(pairing.expected_for(index), call, result, context)


def _check_result(
    expected: ExpectedCall | None, call: Call, result: ToolResult | None, context: TurnContext
) -> Iterator[Finding]:
    error = result.error if result and result.source != "scripted" else None
    raises = expected.raises if expected else None
    missed_script = call.observed and (
        call.name in context.case.results or (expected and expected.is_scripted)
    )
    if error is None and raises is None and not missed_script:
        return
    at: dict[str, Any] = {"event": context.position(result or call), "tool": call.name}
    at["line"] = expected.line if expected else None
    if missed_script:
        yield undecided(
            "not-answered", f"the assistant ran {call.name} itself, so its result was not ours", **at
        )
    elif error is None and result:
        yield failure("did-not-raise", f"expected {call.name} to raise, but it did not", **at)
    elif error is None:
        yield undecided("not-answered", f"what {call.name} returned is not shown", **at)
    elif raises is None:
        hint = "if it should, say `raises: true` on the call"
        yield failure("tool-raised", f"{call.name} raised: {excerpt(error)}", hint=hint, **at)
    elif raises is not True and not matches(raises, error, clock=context.clock):
        message = f"expected {call.name} to raise {describe(raises)}, got {shown(error)}"
        yield failure("tool-raised", message, expected=describe(raises), actual=shown(error), **at)


def check_state(expectation: Expectation, context: TurnContext) -> Iterator[Finding]:
    wanted, line = expectation.state, expectation.lines.get("state")
    before, after = context.record.state_before, context.record.state_after
    if wanted is None:
        return
    if after is None or (wanted == "unchanged" and before is None):
        yield undecided("state-unknown", "the state was not recorded", line=line)
    elif wanted == "unchanged":
        for name, old, new in changes(before or {}, after):
            message = f"expected nothing to change, but {name} went from {shown(old)} to {shown(new)}"
            yield failure("wrong-state", message, line=line, expected=shown(old), actual=shown(new))
    else:
        for name in unmet_states(wanted, after, context.clock):
            expected, got = describe(wanted[name]), shown(look_up(after, name))
            message = f"{name}: expected {expected}, got {got}"
            hint = did_you_mean(name, after) if look_up(after, name) is UNSET else None
            yield failure("wrong-state", message, line=line, expected=expected, actual=got, hint=hint)


def changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[tuple[str, Any, Any]]:
    """Over the names seen before, and the new ones."""
    pairs = ((name, before.get(name, UNSET), after.get(name, UNSET)) for name in {**before, **after})
    return [(name, old, new) for name, old, new in pairs if old != new]


def unmet_states(wanted: Mapping[str, Matcher], state: Mapping[str, Any], clock: Clock) -> list[str]:
    return [name for name, each in wanted.items() if not matches(each, look_up(state, name), clock=clock)]


def look_up(state: Any, name: str) -> Any:
    """By the whole name, else as a dotted path."""
    if not isinstance(state, Mapping):
        return UNSET
    if name in state:
        return state[name]
    head, dot, rest = name.partition(".")
    return look_up(state.get(head), rest) if dot else UNSET
