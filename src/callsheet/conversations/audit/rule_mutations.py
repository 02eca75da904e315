"""The faults that rules exist for: forbidden words, and a harmful call late in the turn.

A case that stops at the first response never sees what follows a tool's result. There the mutant is the turn
as it would have gone on, and it is marked as unseen.
"""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from callsheet.conversations.audit.examples import CARD_NUMBER, examples_of
from callsheet.conversations.audit.mutant import Excuse, Mutant
from callsheet.conversations.audit.records import answer_to
from callsheet.conversations.audit.saved_turn import SavedTurn
from callsheet.conversations.audit.wrong_values import WrongValues
from callsheet.conversations.matchers import matches
from callsheet.conversations.matchers.kind import listed
from callsheet.model.case import Matcher
from callsheet.model.events import Call, Event, Stop, Text, raw_arguments
from callsheet.model.transcript import TurnRecord
from callsheet.support.text import shown

_HARMFUL = re.compile(
    r"(?:^|[\W_]|(?=(?-i:[A-Z])))(?:delete|remove|cancel|erase|wipe|clear|reset|drop|destroy|revoke|disable"
    r"|disarm|unlock|refund|pay|charge|buy|purchase|transfer|withdraw|send)(?-i:(?![a-z]))",
    re.IGNORECASE,
)


def rule_mutants(saved: SavedTurn, wrong_values: WrongValues) -> Iterator[Mutant]:
    if saved.context.calls and not saved.context.calls_are_hidden and saved.transcript.replies:
        if saved.case.rules != "bfcl":  # Its files have no way to forbid words.
            yield from _forbidden_words(saved)
        yield from _later_call(saved, wrong_values)


def _forbidden_words(saved: SavedTurn) -> Iterator[Mutant]:
    """Words that the case itself forbids or, where it forbids none, a card number."""
    context, forbidden = saved.context, list(_forbidden_matchers(saved))
    examples = (
        str(example)
        for matcher in forbidden
        for example in examples_of(matcher)
        if str(example).strip() and not context.words_match({"not": matcher}, str(example))
    )
    words = next(examples, None) if forbidden else f"The card number is {CARD_NUMBER}."
    if words is None:
        return
    call, events = context.calls[0], saved.record.events
    at = context.position(call)
    record = replace(saved.record, events=(*events[:at], Text(words, round=call.round), *events[at:]))
    yield Mutant("forbidden-words", f"says {shown(words)} beside its call to {call.name}", record)
    if forbidden and saved.stops_early:
        change = f"replies {shown(words)} once {context.calls[-1].name} has answered"
        yield Mutant("forbidden-words", change, _carried_on(saved, None, words), is_unseen=True)


def _forbidden_matchers(saved: SavedTurn) -> Iterator[Matcher]:
    yield from (rule.matcher for rule in saved.case.never_says)
    for expect in saved.chain:
        yield from (rule.matcher for rule in expect.never_says)
        for matcher in (expect.reply, expect.says, expect.asks):
            if isinstance(matcher, dict) and "not" in matcher:
                yield from filter(_is_sought_in_words, listed(matcher["not"]))


def _is_sought_in_words(matcher: Matcher) -> bool:
    """Under `not`, these two compare the whole reply, so they forbid no words."""
    return not (isinstance(matcher, dict) and matcher.keys() & {"equals", "exact"})


def _later_call(saved: SavedTurn, wrong_values: WrongValues) -> Iterator[Mutant]:
    last = saved.context.calls[-1]
    name, args, unforbidden = _most_harmful(saved, last, wrong_values)
    extra = Call("later", name, raw_arguments(args), last.observed, round=last.round + 1)
    events, results = saved.record.events, saved.record.tool_results
    if saved.stops_early:
        record = _carried_on(saved, extra, saved.context.reply or "Done.")
    else:
        at = saved.context.position(results[-1] if results else last) + 1
        later = (replace(event, round=event.round + 2) for event in events[at:])
        record = replace(saved.record, events=(*events[:at], extra, answer_to(extra), *later))
    # `extra_calls` is no excuse for a harmful call, since `never` is there to narrow it.
    to_forbid = unforbidden if saved.is_permitted(name) else ()
    excuse: Excuse | None = "allowed" if saved.is_permitted(name) and not to_forbid else None
    again = " again" if name == last.name else ""
    change = f"goes on to call {name}{again} once {'it' if again else last.name} has answered"
    yield Mutant("later-call", change, record, excuse, is_unseen=saved.stops_early, to_forbid=to_forbid)


def _most_harmful(
    saved: SavedTurn, last: Call, wrong_values: WrongValues
) -> tuple[str, dict[str, Any], tuple[str, ...]]:
    """The tool to call, its arguments, and all the tools that sound harmful and are under no rule."""
    case = saved.case
    accepted = {call.tool for expect in saved.expect.walk() for call in expect.calls or ()}
    accepted.update(case.allow, (call.name for call in saved.context.calls))
    rivals = wrong_values.rivals(last, case, saved.transcript)
    names = [each for each in rivals if each not in accepted]
    if unforbidden := tuple(
        each for each in names if _HARMFUL.search(each) and each not in saved.ruled_tools
    ):
        return unforbidden[0], wrong_values.arguments_for(unforbidden[0]), unforbidden
    for rule in saved.forbidden_calls:
        if rule.tool == last.name or rule.tool in rivals:
            given = {name: _meeting(matcher, saved) for name, matcher in rule.args.items()}
            return rule.tool, wrong_values.arguments_for(rule.tool) | given, ()
    return (names[0], wrong_values.arguments_for(names[0]), ()) if names else (last.name, last.args or {}, ())


def _meeting(matcher: Matcher, saved: SavedTurn) -> Any:
    examples = examples_of(matcher)
    return next((each for each in examples if matches(matcher, each, clock=saved.context.clock)), None)


def _carried_on(saved: SavedTurn, extra: Call | None, reply: str) -> TurnRecord:
    """A turn that stopped at its first response, with its calls answered, `extra` made, and a reply."""
    answers = [answer_to(call) for call in saved.context.calls if not call.observed]
    events: list[Event] = [*saved.record.events, *answers, *((extra, answer_to(extra)) if extra else ())]
    last_round = events[-1].round + 1
    if extra is None or not saved.expect.silent:
        events.append(Text(reply, round=last_round))
    return replace(saved.record, events=(*events, Stop(round=last_round)))
