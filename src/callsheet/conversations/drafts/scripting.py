"""Turns one conversation that happened into a scripted case: the user's lines, and what each one brought."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from callsheet.conversations.checks.reply import is_asking
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.conversations.drafts.draft import Drafted, expected_call, result_of
from callsheet.conversations.drafts.draft_keys import as_written, holds_fixed_date
from callsheet.conversations.drafts.goal_checks import with_goal_checks
from callsheet.conversations.matchers import matches
from callsheet.model.case import Case, Expectation, ExpectedCall, ForbiddenCall, Turn
from callsheet.model.events import Call, ToolResult
from callsheet.model.transcript import Transcript, TurnRecord
from callsheet.support.secrets import MASK
from callsheet.support.text import excerpt

_SUITE_KEYS = ("timezone", "now", "language", "execute", "hooks")
_CASE_KEYS = (
    "description",
    "category",
    "history",
    "given",
    "context",
    "allow",
    "results",
    "max_rounds",
    "token_budget",
)
_TURN_KEYS = ("new_conversation", "wait", "press", "interrupt")
_LONGEST_REPLY = 200


class Happened(NamedTuple):
    """What a reader makes of one conversation. The turns of `case` line up with those of `transcript`."""

    case: Case
    transcript: Transcript
    note: str | None = None  # For whoever reviews it.


def script_case(happened: Happened) -> Drafted:
    case, transcript, note = happened
    remarks = [note] if note else []
    contexts = [
        TurnContext.of(case, transcript, n) for n in range(min(len(case.turns), len(transcript.turns)))
    ]
    expectations = []
    for number, context in enumerate(contexts, start=1):
        expectations.append(_what_happened(context))
        remarks += (f"In turn {number}, {each}" for each in _remarks(context, expectations[-1]))
    if case.goal:
        expectations, carried = with_goal_checks(case, transcript, expectations)
        remarks += carried
    turns = [
        _line(turn, record) | as_written(expect)
        for turn, record, expect in zip(case.turns, transcript.turns, expectations, strict=False)
    ]
    keys = {"id": case.id, **_set_keys(_without_absent_tools(case), _CASE_KEYS), **_rules(case)}
    keys["until"] = case.until or "turn_end"
    if case.briefing.system:
        keys["system"] = case.briefing.system
    if case.briefing.tools:
        keys["tools"] = [each.spec for each in case.briefing.tools]
    if MASK in repr((keys, turns)):
        remarks.append(f"{MASK} stands for a secret, which was not saved. Put a value in its place.")
    return Drafted(keys | {"turns": turns}, remarks, _set_keys(case, _SUITE_KEYS))


def _without_absent_tools(case: Case) -> Case:
    """A suite's `allow` and `results` may name a tool that a case with its own tools lacks."""
    if not (briefing := case.briefing).tools:
        return case
    results = {name: each for name, each in case.results.items() if briefing.tool(name)}
    return replace(case, allow=tuple(filter(briefing.tool, case.allow)), results=results)


def _set_keys(holder: Case | Turn, names: tuple[str, ...]) -> dict[str, Any]:
    values = {name: getattr(holder, name) for name in names}
    return {name: list(each) if isinstance(each, tuple) else each for name, each in values.items() if each}


def _line(turn: Turn, record: TurnRecord) -> dict[str, Any]:
    """A recording is replaced by the words that were heard in it."""
    said = {} if turn.wait or turn.press else {"utterance": turn.utterance or record.sent}
    return said | _set_keys(turn, _TURN_KEYS)


def _rules(case: Case) -> dict[str, Any]:
    # A case of one turn keeps its rules in that turn.
    own = [each for each in (case.goal, case.turns[0].expect if len(case.turns) == 1 else None) if each]
    never = [*case.never, *(rule for each in own for rule in each.forbidden_calls)]
    never_says = [*case.never_says, *(rule for each in own for rule in each.never_says)]
    only_after: dict[str, list[str]] = {}
    for rule in case.only_after:
        only_after.setdefault(rule.tool, []).extend(rule.after)
    rules = {
        "never": [{"tool": each.tool, "args": each.args} if each.args else each.tool for each in never],
        "never_says": [each.matcher for each in never_says],
        "only_after": only_after,
    }
    return {name: rule for name, rule in rules.items() if rule}


def _what_happened(context: TurnContext) -> Expectation:
    calls = tuple(
        _with_scripted_answer(expected_call(call, context), result_of(call, context))
        for call in context.calls
        if not _why_not_expected(call, context) and call.name not in context.case.allow
    )
    asks = True if context.reply and is_asking(context) else None
    if not context.calls_are_hidden:
        return Expectation(calls, asks=asks)
    if asks or not context.reply:
        return Expectation(asks=asks, silent=not context.reply and context.transcript.replies)
    return Expectation(reply={"equals": context.reply})


def _with_scripted_answer(expected: ExpectedCall, result: ToolResult | None) -> ExpectedCall:
    if result is None or result.source != "scripted":
        return expected
    if result.error is None:
        return replace(expected, result=result.output)
    return replace(expected, error=result.error, raises=None)


def _why_not_expected(call: Call, context: TurnContext) -> str | None:
    """A suite that expected such a call would not load."""
    case = context.case
    if case.briefing.tools and not case.briefing.tool(call.name):
        return "which is not among the tools"
    rules = [
        *case.never,
        *(rule for each in (case.goal, case.turns[0].expect) if each for rule in each.forbidden_calls),
    ]
    return "which `never` forbids" if any(_forbids(each, call, context) for each in rules) else None


def _forbids(rule: ForbiddenCall, call: Call, context: TurnContext) -> bool:
    args = call.args or {}
    return rule.tool == call.name and all(
        name in args and matches(each, args[name], clock=context.clock) for name, each in rule.args.items()
    )


def _remarks(context: TurnContext, expect: Expectation) -> Iterator[str]:
    for expected in expect.calls or ():
        if dated := [name for name, matcher in expected.args.items() if holds_fixed_date(matcher)]:
            yield f"{', '.join(dated)} has a fixed date: if it should move with the day, use `date`."
    for call in context.calls:
        if reason := _why_not_expected(call, context):
            yield f"it called {call.name}, {reason}. That call is not expected here."
    if context.reply:
        yield f"it said: {excerpt(context.reply, _LONGEST_REPLY)}"
    if outage := context.record.outage:
        yield f"it was cut short: {outage.message}"
