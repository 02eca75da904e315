"""Suggests YAML that catches the faults a suite missed. Each suggestion is tried on the checks first."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from callsheet.conversations.audit.call_fixes import with_call_checks
from callsheet.conversations.audit.live_mutations import with_live_check
from callsheet.conversations.audit.mutant import CALL_MUTATIONS, LIVE_MUTATIONS, Mutant
from callsheet.conversations.audit.outcome import Scope
from callsheet.conversations.audit.reply_fixes import with_reply_check
from callsheet.conversations.audit.reply_mutations import opposite_replies
from callsheet.conversations.audit.saved_turn import SavedTurn
from callsheet.conversations.audit.suggestible import is_masked
from callsheet.conversations.audit.suite_fixes import NO_CARD_NUMBERS, SuiteRules, can_forbid
from callsheet.conversations.drafts.draft_keys import as_written, holds_fixed_date
from callsheet.conversations.runner.plan import depth_of
from callsheet.conversations.suites.writing import suite_text
from callsheet.model.case import Case, Expectation
from callsheet.support.secrets import MASK

_OF_CALLS = (*CALL_MUTATIONS, "quiet-failure")


class Fix(NamedTuple):
    yaml: str | None
    note: str | None = None
    scope: Scope = "turn"
    needs_run: bool = False


def fixes_for(
    saved: SavedTurn, survivors: Sequence[Mutant], siblings: Sequence[SavedTurn], rules: SuiteRules
) -> list[Fix]:
    """One for each survivor. `siblings` are other passing turns that the same lines judge."""
    if saved.case.rules == "bfcl":
        return [Fix(None, "BFCL judges the first response alone", "suite")] * len(survivors)
    is_shared = [rules.catches(saved, each) for each in survivors]
    own = [each for each, shared in zip(survivors, is_shared, strict=True) if not shared]
    of_turn = iter(_turn_fixes(saved, own, siblings, rules) if own else ())
    return [
        Fix(rules.yaml, rules.note, "suite", rules.needs_run) if each else next(of_turn) for each in is_shared
    ]


def _turn_fixes(
    saved: SavedTurn, survivors: Sequence[Mutant], siblings: Sequence[SavedTurn], rules: SuiteRules
) -> list[Fix]:
    expect = _tightened(saved, survivors, siblings)
    is_caught = [saved.is_caught(each, expect) for each in survivors]
    old = _as_written(saved.expect)
    keys = {name: new for name, new in _as_written(expect).items() if name not in old or old[name] != new}
    # The state before the turn is only read for a check that compares it.
    needs_run = not expect.extra_changes and saved.record.state_before is None
    # Nor does the caller wait for a hang-up, unless a check asks about it.
    needs_run |= expect.hangs_up != saved.expect.hangs_up
    if saved.case.until == "first_response":
        caught = (each for each, found in zip(survivors, is_caught, strict=True) if found)
        if any(each.is_unseen or each.mutation == "quiet-failure" for each in caught):
            keys["until"], needs_run = "turn_end", True
        elif _depth(saved.case, saved.expect) != _depth(saved.case, expect):
            needs_run = rules.needs_run or saved.stops_early
            if not needs_run:
                keys["until"] = "first_response"  # Or the new keys would change what the case sends.
    fix = Fix(suite_text(keys), _note(saved, keys, expect, siblings), needs_run=needs_run)
    return [fix if found else _no_fix(each) for each, found in zip(survivors, is_caught, strict=True)]


def _tightened(saved: SavedTurn, survivors: Sequence[Mutant], siblings: Sequence[SavedTurn]) -> Expectation:
    """The turn's checks, with as many more as it takes and as the saved turn passes."""
    expect = saved.expect

    def if_it_passes(new: Expectation) -> Expectation:
        return new if new != expect and saved.outcome(saved.with_baseline, new) == "pass" else expect

    if of_calls := [each for each in survivors if each.mutation in _OF_CALLS]:
        expect = if_it_passes(with_call_checks(expect, saved, of_calls))
    # The opposite comes last, because a check that is added for another fault often catches it.
    for mutant in sorted(survivors, key=lambda each: each.mutation == "opposite-reply"):
        if mutant.to_forbid:
            tools = (each for each in mutant.to_forbid if can_forbid(each, saved.case, saved.transcript))
            expect = if_it_passes(replace(expect, never=(*expect.never, *tools)))
        elif mutant.mutation in _OF_CALLS or mutant.is_unseen:
            continue
        else:
            expect = if_it_passes(_with_check_for(mutant, expect, saved, siblings))
    # Whichever fault a check on the reply was added for, it must not pass the opposite.
    if [each.reply for each in expect.walk()] != [each.reply for each in saved.expect.walk()]:
        for opposite in opposite_replies(saved):
            if not saved.is_caught(opposite, expect):
                expect = if_it_passes(with_reply_check(expect, saved, opposite, siblings))
    return expect


def _with_check_for(
    mutant: Mutant, expect: Expectation, saved: SavedTurn, siblings: Sequence[SavedTurn]
) -> Expectation:
    if mutant.mutation == "forbidden-words":
        return replace(expect, never_says=(*expect.never_says, NO_CARD_NUMBERS))
    if mutant.mutation == "unasked-change":
        return replace(expect, extra_changes=False)
    if mutant.mutation in LIVE_MUTATIONS:
        return with_live_check(expect, saved, mutant)
    return expect if saved.is_caught(mutant, expect) else with_reply_check(expect, saved, mutant, siblings)


def _no_fix(mutant: Mutant) -> Fix:
    if mutant.is_unseen:
        note = "set `until: turn_end`, list under `never` the tools that must not follow, and run it again"
    elif mutant.mutation == "unasked-change":
        note = (
            "write `state: unchanged`, or name what should change under `state`, with `extra_changes: false`"
        )
    elif mutant.mutation == "forbidden-words":
        note = "list under `never_says` what must not be said"
    elif mutant.mutation == "no-greeting":
        note = "add a case that starts with `wait: 3`, and checks the greeting with `reply`"
    else:
        note = "no check on this turn tells it from the saved one; try `judge`"
    return Fix(None, note)


def _note(
    saved: SavedTurn, keys: dict[str, Any], expect: Expectation, siblings: Sequence[SavedTurn]
) -> str | None:
    if is_masked(keys):
        return f"{MASK} may stand for a secret: keep what the suite has there, or loosen the check"
    if any(each.outcome(each.with_baseline, expect) != "pass" for each in siblings):
        return "another wording, attempt or target answered differently: loosen this, or split the case"
    if holds_fixed_date(keys) and not saved.case.now:
        return "this holds a fixed date: if it should move with the day, use {date: ...} or pin `now`"
    return None


def _as_written(expect: Expectation) -> dict[str, Any]:
    """The keys of a turn that load as `expect`, its rules included."""
    keys = as_written(expect)
    if expect.never:
        rules = expect.forbidden_calls
        keys["never"] = [{"tool": each.tool, "args": each.args} if each.args else each.tool for each in rules]
    if expect.never_says:
        keys["never_says"] = [each.matcher for each in expect.never_says]
    if expect.either:
        keys["either"] = [_as_written(each) for each in expect.either]
    return keys


def _depth(case: Case, expect: Expectation) -> str:
    return depth_of(replace(case, until=None, turns=(replace(case.turns[0], expect=expect), *case.turns[1:])))
