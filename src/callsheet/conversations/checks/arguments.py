"""Checks one call's arguments against the expected ones."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import UNSET

from callsheet.conversations.matchers import describe, failure_hint, matches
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
    hint: str | None = None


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
            if not holds_by_any_name(matcher, [value, *call.aliases.get(name, ())], case, clock):
                rule = "missing-argument" if value is UNSET else "wrong-argument"
                wanted, got = describe(matcher), shown(value)
                hint = failure_hint(matcher, value, clock=clock, language=case.language)
                yield Problem(
                    rule, name, f"{call.name}.{name}: expected {wanted}, got {got}", wanted, got, hint
                )
        for name in () if extra_args else args:
            if name not in expected.args:
                got = shown(args[name])
                yield Problem("extra-argument", name, f"{call.name}.{name} was not expected", "nothing", got)


def holds_by_any_name(matcher: Matcher, names: Sequence[Any], case: Case, clock: Clock) -> bool:
    """A device may match by any of its names, but `not` has to hold for them all."""
    if len(names) == 1:
        return matches(matcher, names[0], clock=clock, language=case.language)
    if not isinstance(matcher, dict):
        return any(holds_by_any_name(matcher, [name], case, clock) for name in names)

    def holds(kind: str, operand: Any) -> bool:
        if kind == "optional":
            return holds_by_any_name(operand, names, case, clock)
        verdicts = (holds_by_any_name({kind: operand}, [name], case, clock) for name in names)
        return all(verdicts) if kind == "not" else any(verdicts)

    return all(holds(kind, operand) for kind, operand in matcher.items())
