"""Suggests YAML that catches the faults a turn missed. Each suggestion is tried on the checks first."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from callsheet.conversations.audit.mutant import CALL_MUTATIONS, Mutant
from callsheet.conversations.audit.saved_turn import SavedTurn
from callsheet.conversations.drafts.draft_keys import ANY_VALUE, as_written, holds_fixed_date, matcher_for
from callsheet.conversations.matchers import matches
from callsheet.conversations.matchers.similarity import has_content
from callsheet.conversations.matchers.values import texts_in
from callsheet.conversations.runner.plan import depth_of
from callsheet.conversations.suites.writing import suite_text
from callsheet.model.case import Case, Expectation, ExpectedCall
from callsheet.support.secrets import MASK

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")
_LONGEST_PHRASE = 60


class Fix(NamedTuple):
    yaml: str | None
    note: str | None = None


NO_FIX = Fix(None, "no check on this turn tells it from the saved one; try `judge`")


def fixes_for(saved: SavedTurn, survivors: Sequence[Mutant], siblings: Sequence[SavedTurn]) -> list[Fix]:
    """One for each survivor. `siblings` are other passing turns that the same lines judge."""
    expect = saved.expect
    if of_calls := [each for each in survivors if each.mutation in CALL_MUTATIONS]:
        expect = saved.edited(expect, saved.level_of("calls"), lambda old: _with_calls(old, saved, of_calls))
    for mutant in survivors:
        if mutant.mutation not in CALL_MUTATIONS and not saved.is_caught(mutant, expect):
            expect = _with_reply_check(expect, saved, mutant, siblings)
    if saved.outcome(saved.record, expect) != "pass":
        return [NO_FIX] * len(survivors)
    old = as_written(saved.expect)
    keys = {
        name: value for name, value in as_written(expect).items() if name not in old or old[name] != value
    }
    if _depth(saved.case, saved.expect) == saved.case.until != _depth(saved.case, expect):
        keys["until"] = saved.case.until  # Or the new keys would change what the case sends.
    note = None
    if _is_masked(keys):
        note = f"{MASK} may stand for a secret: keep what the suite has there, or loosen the check"
    elif any(each.outcome(each.record, expect) != "pass" for each in siblings):
        note = "another wording, attempt or target answered differently: loosen this, or split the case"
    elif holds_fixed_date(keys) and not saved.case.now:
        note = "this holds a fixed date: if it should move with the day, use {date: ...} or pin `now`"
    fix = Fix(suite_text(keys), note)
    return [fix if saved.is_caught(each, expect) else NO_FIX for each in survivors]


def _is_masked(value: Any) -> bool:
    """The results file hides secrets, so such a value would hold in a replay and fail in a live run."""
    return any(MASK in text for text in texts_in(value))


def _depth(case: Case, expect: Expectation) -> str:
    return depth_of(replace(case, until=None, turns=(replace(case.turns[0], expect=expect), *case.turns[1:])))


def _with_calls(expect: Expectation, saved: SavedTurn, survivors: Sequence[Mutant]) -> Expectation:
    calls = list(expect.calls or ())
    for index, call in enumerate(saved.context.calls):
        old = saved.expected_for(index)
        if old is None and saved.is_permitted(call.name):
            continue
        loose = {each.argument for each in survivors if each.call == index}
        pinned = {
            name: ANY_VALUE if _is_masked(value) else matcher_for(value, saved.said, saved.context.clock)
            for name, value in (call.args or {}).items()
            if name in loose and not (old and name in old.args and _is_masked(value))
        }
        if old is None:
            calls.append(ExpectedCall(call.name, pinned))
            continue
        for name in pinned.keys() & old.args.keys():
            if isinstance(old.args[name], dict) and "optional" in old.args[name]:
                pinned[name] = {"optional": pinned[name]}
        slot = next(slot for slot, each in enumerate(calls) if each is old)
        calls[slot] = replace(old, args=old.args | pinned)
    return replace(expect, calls=tuple(calls))


def _with_reply_check(
    expect: Expectation, saved: SavedTurn, mutant: Mutant, siblings: Sequence[SavedTurn]
) -> Expectation:
    if mutant.mutation == "no-question":
        return saved.edited(expect, saved.level_of("asks"), lambda old: replace(old, asks=True))
    part = _telling_part(saved, mutant, siblings)

    def tightened(old: Expectation) -> Expectation:
        matcher = old.reply if isinstance(old.reply, dict) else {}
        if part is None:
            return replace(old, reply={"equals": saved.context.reply})
        held = matcher.get("contains", [])
        parts = [*(held if isinstance(held, list) else [held]), part]
        return replace(old, reply=matcher | {"contains": parts if len(parts) > 1 else part})

    return saved.edited(expect, saved.level_of("reply"), tightened)


def _telling_part(saved: SavedTurn, mutant: Mutant, siblings: Sequence[SavedTurn]) -> Any:
    """Something short that the saved reply holds and the mutant's lacks."""

    def is_in(reply: str, part: Any) -> bool:
        return matches({"contains": part}, reply, clock=saved.context.clock, in_reply=True)

    reply, broken = saved.context.reply, mutant.record.reply
    words = [each for each in dict.fromkeys(_WORD.findall(reply)[:100]) if has_content(each)]
    # A word from the tool tells most, then one that the user did not say, then a name or a long word.
    words.sort(
        key=lambda word: (is_in(saved.said, word), word.islower() or reply.startswith(word), -len(word))
    )
    words.sort(key=lambda word: not is_in(" ".join(map(str, mutant.lost)), word))
    parts = [
        part
        for part in (*mutant.lost, *words)
        if str(part).strip() and len(str(part)) <= _LONGEST_PHRASE and not _is_masked(part)
        if is_in(reply, part) and not is_in(broken, part)
    ]
    shared = (part for part in parts if all(is_in(each.context.reply, part) for each in siblings))
    return next(shared, parts[0] if parts else None)
