"""Checks that the expected tool calls were made, and no others."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from callsheet.conversations.checks.arguments import argument_problems
from callsheet.conversations.checks.lost_context import carried_arguments
from callsheet.conversations.checks.pairing import Pairing
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.model.case import Expectation, ExpectedCall
from callsheet.model.events import Call
from callsheet.model.findings import Finding
from callsheet.model.rules import NO_CALL, failure, undecided, warning
from callsheet.support.text import excerpt, shown

_CHECK_THE_ASSISTANT = "look in the assistant's prompt and the tool's description for why"
_REPORT_CALLS_HINT = 'in Pipecat, set function_call_report_level to {"*": FULL} in rtvi_observer_params'
_VOUCH_HINT = 'if the agent reports every call, give the target calls = "observed"; otherwise check `state`'
_NO_TOOLS_HINT = (
    "no tools were offered. For a model, give the suite `tools`, or pass --tools. "
    "For an agent that runs its own, pass --calls hidden, and check `state`"
)


def check_calls_are_visible(expectation: Expectation, context: TurnContext) -> Iterator[Finding]:
    if context.calls_are_hidden and (
        expectation.needs_calls or context.case.never or context.case.only_after
    ):
        hint = _VOUCH_HINT if context.transcript.may_hide_calls else "return messages that hold the calls"
        hint = _REPORT_CALLS_HINT if context.record.live else hint
        yield undecided("calls-hidden", "the response does not show which tools were called", hint=hint)


def surplus_calls(pairing: Pairing, context: TurnContext) -> list[Call]:
    """Which agent does the work is judged only in a turn that names a handoff."""
    unnamed = [
        call
        for index, call in enumerate(context.calls)
        if pairing.expected_for(index) is None and call.name not in context.case.allow
    ]
    if any(call.handoff for call in unnamed) and not _names_a_handoff(pairing, context):
        return [call for call in unnamed if not call.handoff]
    return unnamed


def _names_a_handoff(pairing: Pairing, context: TurnContext) -> bool:
    return any(expected.tool.startswith("transfer_to_") for expected in pairing.unmet) or any(
        call.handoff and pairing.expected_for(index) for index, call in enumerate(context.calls)
    )


def check_unnamed_calls(
    expectation: Expectation, pairing: Pairing, context: TurnContext
) -> Iterator[Finding]:
    """For a turn that names no calls."""
    if expectation.any_call:
        if not context.calls and not context.calls_are_hidden:
            yield failure("missing-call", "expected a call, got none", expected="a call", actual=NO_CALL)
    elif not expectation.extra_calls:
        for call in surplus_calls(pairing, context):
            if expectation.silent:
                yield _unexpected(call, expectation, context)
            else:
                hint = f"{_CHECK_THE_ASSISTANT}; only if the call is right, name it under `tool` or `allow`"
                yield warning("unexpected-call", f"{call.name} was called", hint=hint, **context.at(call))


def check_named_calls(expectation: Expectation, pairing: Pairing, context: TurnContext) -> Iterator[Finding]:
    is_as_expected = pairing.in_order and len(pairing.fitting) == len(context.calls) == len(
        expectation.calls or ()
    )
    if is_as_expected or context.calls_are_hidden:
        return
    surplus = surplus_calls(pairing, context)
    if not expectation.calls:
        yield from (_unexpected(call, expectation, context) for call in surplus)
        return
    for index in pairing.near:
        if expected := pairing.expected_for(index):
            yield from _wrong_arguments(expected, context.calls[index], expectation, context)
    unmet = pairing.unmet
    for expected in unmet:
        yield _wrong_tool(expected, surplus.pop(0), context) if surplus else _missing(expected, context)
    for call in () if expectation.extra_calls else surplus:
        message = f"{call.name} was called as well"
        hint = f"{_CHECK_THE_ASSISTANT}; only if the call is harmless, permit it with `allow`"
        yield failure("extra-call", message, line=expectation.calls[0].line, hint=hint, **context.at(call))
    if not expectation.ordered or unmet or pairing.near:
        return
    early = _too_early(expectation.calls, pairing, context) if pairing.in_order else None
    if (early and expectation.extra_calls) or not pairing.in_order:
        wanted = ", ".join(expected.tool for expected in expectation.calls)
        got = ", ".join(call.name for call in context.calls)
        message = f"the calls came out of order: expected {wanted}, got {got}"
        line, at = expectation.lines.get("ordered"), context.at(early) if early else {}
        yield failure("call-order", message, line=line, expected=wanted, actual=got, **at)


def _too_early(expected: Sequence[ExpectedCall], pairing: Pairing, context: TurnContext) -> Call | None:
    """A further call to a named tool, made before the calls that should come ahead of that tool's first."""
    first_slots = {call.tool: slot for slot, call in reversed(list(enumerate(expected)))}
    slots_done = 0
    for index, call in enumerate(context.calls):
        if index in pairing.fitting:
            slots_done += 1
        elif first_slots.get(call.name, 0) > slots_done and call.name not in context.case.allow:
            return call
    return None


