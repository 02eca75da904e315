"""Checks the state of the world after a turn, and lists what changed in it."""

from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from msgspec import UNSET

from callsheet.conversations.checks.turn_context import TurnContext
from callsheet.conversations.matchers import describe, matches
from callsheet.model.case import Expectation, Matcher
from callsheet.model.findings import Finding
from callsheet.model.rules import failure, undecided
from callsheet.model.transcript import Clock
from callsheet.support.text import did_you_mean, shown

MAX_CHANGES_SHOWN = 10


class Change(NamedTuple):
    """One value that differs between two states. A missing one is UNSET."""

    path: str
    old: Any
    new: Any

    def __str__(self) -> str:
        old, new = self.old, self.new
        if isinstance(old, list) and isinstance(new, list) and len(old) != len(new):
            shorter, longer = sorted((old, new), key=len)
            start = next((n for n, item in enumerate(shorter) if item != longer[n]), len(shorter))
            end = start + len(longer) - len(shorter)
            if longer[end:] == shorter[start:]:
                items = shown(longer[start] if end == start + 1 else longer[start:end])
                return f"{self.path} {'gained' if longer is new else 'lost'} {items}"
        return f"{self.path} went from {shown(old)} to {shown(new)}"


def check_state(expectation: Expectation, context: TurnContext) -> Iterator[Finding]:
    wanted, line, after = expectation.state, expectation.lines.get("state"), context.record.state_after
    if wanted == "unchanged":
        yield from check_changes((), line, context)
    elif wanted is not None and after is None:
        yield _not_recorded(line)
    elif wanted is not None and after is not None:
        for name in unmet_states(wanted, after, context.clock):
            expected, got = describe(wanted[name]), shown(look_up(after, name))
            message = f"{name}: expected {expected}, got {got}"
            hint = did_you_mean(name, after) if look_up(after, name) is UNSET else None
            yield failure("wrong-state", message, line=line, expected=expected, actual=got, hint=hint)


def named_states(expectation: Expectation, context: TurnContext) -> Iterator[str]:
    """The paths that the turn expects something of. In what was there before, `has` names only its fields."""
    if isinstance(expectation.state, dict):
        yield from _paths(expectation.state, context.record.state_before, context.record.state_after)


def _paths(fields: Mapping[Any, Matcher], before: Any, after: Any) -> Iterator[str]:
    for name, matcher in fields.items():
        inner = matcher["has"] if isinstance(matcher, dict) and matcher.keys() == {"has"} else None
        old, new = look_up(before, str(name)), look_up(after, str(name))
        if isinstance(inner, dict) and isinstance(old, Mapping):
            yield from (f"{name}.{path}" for path in _paths(inner, old, new))
        elif (
            isinstance(inner, dict)
            and isinstance(old, list)
            and isinstance(new, list)
            and len(old) == len(new)
        ):
            for index, items in enumerate(zip(old, new, strict=True)):  # It does not say which item it means.
                yield from (f"{name}.{index}.{path}" for path in _paths(inner, *items))
        else:
            yield str(name)


def check_changes(named: Collection[str], line: int | None, context: TurnContext) -> Iterator[Finding]:
    """Nothing may change but the `named` states, and what lies beneath them."""
    before, after = context.record.state_before, context.record.state_after
    if before is None or after is None:
        yield _not_recorded(line)
        return
    found = changes(before, after, ignoring=named)
    for change in islice(found, MAX_CHANGES_SHOWN):
        message = f"expected nothing{' else' if named else ''} to change, but {change}"
        yield failure("wrong-state", message, line=line, expected=shown(change.old), actual=shown(change.new))
    if more := sum(1 for _ in found):
        yield failure("wrong-state", f"and {more:,} more changed", line=line)


def _not_recorded(line: int | None) -> Finding:
    return undecided("state-unknown", "the state was not recorded", line=line, hint="run it without --replay")


def changes(old: Any, new: Any, *, ignoring: Collection[str] = (), path: str = "") -> Iterator[Change]:
    """The smallest parts that differ, each by its dotted path."""
    if old == new or any(f"{path}.".startswith(f"{name}.") for name in ignoring):
        return
    if any(name.startswith(f"{path}.") for name in ignoring):  # A named value may bring its parents along.
        old, new = ({} if each is UNSET or each is None else each for each in (old, new))
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for name in {**old, **new}:
            inner = f"{path}.{name}" if path else str(name)
            yield from changes(old.get(name, UNSET), new.get(name, UNSET), ignoring=ignoring, path=inner)
    else:
        yield Change(path, old, new)


def unmet_states(wanted: Mapping[str, Matcher], state: Mapping[str, Any], clock: Clock) -> list[str]:
    return [name for name, each in wanted.items() if not matches(each, look_up(state, name), clock=clock)]


def look_up(state: Any, name: str) -> Any:
    """By the whole name, else as a dotted path, in which a number picks an item of a list."""
    if isinstance(state, list):
        state = {str(index): item for index, item in enumerate(state)}
    if not isinstance(state, Mapping):
        return UNSET
    if name in state:
        return state[name]
    head, dot, rest = name.partition(".")
    return look_up(state.get(head), rest) if dot else UNSET
