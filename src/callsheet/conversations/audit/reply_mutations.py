"""The ways in which an assistant gets its reply wrong. As much of the saved reply is kept as can be."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

from msgspec.structs import replace

from callsheet.conversations.audit.mutant import Excuse, Mutant, Mutation
from callsheet.conversations.audit.saved_turn import SavedTurn
from callsheet.conversations.audit.wrong_values import SOMETHING_ELSE, WrongValues, bumped, leaves
from callsheet.conversations.checks.reply import check_question
from callsheet.conversations.matchers import matches
from callsheet.conversations.matchers.numbers import is_number
from callsheet.conversations.matchers.values import equal, texts_in
from callsheet.conversations.matchers.words import UNSPACED
from callsheet.model.case import Expectation
from callsheet.model.events import Question, Text
from callsheet.support.text import excerpt, shown

MOST_NUMBERS = 5
_MOST_LEAVES = 200  # Of one tool's result.

_COUNTING = re.findall(
    r"\w+",
    """two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred""",
)
_NEXT_WORD = dict(pairwise(_COUNTING))
_LETTER = rf"[^\W{UNSPACED}]"
# Dates and a list's own numbering are matched first, to be left alone.
_NUMBER = re.compile(
    r"\d{4}-\d\d-\d\d|^\s*\d+[.)] "
    rf"|(?<!{_LETTER})(?P<number>[0-9]+(?:[.,:][0-9]+)*|(?:{'|'.join(_NEXT_WORD)})\b)",
    re.MULTILINE | re.IGNORECASE,
)
_APOLOGY = re.compile(
    r"\b(?:sorry|unable|cannot|can['’]t|couldn['’]t|won['’]t|unfortunately)\b", re.IGNORECASE
)
_BLAND = ("ok", "okay", "success", "done")
_FRAMING = ("unit", "units", "currency")  # A reply that makes its facts up gets these right all the same.
_ASKS = Expectation(asks=True)


def reply_mutants(saved: SavedTurn, wrong_values: WrongValues) -> Iterator[Mutant]:
    context, results = saved.context, saved.record.tool_results
    is_preamble = saved.case.until == "first_response" and any(not each.observed for each in context.calls)
    if not context.reply or is_preamble:
        return
    yield from _wrong_numbers(saved)
    if errors := [each.error for each in results if each.error is not None]:
        claim = f"Done: {saved.record.sent.strip(' ?.!')}."
        lost = tuple(each.rpartition(": ")[2] for each in errors)  # Less the name of an exception.
        yield _saying(saved, "ignored-error", claim, "though the tool failed", lost)
    elif results:
        yield from _ignored_results(saved, wrong_values)
    elif _awaits_answer(saved):
        yield _saying(saved, "no-question", "Okay.", "instead of asking")
    elif saved.case.until == "turn_end" or saved.expect.reply is not None:
        apologies = tuple(_APOLOGY.findall(context.reply))
        other = "Okay, that is done." if apologies else "Sorry, I can't help with that."
        yield _saying(saved, "wrong-answer", other, f"instead of {_quoted(context.reply)}", apologies)


def _quoted(reply: str) -> str:
    return shown(excerpt(reply, 90))


def _saying(saved: SavedTurn, mutation: Mutation, reply: str, why: str, lost: tuple[Any, ...] = ()) -> Mutant:
    old = saved.record.reply_events
    keeps_asking = mutation == "wrong-number" and any(isinstance(each, Question) for each in old)
    new = (Question if keeps_asking else Text)(reply, round=old[-1].round)
    events = (
        new if event is old[-1] else event
        for event in saved.record.events
        if not any(event is each for each in old[:-1])
    )
    record = replace(saved.record, events=tuple(events))
    return Mutant(mutation, f"replies {_quoted(reply)} {why}", record, lost=lost)


def _awaits_answer(saved: SavedTurn) -> bool:
    """A question that ends a conversation, such as "Anything else?", is only manners."""
    if any(each.asks for each in saved.chain):
        return True
    is_signalled = any(isinstance(each, Question) for each in saved.record.reply_events)
    is_answered = saved.index + 1 < len(saved.case.turns)
    return is_signalled or (is_answered and not any(check_question(_ASKS, (), saved.context)))


def _wrong_numbers(saved: SavedTurn) -> Iterator[Mutant]:
    reply = saved.context.reply
    numbers = dict.fromkeys(found["number"].lower() for found in _NUMBER.finditer(reply) if found["number"])
    returned = {text for each in saved.record.tool_results for text in texts_in(each.output)}
    for old in sorted(numbers, key=lambda each: each not in returned)[:MOST_NUMBERS]:
        if old in _NEXT_WORD:
            options = [_NEXT_WORD[old]]
        else:
            near = next(each for by in range(1, len(numbers) + 2) if (each := bumped(old, by)) not in numbers)
            options = [near, bumped(old, 1000)]
        for new in options:
            excuse: Excuse | None = "admitted" if _is_tolerated(saved, old, new) else None
            mutant = _saying(saved, "wrong-number", _with_number(reply, old, new), "", _spellings(old))
            yield replace(mutant, change=f"says {new} instead of {old} in {_quoted(reply)}", excuse=excuse)
            if not excuse:
                break


def _with_number(reply: str, old: str, new: str) -> str:
    return _NUMBER.sub(lambda found: new if (found["number"] or "").lower() == old else found[0], reply)


def _spellings(number: str) -> tuple[str | int, ...]:
    is_whole = number.isdigit() and len(number) < 20 and str(int(number)) == number
    return (int(number), -int(number), number) if is_whole else (number, f"-{number}")


def _is_tolerated(saved: SavedTurn, old: str, new: str) -> bool:
    """Whether a range or a list of choices in the reply's matcher takes both numbers."""
    return any(
        all(matches({kind: operand}, each, clock=saved.context.clock, in_reply=True) for each in (old, new))
        for expect in saved.chain
        if isinstance(expect.reply, dict)
        for kind, operand in expect.reply.items()
        if kind in ("between", "any_of", "in")
    )


