"""The checks that every turn gets without asking for them."""

import re
from collections.abc import Iterator

from callsheet.conversations.checks.schemas import validator_for
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.model.case import Case, Expectation
from callsheet.model.events import Call, Question, Text
from callsheet.model.findings import Finding
from callsheet.model.rules import SLOW_SECONDS, failure, undecided, warning
from callsheet.model.transcript import without_reasoning
from callsheet.support.text import excerpt, shown

MAX_ROUNDS = 8

_CALL_MARKUP = re.compile(
    r"<\|?(?:\w+:)?(?:tool_calls?|function_calls?|tool_use|tool_code|python_tag)\b"
    r"|<function[= ]|<invoke name="
    r"|\[TOOL_CALLS\]|<｜tool▁call|```tool_(?:code|call)|\bto=functions\.\w"
    r"""|["'](?:tool_calls?|function_call)["']\s*:\s*\[?\s*\{"""
    r"""|["'](?:name|tool|function)["']\s*:\s*["'][\w.-]+["']\s*,\s*["'](?:arguments|parameters|args)["']\s*:"""
)
_NAMED_LIKE_A_CALL = re.compile(
    r"""["'](?:name|tool|function)["']\s*:\s*["']([\w.-]+)["']|(?<![\w.])([\w.]+)\(\s*(?:\w+\s*=|\{|\))"""
)


def check_call_is_sound(call: Call, context: TurnContext) -> Iterator[Finding]:
    args, tool = call.args, context.case.briefing.tool(call.name)
    if not call.name or (context.transcript.offered_tools and is_not_offered(call, context.case)):
        message = f"{call.name} was not offered" if call.name else "a call names no tool"
        yield failure("tool-not-offered", message, event=context.position(call), tool=call.name)
    if args is None:
        raw = excerpt(call.arguments)
        message = f"the arguments of {call.name} are not a JSON object: {raw}"
        yield failure(
            "malformed-arguments", message, event=context.position(call), tool=call.name, actual=raw
        )
    elif tool and (violation := validator_for(tool)(args)):
        message = f"the arguments break the schema of {call.name}: {violation}"
        yield warning("schema-violation", message, event=context.position(call), tool=call.name)


def is_not_offered(call: Call, case: Case) -> bool:
    return not call.observed and bool(case.briefing.tools) and case.briefing.tool(call.name) is None


def check_text_is_clean(context: TurnContext) -> Iterator[Finding]:
    for position, event in enumerate(context.record.events):
        if isinstance(event, Text | Question):
            visible = without_reasoning(event.text)
            if visible != event.text.strip():
                yield warning("leaked-reasoning", "reasoning was left in the reply", event=position)
            if _holds_a_call(visible, context.case):
                message = f"a call was written into the reply's text: {shown(visible)}"
                hint = "the server did not parse it; check its chat template and tool-call parser"
                yield failure("call-in-text", message, event=position, hint=hint)


def _holds_a_call(text: str, case: Case) -> bool:
    if _CALL_MARKUP.search(text):
        return True
    names = {match[1] or match[2] for match in _NAMED_LIKE_A_CALL.finditer(text)}
    if not names:
        return False
    tools = {tool.name for tool in case.briefing.tools} | {call.tool for call in case.expected_calls()}
    return not names.isdisjoint(tools)


def check_ending(context: TurnContext) -> Iterator[Finding]:
    stop = context.record.stop
    if stop and stop.reason == "not_handled":
        yield failure("not-handled", f"the assistant failed to handle it: {shown(context.reply)}")
    if stop and stop.reason == "length":
        yield warning("cut-reply", "the reply was cut off at the token limit", event=context.reply_position)
    if stop and stop.reason == "filtered":
        yield warning("cut-reply", "the reply was cut off by a content filter", event=context.reply_position)


def lost_calls(context: TurnContext) -> Finding | None:
    """What the model chose is unknown, unless the call shows in the text."""
    stop = context.record.stop
    if stop is None or stop.reason != "lost_calls" or _holds_a_call(context.reply, context.case):
        return None
    hint = "check the server's chat template and tool-call parser"
    return undecided("bad-response", "the response says that it calls a tool, but holds no call", hint=hint)


def check_something_happened(expectation: Expectation, context: TurnContext) -> Iterator[Finding]:
    """For a turn that is not meant to be silent."""
    if context.reply or not context.transcript.replies:
        return
    if not context.calls:
        hint = "if silence is right, say `silent: true`"
        yield failure("empty-turn", "there was neither a call nor a reply", hint=hint)
    elif context.case.until == "turn_end":
        message = "the turn ended without a word to the user"
        yield failure("empty-turn", message) if expectation.calls == () else warning("no-reply", message)


def was_cut_short(context: TurnContext) -> bool:
    """Whether the tool loop stopped with calls still unanswered."""
    if context.case.until != "turn_end" or not context.calls:
        return False
    stop = context.record.stop
    return any(not call.observed and (stop is None or call.round == stop.round) for call in context.calls)


def why_cut_short(context: TurnContext) -> Finding:
    last = context.calls[-1]
    if last.round < MAX_ROUNDS:
        return undecided("stale-replay", "the saved turn ends before its reply", hint="run the case again")
    message = f"it was still calling tools after {MAX_ROUNDS} rounds"
    return failure("too-many-rounds", message, event=context.position(last), tool=last.name)


def check_time(seconds: float, limit: float | None, line: int | None = None) -> Iterator[Finding]:
    if limit is not None and seconds > limit:
        yield failure(
            "over-budget", f"the turn took {seconds:.3g} s, over the limit of {limit:g} s", line=line
        )
    elif seconds > SLOW_SECONDS:
        yield warning("slow", f"the turn took {seconds:.1f} s")
