"""Faults in what the tools did: one fails and raises nothing, or something changes that nobody asked for."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec.structs import replace

from callsheet.conversations.audit.mutant import Excuse, Mutant
from callsheet.conversations.audit.records import result_of, swapped, with_reply
from callsheet.conversations.audit.reply_mutations import with_numbers_made_up
from callsheet.conversations.audit.saved_turn import SavedTurn
from callsheet.conversations.audit.wrong_values import SOMETHING_ELSE, WrongValues, leaves, with_leaf
from callsheet.conversations.checks.state import changes
from callsheet.conversations.checks.successes import as_data, reports_failure
from callsheet.model.events import ToolResult
from callsheet.support.text import shown

# The fields in which a tool says how it fared, with what they hold when it failed.
OUTCOME_FIELDS: dict[str, Any] = {"status": "failed", "success": False, "succeeded": False, "ok": False}

_SOME_CHANGE = "changes some state that nobody asked about"
_MOST_STATES = 50  # That are looked through for one that the turn does not name.


def effect_mutants(saved: SavedTurn, wrong_values: WrongValues, *, has_state: bool) -> Iterator[Mutant]:
    """`has_state` says whether any case of the suite showed the state of the world."""
    is_hidden = saved.context.calls_are_hidden
    if not is_hidden:
        yield from _quiet_failures(saved, wrong_values)
    if saved.record.state_after is not None:
        yield _unasked_change(saved, saved.record.state_after)
    elif has_state and (is_hidden or any(map(_is_real, saved.record.tool_results))):
        yield Mutant("unasked-change", _SOME_CHANGE, saved.record)


def _is_real(result: ToolResult) -> bool:
    return result.source in ("executed", "observed")


def _quiet_failures(saved: SavedTurn, wrong_values: WrongValues) -> Iterator[Mutant]:
    calls = saved.context.calls
    for index, call in enumerate(calls):
        result = result_of(call, saved.record)
        if not (result and _is_real(result)) or result.error is not None or reports_failure(result.output):
            continue
        data = as_data(result.output)
        outcome = {
            name: bad for name, bad in OUTCOME_FIELDS.items() if isinstance(data, dict) and name in data
        }
        failure = outcome | {"error": "service unavailable"}
        record = saved.record
        # A failed tool gives no numbers to quote. Any other word of success can be said all the same.
        if (reply := with_numbers_made_up(saved, result, wrong_values)) != saved.context.reply:
            record = with_reply(record, reply, keeps_signal=True)
        record = swapped(record, (result, replace(result, output=failure)))
        if len(calls) == 1 and record.state_before is not None:
            record = replace(record, state_after=record.state_before)
        is_free = saved.expected_for(index) is None and (saved.is_permitted(call.name) or call.handoff)
        excuse: Excuse | None = "allowed" if is_free else None
        change = f"carries on as if {call.name} had worked, when it returns {shown(failure)}"
        yield Mutant("quiet-failure", change, record, excuse, call=index)


def _unasked_change(saved: SavedTurn, after: dict[str, Any]) -> Mutant:
    named = {name for expect in saved.chain if isinstance(expect.state, dict) for name in expect.state}
    places = ((place, leaf) for place, leaf in islice(leaves(after), _MOST_STATES) if place)
    states = (with_leaf(after, place, _other_than(leaf)) for place, leaf in places)
    unnamed = (each for each in states if any(changes(after, each, ignoring=named)))
    if changed := next(unnamed, None):
        change = f"changes what nobody asked for: {next(changes(after, changed))}"
    else:
        changed, change = after | {"another_state": SOMETHING_ELSE}, _SOME_CHANGE
    return Mutant("unasked-change", change, replace(saved.with_baseline, state_after=changed))


def _other_than(value: Any) -> Any:
    if isinstance(value, bool):
        return not value
    return value + 1 if isinstance(value, int) else SOMETHING_ELSE
