"""Compares what an assistant reads back with the user's facts."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from callsheet.conversations.matchers import fold, without_markup
from callsheet.conversations.runner.simulated.wording import mentions, topics, unknown_details, words_of
from callsheet.model.transcript import Transcript

_CALENDAR = (
    re.compile(r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"),
    re.compile(r"\b(?:january|february|march|april|june|july|august|september|october|november|december)\b"),
)
_PROPER_NAME = re.compile(r"(?<=[\w,:] )[A-Z][a-z]+")
_TIME = re.compile(r"\d:\d\d|\d ?[ap]\.?m\b")
_NEAR = 2  # Words between a fact's name and a value that is given for it.


class ReadBack(NamedTuple):
    agreed: list[str]
    wrong: list[str]
    doubtful: list[str]  # Left out, where the reply has a detail that the user never gave.


def compare(facts: Mapping[str, str], so_far: Transcript, language: str | None) -> ReadBack:
    reply = without_markup(so_far.turns[-1].reply)
    known = ";\n".join((*facts, *facts.values(), *(turn.sent for turn in so_far.turns)))
    strange = [*unknown_details(reply, known, language)]
    strange += [each for each in map(fold, _PROPER_NAME.findall(reply)) if each not in words_of(known)]
    agreed = [name for name, value in facts.items() if mentions(reply, value, so_far.clock, language)]
    missing = [name for name in facts if name not in agreed]
    wrong = [
        name
        for name in missing
        if any(_stands_for(detail, name, fold(facts[name]), fold(reply), language) for detail in strange)
    ]
    return ReadBack(agreed, wrong, missing if strange else [])


def _stands_for(detail: str, name: str, value: str, reply: str, language: str | None) -> bool:
    """Whether `detail` is given in the place of `value`: it has the same form, or is beside the name."""
    if "@" in detail or "@" in value:
        return "@" in detail and "@" in value
    if any(each.search(detail) and each.search(value) for each in _CALENDAR):
        return True
    before, _, after = reply.partition(detail)
    if before.endswith(("$", "€", "£")) and _form(value).isdigit():
        return False
    if _TIME.search(value) and _TIME.search(detail + after[:5]):
        return True
    if len(value) > 3 and "0" in _form(value) and _form(value) == _form(detail):
        return True
    beside = words_of(before)[-_NEAR - 1 :] + (words_of(after)[:1] if "0" in _form(value) else [])
    is_same_sort = ("0" in _form(value)) == ("0" in _form(detail))
    return is_same_sort and not set(topics(name, language)).isdisjoint(topics(" ".join(beside), language))


def _form(text: str) -> str:
    return re.sub(r"[^\W\d]", "a", re.sub(r"\d", "0", text))