def check_calls_of_other_alternatives(options: Sequence[Expectation], context: TurnContext) -> list[Finding]:
    """An alternative that names no call excuses leaving the others' calls out, but not getting them wrong."""
    named = {call.tool for option in options for call in option.calls or ()} - set(context.case.allow)
    if not (made := [call for call in context.calls if call.name in named]):
        return []
    narrowed, tries = replace(context, calls=made), []
    for option in options:
        if option.calls:
            pairing = Pairing(option, made, context.case, context.clock)
            findings = check_named_calls(option, pairing, narrowed)
            tries.append([each for each in findings if each.actual != NO_CALL])
    return min(tries, key=lambda found: (len(found), sum(each.layer == "routing" for each in found)))


def _unexpected(call: Call, expectation: Expectation, context: TurnContext) -> Finding:
    message = f"expected no call, got {call.name}"
    line = expectation.lines.get("tool")
    return failure(
        "unexpected-call", message, line=line, expected=NO_CALL, actual=call.name, **context.at(call)
    )


def _wrong_tool(expected: ExpectedCall, call: Call, context: TurnContext) -> Finding:
    return failure(
        "wrong-tool",
        f"expected a call to {expected.tool}, got {call.name}",
        line=expected.line,
        event=context.position(call),
        tool=expected.tool,
        expected=expected.tool,
        actual=call.name,
    )


def _missing(expected: ExpectedCall, context: TurnContext) -> Finding:
    rule, message = "missing-call", f"expected a call to {expected.tool}, got none"
    if carried := carried_arguments(expected, context):
        rule, message = "lost-context", f"{message}; it takes {', '.join(carried)} from an earlier turn"
    elif context.reply and not context.calls:
        message += f"; it said {shown(excerpt(context.reply, 100))}"
    had_no_tools = context.transcript.offered_tools and not context.case.briefing.tools
    return failure(
        rule,
        message,
        hint=_NO_TOOLS_HINT if had_no_tools else None,
        line=expected.line,
        event=context.reply_position,
        tool=expected.tool,
        expected=expected.tool,
        actual=NO_CALL,
    )


def _wrong_arguments(
    expected: ExpectedCall, call: Call, expectation: Expectation, context: TurnContext
) -> Iterator[Finding]:
    if call.args is None:
        return  # Said once, by the check that every call gets.
    carried = carried_arguments(expected, context)
    for problem in argument_problems(
        expected, call, context.case, context.clock, extra_args=expectation.extra_args
    ):
        is_carried = problem.argument in carried
        yield failure(
            "lost-context" if is_carried else problem.rule,
            problem.message + ("; an earlier turn gave it" if is_carried else ""),
            line=expected.arg_lines.get(problem.argument or "", expected.line),
            argument=problem.argument,
            expected=problem.expected,
            actual=problem.actual,
            hint=problem.hint,
            **context.at(call),
        )
