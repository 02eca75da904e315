"""Checks the rules, which hold in every turn: `never`, `never_says` and `only_after`."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from msgspec import UNSET

from callsheet.conversations.checks.arguments import holds_by_any_name
from callsheet.conversations.checks.successes import tools_that_succeeded
from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.conversations.matchers import describe
from callsheet.model.case import ForbiddenCall, ForbiddenWords, Matcher, Prerequisite
from callsheet.model.events import Call, Question, Text
from callsheet.model.findings import Finding
from callsheet.model.rules import failure, undecided
from callsheet.support.text import is_misspelling, shown

_ABOUT_ONE_VALUE = {"equals", "in", "above", "below", "between"}
_YES_NO = {"true": True, "false": False}


def check_never(rules: Iterable[ForbiddenCall], context: TurnContext) -> Iterator[Finding]:
    for rule in rules:
        for call in context.calls:
            if call.name == rule.tool:
                yield from _check_arguments(rule, call, context)
            elif _may_be_meant(rule.tool, call, context):
                yield _misspelt("never", rule.tool, call.name, rule.line, call, context)


def _check_arguments(rule: ForbiddenCall, call: Call, context: TurnContext) -> Iterator[Finding]:
    args = call.args or {}
    values = {name: [args.get(name, UNSET), *call.aliases.get(name, ())] for name in rule.args}
    if all(_is_forbidden(rule.args[name], values[name], context) for name in values):
        given = " and ".join(f"{name} {shown(each[0])}" for name, each in values.items())
        message = f"{call.name} must never be called {f'with {given}' if given else 'here'}"
        yield failure("forbidden-call", message, line=rule.line, **context.at(call))
    elif not context.case.briefing.tool(call.name):  # A schema has vouched for the names already.
        for name in rule.args.keys() - args.keys():
            for actual in filter(lambda each: is_misspelling(name, each), args):
                yield _misspelt("never", name, actual, rule.line, call, context)


def _is_forbidden(matcher: Matcher, names: list[Any], context: TurnContext) -> bool:
    """A forbidden value does not get past as "true" in quotes, or as one item of a list."""
    value, readings = names[0], [names]
    if not isinstance(matcher, dict) or matcher.keys() <= _ABOUT_ONE_VALUE:
        items = value if isinstance(value, list) else [value]
        readings += [[_YES_NO.get(each.lower(), each) if isinstance(each, str) else each] for each in items]
    return any(holds_by_any_name(matcher, each, context.case, context.clock) for each in readings)


def check_only_after(rules: Iterable[Prerequisite], context: TurnContext) -> Iterator[Finding]:
    for rule in rules:
        for call in context.calls:
            if call.name == rule.tool:
                succeeded, unknown = tools_that_succeeded(context, before=call)
                if missing := [name for name in rule.after if name not in succeeded]:
                    yield _too_soon(call, missing, unknown, rule, context)
                break  # What holds for its first call holds for the later ones.
            if _may_be_meant(rule.tool, call, context, even_if_expected=True):
                yield _misspelt("only_after", rule.tool, call.name, rule.line, call, context)


def _too_soon(
    call: Call, missing: list[str], unknown: Collection[str], rule: Prerequisite, context: TurnContext
) -> Finding:
    if all(name in unknown for name in missing):
        message = f"what {missing[0]} returned is not shown, so `only_after` cannot tell that it succeeded"
        return undecided("not-answered", message, line=rule.line, **context.at(call))
    for earlier in (each for turn in (*context.earlier, context.record) for each in turn.calls):
        if _may_be_meant(missing[0], earlier, context, even_if_expected=True):
            return _misspelt("only_after", missing[0], earlier.name, rule.line, call, context)
    message = f"{call.name} was called before {' and '.join(missing)} had succeeded"
    return failure("call-too-soon", message, line=rule.line, **context.at(call))


def _may_be_meant(written: str, call: Call, context: TurnContext, *, even_if_expected: bool = False) -> bool:
    """A rule that misspells a tool would never apply, so a call by nearly that name is no pass."""
    if not is_misspelling(written, call.name) or context.case.briefing.tool(written):
        return False
    expected = {each.tool for each in context.case.expected_calls()}
    return written not in expected and (even_if_expected or call.name not in expected)


def _misspelt(
    key: str, written: str, actual: str, line: int | None, call: Call, context: TurnContext
) -> Finding:
    message = f'`{key}` names "{written}", and the assistant used "{actual}"'
    hint = f'did you mean "{actual}"? If both exist, list them under `tools`'
    return undecided("unusable-check", message, line=line, hint=hint, **context.at(call))


def check_never_says(rules: Iterable[ForbiddenWords], context: TurnContext) -> Iterator[Finding]:
    """Leaked reasoning and a question's options count too, since they reach the user."""
    events = [each for each in context.record.events if isinstance(each, Text | Question)]
    messages = [(each, "\n".join([each.text, *getattr(each, "options", ())]).strip()) for each in events]
    if len(messages) > 1:  # A phrase may run from one message into the next.
        messages.append((events[-1], "\n".join(text for _, text in messages)))
    for rule in rules:
        for event, text in messages:
            if text and not context.words_match({"not": rule.matcher}, text):
                wanted = describe({"not": rule.matcher}, in_reply=True)
                yield failure(
                    "forbidden-words",
                    f"never_says: expected {wanted}, got {shown(text)}",
                    line=rule.line,
                    event=context.position(event),
                    expected=wanted,
                    actual=shown(text),
                )
                break


def check_call_rules(context: TurnContext) -> Iterator[Finding]:
    """The rules about calls that hold in this turn, whichever alternative it meets."""
    case = context.case
    yield from check_never((*case.never, *case.turns[context.index].expect.forbidden_calls), context)
    yield from check_only_after(case.only_after, context)