def _ignored_results(saved: SavedTurn, wrong_values: WrongValues) -> Iterator[Mutant]:
    """A reply of the same shape with made-up facts, which a check on its wording alone lets through."""
    context = saved.context
    known = ["today", saved.said, *(text for call in context.calls for text in texts_in(call.args))]
    news = [
        (result.name, place, leaf)
        for result in saved.record.tool_results
        for place, leaf in islice(leaves(result.output), _MOST_LEAVES)
        if _is_news(place, leaf) and not _holds(known, leaf, saved)
    ]
    if not news:
        return
    swaps: dict[str, str] = {}
    lost = [(tool, place, leaf) for tool, place, leaf in news if _holds([context.reply], leaf, saved)]
    for tool, place, leaf in lost:
        options = wrong_values.wrong_values(tool, place, leaf, {})
        taken = [context.reply, SOMETHING_ELSE, *swaps.values()]
        other = next((each for each in options if not _holds(taken, each, saved)), "unknown")
        swaps[str(leaf).strip().removesuffix(".0").lower()] = str(other).removesuffix(".0")
        for spelled in _as_spelled(leaf, context.reply):
            swaps.setdefault(spelled, str(other).removesuffix(".0").lstrip("-"))
    reply = context.reply
    if swaps:
        pattern = "|".join(map(re.escape, sorted(swaps, key=len, reverse=True)))
        reply = re.sub(
            rf"(?i)(?<!{_LETTER})(?:{pattern})(?!\d)", lambda found: swaps.get(found[0].lower(), ""), reply
        )
    if reply == context.reply:  # It put the result in its own words.
        reply = "Okay, I looked into that."
    why = f"whatever {(lost or news)[0][0]} returns"
    yield _saying(saved, "ignored-result", reply, why, tuple(leaf for _, _, leaf in lost))


def _as_spelled(leaf: Any, reply: str) -> Iterator[str]:
    """How the reply writes a number, less its sign: 1250.5 may be "1,250.50"."""
    if is_number(leaf):
        numbers = filter(None, (found["number"] for found in _NUMBER.finditer(reply)))
        yield from (each for each in numbers if equal(abs(leaf), each.replace(",", "")))


def _is_news(place: tuple[str | int, ...], leaf: Any) -> bool:
    """An acknowledgement, for one, tells the assistant nothing that its reply could lose."""
    if place and place[-1] in _FRAMING:
        return False
    if leaf is True:
        return bool(place) and place[-1] not in _BLAND
    return leaf is not None and leaf not in ("", {}) and not any(equal(each, leaf) for each in _BLAND)


def _holds(texts: list[str], leaf: Any, saved: SavedTurn) -> bool:
    is_text = is_number(leaf) or (isinstance(leaf, str) and any(map(str.isalnum, leaf)))
    return is_text and matches({"contains": leaf}, texts, clock=saved.context.clock, in_reply=True)
