"""Checks one call's arguments against the expected ones."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import UNSET

from callsheet.conversations.matchers import describe, matches
from callsheet.conversations.matchers.bfcl import argument_problems as bfcl_problems
from callsheet.model.case import Case, ExpectedCall, Matcher
from callsheet.model.events import Call
from callsheet.model.transcript import Clock
from callsheet.support.text import shown


class Problem(NamedTuple):
    rule: str
    argument: str | None
    message: str
    expected: str | None = None
    actual: str | None = None


def argument_problems(
    expected: ExpectedCall, call: Call, case: Case, clock: Clock, *, extra_args: bool
) -> Iterator[Problem]:
    args = call.args
    if args is None:
        yield Problem("malformed-arguments", None, "the arguments are not a JSON object")
    elif case.rules == "bfcl":
        tool = case.briefing.tool(call.name)
        for rule, name, message in bfcl_problems(expected.args, args, tool.parameters if tool else {}):
            yield Problem(
                rule, name, message, shown(expected.args.get(name, UNSET)), shown(args.get(name, UNSET))
            )
    else:
        for name, matcher in expected.args.items():
            value = args.get(name, UNSET)
            if not _holds_by_any_name(matcher, [value, *call.aliases.get(name, ())], clock):
                rule = "missing-argument" if value is UNSET else "wrong-argument"
                wanted, got = describe(matcher), shown(value)
                yield Problem(rule, name, f"{call.name}.{name}: expected {wanted}, got {got}", wanted, got)
        for name in () if extra_args else args:
            if name not in expected.args:
                got = shown(args[name])
                yield Problem("extra-argument", name, f"{call.name}.{name} was not expected", "nothing", got)


def _holds_by_any_name(matcher: Matcher, names: Sequence[Any], clock: Clock) -> bool:
    """A device may match by any of its names, but `not` has to hold for them all."""
    if len(names) == 1:
        return matches(matcher, names[0], clock=clock)
    if not isinstance(matcher, dict):
        return any(matches(matcher, name, clock=clock) for name in names)

    def holds(kind: str, operand: Any) -> bool:
        if kind == "not":
            return not _holds_by_any_name(operand, names, clock)
        if kind == "optional":
            return _holds_by_any_name(operand, names, clock)
        return any(matches({kind: operand}, name, clock=clock) for name in names)

    return all(holds(kind, operand) for kind, operand in matcher.items())
