"""The checks that every turn gets without asking for them."""

from collections.abc import Iterable, Iterator

from callsheet.conversations.checks.leaks import holds_a_call
from callsheet.conversations.checks.schemas import validator_for
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.model.case import Case, Expectation
from callsheet.model.events import Call, Stop
from callsheet.model.findings import Finding
from callsheet.model.rules import NO_CALL, SLOW_SECONDS, failure, undecided, warning
from callsheet.model.transcript import TurnRecord
from callsheet.support.text import excerpt, shown
from callsheet.support.time_limit import HELD_UP_HINT

_MORE_TOKENS = "raise `max_tokens` in the target's `options`, or the server's own limit"
_CUTS = {
    "length": ("at the token limit", _MORE_TOKENS),
    "filtered": ("by a content filter", "look at the server's filter"),
}


def check_call_is_sound(call: Call, context: TurnContext) -> Iterator[Finding]:
    args, tool = call.args, context.case.briefing.tool(call.name)
    if not call.name or (context.transcript.offered_tools and is_not_offered(call, context.case)):
        message = f"{call.name} was not offered" if call.name else "a call names no tool"
        yield failure("tool-not-offered", message, event=context.position(call), tool=call.name)
    if args is None:
        raw = excerpt(call.arguments)
        message = f"the arguments of {call.name} are not a JSON object: {raw}"
        stop = context.record.stop
        hint = (
            f"the response was cut off at the token limit: {_MORE_TOKENS}"
            if stop and stop.reason == "length"
            else None
        )
        yield failure("malformed-arguments", message, actual=raw, hint=hint, **context.at(call))
    elif tool and (violation := validator_for(tool)(args)):
        message = f"the arguments break the schema of {call.name}: {violation}"
        yield warning("schema-violation", message, event=context.position(call), tool=call.name)


def is_not_offered(call: Call, case: Case) -> bool:
    return not call.observed and bool(case.briefing.tools) and case.briefing.tool(call.name) is None


def check_ending(context: TurnContext) -> Iterator[Finding]:
    stop = context.record.stop
    if stop and stop.reason == "not_handled":
        yield failure("not-handled", f"the assistant failed to handle it: {shown(context.reply)}")
    if stop and stop.reason in _CUTS:
        yield warning(
            "cut-reply", f"the reply was cut off {_cause_of_cut(stop)}", event=context.reply_position
        )
    for event in context.record.events:
        if isinstance(event, Stop) and event.reason == "unknown":
            message = f"the response may not be whole: it ended for the unknown reason {shown(event.detail)}"
            yield warning("unknown-ending", message)
            break


def _cause_of_cut(stop: Stop) -> str:
    return f"by the server, for the reason {shown(stop.detail)}" if stop.detail else _CUTS[stop.reason][0]


def cut_before_its_call(findings: Iterable[Finding], context: TurnContext) -> Finding | None:
    """What the model would have chosen is unknown, so a missing call says nothing about its routing."""
    stop = context.record.stop
    if stop is None or stop.reason not in _CUTS:
        return None
    missing = next((each for each in findings if each.actual == NO_CALL or each.rule == "empty-turn"), None)
    if missing is None:
        return None
    cause, hint = _cause_of_cut(stop), _CUTS[stop.reason][1]
    message = f"the response was cut off {cause}, before any call " + (
        f"to {missing.tool}" if missing.tool else "or reply"
    )
    return undecided("cut-response", message, line=missing.line, hint=hint)


def lost_calls(context: TurnContext) -> Finding | None:
    """What the model chose is unknown, unless the call shows in the text or the server found it bad."""
    stop = context.record.stop
    if stop and stop.reason == "rejected_call":
        return failure("rejected-call", f"the server rejected the model's call: {stop.detail}")
    if (
        stop is None
        or stop.reason != "lost_calls"
        or holds_a_call(context.reply, context.case, context.record.tool_results)
    ):
        return None
    hint = "check the server's chat template and tool-call parser"
    return undecided("bad-response", "the response says that it calls a tool, but holds no call", hint=hint)


def check_something_happened(expectation: Expectation, context: TurnContext) -> Iterator[Finding]:
    """For a turn that is not meant to be silent."""
    if context.reply or not context.transcript.replies:
        return
    if not context.calls:
        hint = "look for an empty response from the model; only if silence is right, say `silent: true`"
        yield failure("empty-turn", "there was neither a call nor a reply", hint=hint)
    elif context.case.until == "turn_end" and not (expectation.says is not None and context.said):
        message = "the turn ended without a word to the user"
        yield failure("empty-turn", message) if expectation.calls == () else warning("no-reply", message)


def check_time(record: TurnRecord, limit: float | None, line: int | None = None) -> Iterator[Finding]:
    seconds, at_most = record.seconds, record.seconds + record.held_up
    if limit is not None and seconds > limit:
        yield failure(
            "over-budget", f"the turn took {seconds:.3g} s, over the limit of {limit:g} s", line=line
        )
    elif limit is not None and at_most > limit:
        yield undecided("time-unknown", _between(seconds, at_most), line=line, hint=HELD_UP_HINT)
    elif seconds > SLOW_SECONDS:
        yield warning("slow", f"the turn took {seconds:.1f} s")
    elif at_most > SLOW_SECONDS:
        yield warning("time-unknown", _between(seconds, at_most), hint=HELD_UP_HINT)


def _between(least: float, most: float) -> str:
    return (
        f"the turn took between {least:.2f} and {most:.2f} s, since other async code blocked the event loop"
    )
