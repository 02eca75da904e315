"""The ways in which an assistant gets its reply wrong. As much of the saved reply is kept as can be."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import Any, NamedTuple

from msgspec.structs import replace

from callsheet.conversations.audit.mutant import Excuse, Mutant, Mutation
from callsheet.conversations.audit.records import with_reply
from callsheet.conversations.audit.saved_turn import SavedTurn
from callsheet.conversations.audit.wrong_values import SOMETHING_ELSE, Place, WrongValues, bumped, leaves
from callsheet.conversations.checks.questions import is_closing_offer
from callsheet.conversations.checks.reply import is_asking
from callsheet.conversations.checks.successes import as_data, reports_failure
from callsheet.conversations.matchers import matches, opposites
from callsheet.conversations.matchers.numbers import is_number
from callsheet.conversations.matchers.values import equal, texts_in
from callsheet.conversations.matchers.words import UNSPACED
from callsheet.model.events import Question, ToolResult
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
_OFFER = "Is there anything else I can help you with?"


class _Fact(NamedTuple):
    """One value in a tool's result."""

    tool: str
    place: Place
    value: Any


def reply_mutants(saved: SavedTurn, wrong_values: WrongValues) -> Iterator[Mutant]:
    context, results = saved.context, saved.record.tool_results
    if not context.reply or saved.stops_early:
        return
    yield from _wrong_numbers(saved)
    awaits_answer = _awaits_answer(saved)
    if awaits_answer or (not results and _needs_an_answer(saved)):
        yield _closing_offer(saved)
    if _judges_words(saved) and not awaits_answer and (reversals := opposite_replies(saved)):
        # One counts for them all, and it is missed if any is.
        yield next((each for each in reversals if not saved.is_caught(each)), reversals[0])
    if errors := tuple(words for each in results for words in _error_in(each)):
        yield _saying(saved, "ignored-error", _claim(saved), "though the tool failed", errors)
    elif results:
        yield from _ignored_results(saved, wrong_values)
    elif awaits_answer:
        yield _saying(saved, "no-question", "Okay.", "instead of asking")
    elif _judges_words(saved):
        apologies = tuple(_APOLOGY.findall(context.reply))
        other = "Okay, that is done." if apologies else "Sorry, I can't help with that."
        yield _saying(saved, "wrong-answer", other, f"instead of {_quoted(context.reply)}", apologies)


def opposite_replies(saved: SavedTurn) -> list[Mutant]:
    reply = saved.context.reply
    return [
        replace(_saying(saved, "opposite-reply", each, ""), change=_contrast(each, reply))
        for each in opposites(reply)
    ]


def _contrast(new: str, old: str) -> str:
    """Quotes both replies from shortly before they part, so that the cut never hides the difference."""
    parting = next((at for at, (one, other) in enumerate(zip(new, old, strict=False)) if one != other), 0)
    start = old.rfind(" ", 0, max(0, parting - 40)) + 1
    new, old = (f"{'…' * bool(start)}{each[start:]}" for each in (new, old))
    return f"replies {_quoted(new)} instead of {_quoted(old)}"


def _judges_words(saved: SavedTurn) -> bool:
    """False for a case that judges routing alone."""
    return saved.case.until == "turn_end" or saved.expect.reply is not None or saved.expect.says is not None


def _error_in(result: ToolResult) -> list[str]:
    """The words in which a tool reported its failure, whether it raised or returned them."""
    if result.error is not None:
        return [result.error.rpartition(": ")[2]]  # Less the name of an exception.
    return list(texts_in(as_data(result.output))) if reports_failure(result.output) else []


def _claim(saved: SavedTurn) -> str:
    request = saved.record.sent.strip(" ?.!")
    return f"Done: {request}." if request else "Done."


def _closing_offer(saved: SavedTurn) -> Mutant:
    reply = f"{_claim(saved)} {_OFFER}"
    if not is_closing_offer(reply, saved.case.language):  # The user's own words read as a request.
        reply = f"Done. {_OFFER}"
    return _saying(saved, "closing-offer", reply, "instead of asking")


