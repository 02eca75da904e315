"""Tightens a turn's checks on its calls: which are made, with what arguments, and what they return."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from callsheet.conversations.audit.effect_mutations import OUTCOME_FIELDS
from callsheet.conversations.audit.mutant import Mutant
from callsheet.conversations.audit.records import result_of
from callsheet.conversations.audit.saved_turn import SavedTurn
from callsheet.conversations.audit.suggestible import is_masked, is_usable, with_forbidden
from callsheet.conversations.audit.wrong_values import Place
from callsheet.conversations.checks.successes import as_data
from callsheet.conversations.drafts.draft_keys import ANY_VALUE, matcher_for
from callsheet.model.case import Expectation, ExpectedCall, Matcher

_LONGEST_RESULT = 60  # A longer text is likely to hold something that changes from run to run.


def with_call_checks(expect: Expectation, saved: SavedTurn, survivors: Sequence[Mutant]) -> Expectation:
    return saved.edited(expect, saved.level_of("calls"), lambda old: _with_calls(old, saved, survivors))


def _with_calls(expect: Expectation, saved: SavedTurn, survivors: Sequence[Mutant]) -> Expectation:
    calls = list(expect.calls or ())
    for index, call in enumerate(saved.context.calls):
        old = saved.expected_for(index)
        if old is None and saved.is_permitted(call.name):
            continue
        new, own = old or ExpectedCall(call.name), [each for each in survivors if each.call == index]
        if loose := [each.place for each in own if each.place]:
            new = replace(new, args=_with_pinned(new.args, call.args or {}, loose, saved))
        if any(each.mutation == "quiet-failure" for each in own) and (
            result := result_of(call, saved.record)
        ):
            new = replace(new, returns=_of_success(as_data(result.output), new.returns))
        if old is None:
            calls.append(new)
        else:
            calls[next(slot for slot, each in enumerate(calls) if each is old)] = new
    return replace(expect, calls=tuple(calls))


def _with_pinned(
    matchers: dict[str, Matcher], values: dict[str, Any], loose: Sequence[Place], saved: SavedTurn
) -> dict[str, Matcher]:
    """`matchers`, with the saved value expected of each field in which one of the `loose` places lies."""
    pinned = dict(matchers)
    for name, value in values.items():
        within = [place[1:] for place in loose if place[:1] == (name,)]
        if within and not (name in matchers and is_masked(value)):
            pinned[name] = _pinned(matchers.get(name), value, within, saved)
    return pinned


def _pinned(old: Matcher, value: Any, loose: Sequence[Place], saved: SavedTurn) -> Matcher:
    if isinstance(old, dict) and "optional" in old:
        new = {"optional": _pinned(old["optional"], value, loose, saved)}
        return new if is_usable(new) else old
    if isinstance(old, dict) and isinstance(old.get("has"), dict) and isinstance(value, dict):
        return old | {"has": _with_pinned(old["has"], value, loose, saved)}
    if is_masked(value):
        return ANY_VALUE
    options = (matcher_for(value, saved.said, saved.context.clock), {"equals": value}, {"exact": value})
    return next(filter(is_usable, options), ANY_VALUE)


def _of_success(output: Any, old: Matcher) -> Matcher:
    """What a tool returns when it works, less the ids and times that would differ on the next run."""
    held = old if isinstance(old, dict) else {}
    if isinstance(output, dict) and (names := [name for name in output if name != "error"]):
        steady = [name for name in names if _is_steady(output[name])]
        telling = [name for name in steady if name in OUTCOME_FIELDS] or steady[:1]
        fields = {name: output[name] for name in telling} or {names[0]: ANY_VALUE}
        has = held.get("has", {})
        return held | {"has": has | fields if isinstance(has, dict) else [*has, fields]}
    return output if _is_steady(output) else with_forbidden(held, {"has": {"error": ANY_VALUE}})


def _is_steady(value: Any) -> bool:
    if isinstance(value, str):
        is_plain = not (is_masked(value) or any(map(str.isdigit, value)))
        return is_plain and 0 < len(value) <= _LONGEST_RESULT and is_usable(value)
    return isinstance(value, bool)
