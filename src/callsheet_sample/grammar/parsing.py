"""Match an utterance against the sentence grammar, or failing that guess from its keywords."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import yaml
from hassil import Intents, SlotList, TextSlotList, recognize_ranked

from callsheet_sample.grammar import entities
from callsheet_sample.grammar.text import without_commas

_FINDERS: dict[str, Callable[[str], Sequence[tuple[str, Any]]]] = {
    "number": entities.numbers,
    "duration": entities.durations,
    "day": entities.days,
    "unit": entities.units,
}
_COURTESY = re.compile(
    r"^(?:(?:hey|hi|hello|ok|okay|oh|um|uh|so|well|now|and|also|then|actually|jarvis|please|just|thanks"
    r"|(?:can|could|would|will) you|i (?:would like|want|need) you to|go ahead and)(?: ,)? )+"
    r"|(?:(?: ,)? (?:please|thanks|thank you|for me|jarvis))+$"
)
_JOINT = re.compile(r" (?:, )?(?:and then|and also|and|then) | , ")
_MOST_JOINTS = 6

# The first pattern found wins. This is loose on purpose, as the fallbacks of real assistants are.
_KEYWORDS = [
    (r"\b(cancel|stop|kill|delete)\b.*\b(timers?|alarm|countdown)\b", "cancel_timer"),
    (r"\b(left|remaining|timers)\b", "check_timers"),
    (r"\b(timer|alarm|countdown|minutes?|seconds?)\b", "set_timer"),
    (r"\b(weather|forecast|temperature|rain\w*|snow\w*|sunny|umbrella|cold|hot|degrees)\b", "get_weather"),
    (r"\b(scores?|game|match|win|won|lose|beat)\b", "get_score"),
    (r"\b(convert|how many)\b", "convert_measurement"),
    (r"\b(plus|minus|times|divided|multiplied|calculate|sum)\b", "calculate"),
    (r"\b(list|shopping|groceries)\b", "read_shopping_list"),
]


@dataclass(frozen=True, slots=True)
class Match:
    intent: str
    slots: Mapping[str, Any]


@cache
def _intents() -> Intents:
    source = files(__package__).joinpath("sentences.yaml").read_text(encoding="utf-8")
    return Intents.from_dict(yaml.safe_load(source))


def without_courtesy(text: str) -> str:
    return _COURTESY.sub("", text)


@lru_cache(maxsize=1024)  # Every step reads the conversation's earlier utterances again.
def parse(text: str) -> tuple[Match, ...]:
    """One match for each request in normalised `text`; none if the grammar does not cover it."""
    for joint in list(_JOINT.finditer(text))[:_MOST_JOINTS]:
        first = _match(text[: joint.start()])
        if first and first.intent != "add_more" and (rest := parse(text[joint.end() :])):
            return (first, *rest)
    whole = _match(text)
    return (whole,) if whole else ()


@lru_cache(maxsize=1024)  # The ways to split one utterance share most of their parts.
def _match(text: str) -> Match | None:
    plain = without_commas(without_courtesy(text))
    lists: dict[str, SlotList] = {
        name: TextSlotList.from_tuples(dict(find(plain)).items(), allow_template=False)
        for name, find in _FINDERS.items()
    }
    for result in recognize_ranked(plain, _intents(), slot_lists=lists):
        slots = {e.name: e.value.strip() if e.is_wildcard else e.value for e in result.entities_list}
        if _plausible(slots, plain):
            if "items" in slots:
                slots["items"] = entities.items(_with_commas(slots["items"], text))
            return Match(result.intent.name, slots)
    return None


def _plausible(slots: Mapping[str, Any], text: str) -> bool:
    """Refuse a match whose wildcard took part of a word, or words that belong to another slot."""
    for name in ("label", "city", "team", "items"):
        words = slots.get(name)
        if words is None:
            continue
        if f" {words} " not in f" {text} " or words in ("the", "my", "a"):
            return False
        if name == "label" and entities.durations(words):
            return False
        if name in ("city", "team") and (
            entities.days(words) or entities.units(words) or re.search(r"\b(is|was|what|how|you|i)\b", words)
        ):
            return False
    return True


def _with_commas(words: str, text: str) -> str:
    found = re.search("(?: ,)* ".join(map(re.escape, words.split())), text)
    return found[0] if found else words


def guess_tool(text: str) -> str | None:
    return next((tool for pattern, tool in _KEYWORDS if re.search(pattern, text)), None)
