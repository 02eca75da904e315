"""Tells which of a user's facts a question asks for."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import cache, lru_cache
from typing import TypeAlias

from callsheet.conversations.runner.simulated.phrasebooks import phrasebook_for
from callsheet.conversations.runner.simulated.wording import topics
from callsheet.model.case import Case
from callsheet_engines.models import DownloadError

Similarity: TypeAlias = Callable[[str, str], float]

# Scores add the share of a name's words that a question holds, a matching kind, and closeness in meaning.
_WORDS, _KIND, _TOLD = 0.4, 0.4, -0.2
_UNRELATED = 0.3  # About the closeness of any two short questions.
_LEAST, _MARGIN = 0.1, 0.2

# What an English question wants, and the names or values that are of that kind.
_KINDS = [
    (re.compile(rf"\b(?:{question})\b"), re.compile(rf"\b(?:{fact})\b"))
    for question, fact in (
        ("when|day|date", r"date|day|birthday|today|tomorrow|(?:mon|tues|wednes|thurs|fri|satur|sun)day"),
        ("when|time|hour", r"time|\d:\d\d|[ap]m|noon"),
        (
            "where|city|town|place|location|area",
            "city|town|location|place|area|destination|origin|(?<!email )address",
        ),
        ("how many|how long|number of", r"number of|count|quantity|size|length|duration|(?<=: )\d{1,2}$"),
        ("how much|amount", "amount|price|budget|dollars?|euros?"),
        ("who|whom", "name|recipient|contact"),
        ("kind|type|sort", "kind|type|category|genre"),
    )
]
_OFTEN_LEFT_OUT = frozenset(topics("number address id code", "en"))  # "Your email?"
_PURPOSE = re.compile(
    r"\b(?:so (?:that )?(?:i|we)|in order to|to (?:proceed|continue|look|find|help))\b.*", re.I
)
_PARTS = re.compile(r"\n|(?<=\w) and (?=\w)")


def needs_meaning(case: Case) -> bool:
    """MiniLM knows only English."""
    return bool(case.user and case.user.facts) and phrasebook_for(case.language).code == "en"


@cache
def load_similarity() -> Similarity | None:
    """MiniLM's, or None without the `search` extra or its model. It blocks, so call it in a thread."""
    try:
        from callsheet_engines import minilm

        embed = lru_cache(maxsize=4096)(minilm.embed)
        embed("hello")
    except (ImportError, DownloadError):
        return None
    return lambda one, other: float(embed(one) @ embed(other))


class Picker:
    def __init__(self, facts: Mapping[str, str], language: str | None, similarity: Similarity | None) -> None:
        self._facts, self._language, self._similarity = facts, language, similarity
        self._is_english = phrasebook_for(language).code == "en"
        self._words = {name: topics(name, language) for name in facts}

    def named(self, request: str) -> list[str]:
        """The facts whose names are in `request`. It may yet mean another: "the name of your pet"."""
        asked = set(topics(request, self._language))
        found = {
            name: asked & {*words}
            for name, words in self._words.items()
            if words and {*(words[:-1] if words[1:] and words[-1] in _OFTEN_LEFT_OUT else words)} <= asked
        }
        return [name for name, words in found.items() if not any(words < other for other in found.values())]

    def certain(self, request: str) -> list[str]:
        """The facts that `request` names, if it is about nothing else."""
        request = _PURPOSE.sub("", request)
        named = self.named(request)
        covered = {word for name in named for word in self._words[name]}
        is_all = covered >= set(topics(request, self._language))
        # "When did you order?" holds the name "order number", and wants a date.
        return named if is_all and not re.search(r"(?i)\b(?:when|where|who|how)\b", request) else []

    def likely(self, request: str, told: Collection[str]) -> list[str]:
        """The best guess, with any that come close. It is empty when nothing fits."""
        picked = {name for name in self.named(request) if name not in told}
        for part in _PARTS.split(request):
            scores = {name: self._score(part, name) + _TOLD * (name in told) for name in self._facts}
            least = max(_LEAST, max(scores.values(), default=0) - _MARGIN)
            picked |= {name for name, score in scores.items() if score >= least}
        return [name for name in self._facts if name in picked]

    def _score(self, request: str, name: str) -> float:
        words, asked = self._words[name], set(topics(request, self._language))
        shared = sum(any(_is_alike(word, each) for each in asked) for word in words)
        score = _WORDS * shared / max(len(words), 1)
        spoken = name.replace("_", " ")
        if self._is_english:
            question, fact = request.lower(), f"{spoken}: {self._facts[name]}".lower()
            score += _KIND * any(wants.search(question) and has.search(fact) for wants, has in _KINDS)
        if self._similarity:
            score += self._similarity(request, f"What is the {spoken}?") - _UNRELATED
        return score


def _is_alike(word: str, other: str) -> bool:
    """As "depart" and "departure" are."""
    return word == other or (
        min(len(word), len(other)) > 3 and (word.startswith(other) or other.startswith(word))
    )
