"""Tightens a turn's check on its reply until a wrong reply fails it."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from msgspec.structs import replace

from callsheet.conversations.audit.mutant import Mutant
from callsheet.conversations.audit.saved_turn import SavedTurn
from callsheet.conversations.audit.suggestible import is_masked, is_usable, with_forbidden
from callsheet.conversations.matchers import without_markup
from callsheet.conversations.matchers.kind import listed
from callsheet.conversations.matchers.similarity import has_content
from callsheet.model.case import Expectation, Matcher

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")
_WORD_OR_NUMBER = re.compile(r"\w+(?:[-'’.,:]\w+)*")
_BETWEEN_PHRASES = re.compile(r'[,.;:!?]\s|[\n"(){}\[\]]')
_LONGEST_PHRASE = 60


def with_reply_check(
    expect: Expectation, saved: SavedTurn, mutant: Mutant, siblings: Sequence[SavedTurn]
) -> Expectation:
    if mutant.mutation in ("no-question", "closing-offer"):
        return saved.edited(expect, saved.level_of("asks"), lambda old: replace(old, asks=old.asks or True))
    is_opposite = mutant.mutation == "opposite-reply"
    reply, broken = saved.context.reply, mutant.record.reply
    parts = [*([] if is_opposite else _telling_parts(saved, mutant)), *_phrases_at_change(reply, broken)]
    required = _first_that_tells(parts, saved, mutant, siblings)
    added = _phrases_at_change(broken, reply) if is_opposite else []

    def options(old: dict[str, Any]) -> Iterator[Matcher]:
        if required is not None:
            held = [
                each for each in listed(old.get("contains", [])) if not _is_in(str(required), each, saved)
            ]
            yield old | {"contains": [*held, required] if held else required}
        for phrase in added:
            if not _is_in(saved.context.said, phrase, saved):
                # Or a reply that denies it in other words would pass.
                kept = phrase.partition(" ")[2]
                is_needed = "contains" not in old and kept and _is_in(reply, kept, saved)
                yield with_forbidden(old | {"contains": kept} if is_needed else old, phrase.lower())
        yield from (old | {kind: reply} for kind in ("equals", "exact"))

    def tightened(old: Expectation) -> Expectation:
        matchers = options(old.reply if isinstance(old.reply, dict) else {})
        return replace(
            old, reply=next((each for each in matchers if is_usable(each, in_reply=True)), old.reply)
        )

    return saved.edited(expect, saved.level_of("reply"), tightened)


def _is_in(text: str, part: Any, saved: SavedTurn) -> bool:
    return saved.context.words_match({"contains": part}, text)


def _phrases_at_change(text: str, other: str) -> list[str]:
    """Two words of `text`, or else one, from where it first differs from `other`: "is locked"."""
    words, others = (list(_WORD_OR_NUMBER.finditer(without_markup(each))) for each in (text, other))
    at = len(list(takewhile(lambda pair: pair[0][0] == pair[1][0], zip(words, others, strict=False))))
    spans = (words[start:end] for start, end in ((at - 1, at + 1), (at, at + 2), (at, at + 1)) if start >= 0)
    phrases = (span[0].string[span[0].start() : span[-1].end()] for span in spans if span)
    return [each for each in phrases if not _BETWEEN_PHRASES.search(each)]


def _telling_parts(saved: SavedTurn, mutant: Mutant) -> list[Any]:
    """What the mutant lost, and then the words of the saved reply, the most telling first."""
    reply, said, lost = saved.context.reply, saved.said, " ".join(map(str, mutant.lost))
    words = [each for each in dict.fromkeys(_WORD.findall(reply)[:100]) if has_content(each)]
    # A word from the tool tells most, then one that the user did not say, then a name or a long word.
    words.sort(
        key=lambda word: (
            not _is_in(lost, word, saved),
            _is_in(said, word, saved),
            word.islower() or reply.startswith(word),
            -len(word),
        )
    )
    return [*mutant.lost, *words]


def _first_that_tells(
    parts: Sequence[Any], saved: SavedTurn, mutant: Mutant, siblings: Sequence[SavedTurn]
) -> Any:
    """A short part that the saved reply holds and the mutant's lacks. The siblings should hold it too."""
    reply, broken = saved.context.reply, mutant.record.reply
    telling = [
        part
        for part in parts
        if str(part).strip() and len(str(part)) <= _LONGEST_PHRASE and not is_masked(part)
        if _is_in(reply, part, saved) and not _is_in(broken, part, saved)
    ]
    shared = (part for part in telling if all(_is_in(each.context.reply, part, saved) for each in siblings))
    return next(shared, telling[0] if telling else None)