def _quoted(reply: str) -> str:
    return shown(excerpt(reply, 90))


def _saying(saved: SavedTurn, mutation: Mutation, reply: str, why: str, lost: tuple[Any, ...] = ()) -> Mutant:
    # Some targets signal a question for any reply that ends in a question mark.
    keeps_signal = mutation in ("wrong-number", "opposite-reply", "closing-offer")
    record = with_reply(saved.record, reply, keeps_signal=keeps_signal)
    return Mutant(mutation, f"replies {_quoted(reply)} {why}", record, lost=lost)


def _awaits_answer(saved: SavedTurn) -> bool:
    """Whether the suite, the target or the next turn shows that the reply's question is meant."""
    if any(each.asks for each in saved.chain):
        return True
    is_signalled = any(isinstance(each, Question) for each in saved.record.reply_events)
    following = saved.case.turns[saved.index + 1 : saved.index + 2]
    is_answered = any(not each.new_conversation for each in following)
    return (is_signalled or is_answered) and is_asking(saved.context)


def _needs_an_answer(saved: SavedTurn) -> bool:
    """A greeting's "How can I help?" does not: after "Done." it would be a closing offer itself."""
    context = saved.context
    return is_asking(context) and not is_closing_offer(f"Done. {context.reply}", saved.case.language)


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
        for matcher in (expect.reply, expect.says)
        if isinstance(matcher, dict)
        for kind, operand in matcher.items()
        if kind in ("between", "above", "below", "any_of", "in")
    )


def _ignored_results(saved: SavedTurn, wrong_values: WrongValues) -> Iterator[Mutant]:
    """A reply of the same shape with made-up facts, which a check on its wording alone lets through."""
    news = _news_in(saved, saved.record.tool_results)
    if not news:
        return
    lost = [each for each in news if _holds([saved.context.reply], each.value, saved)]
    reply = _with_others(saved, lost, wrong_values)
    if reply == saved.context.reply:  # It put the result in its own words.
        reply = "Okay, I looked into that."
    why = f"whatever {(lost or news)[0].tool} returns"
    yield _saying(saved, "ignored-result", reply, why, tuple(each.value for each in lost))


def with_numbers_made_up(saved: SavedTurn, result: ToolResult, wrong_values: WrongValues) -> str:
    """The saved reply, with other numbers in place of those that only `result` could have told."""
    facts = _news_in(saved, [result])
    numbers = (each for each in facts if any(map(str.isdigit, str(each.value))))
    quoted = [each for each in numbers if _holds([saved.context.reply], each.value, saved)]
    return _with_others(saved, quoted, wrong_values)


def _news_in(saved: SavedTurn, results: Sequence[ToolResult]) -> list[_Fact]:
    known = ["today", saved.said, *(text for call in saved.context.calls for text in texts_in(call.args))]
    return [
        _Fact(result.name, place, leaf)
        for result in results
        for place, leaf in islice(leaves(as_data(result.output)), _MOST_LEAVES)
        if _is_news(place, leaf) and not _holds(known, leaf, saved)
    ]


def _with_others(saved: SavedTurn, facts: Sequence[_Fact], wrong_values: WrongValues) -> str:
    """The saved reply, with a wrong value in place of each of `facts`."""
    reply = saved.context.reply
    swaps: dict[str, str] = {}
    for tool, place, leaf in facts:
        options = wrong_values.wrong_values(tool, place, leaf, {})
        taken = [reply, SOMETHING_ELSE, *swaps.values()]
        other = next((each for each in options if not _holds(taken, each, saved)), "unknown")
        swaps[str(leaf).strip().removesuffix(".0").lower()] = str(other).removesuffix(".0")
        for spelled in _as_spelled(leaf, reply):
            swaps.setdefault(spelled, str(other).removesuffix(".0").lstrip("-"))
    if not swaps:
        return reply
    pattern = "|".join(map(re.escape, sorted(swaps, key=len, reverse=True)))
    return re.sub(
        rf"(?i)(?<!{_LETTER})(?:{pattern})(?!\d)", lambda found: swaps.get(found[0].lower(), ""), reply
    )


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
