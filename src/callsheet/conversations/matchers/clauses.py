"""Cutting a text into clauses, each with the words that it affirms and those that it denies."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from callsheet.conversations.matchers.antonyms import antonyms
from callsheet.conversations.matchers.words import is_letter, is_unspaced


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FILLER = _words(
    """a an the this that these those some any of to in at by for from with about as into and or but so if
    is are was were be been being am do does did has have had will would shall should can could may might
    i me my you your he him his she her it its we us our they them their there s d ll m re ve
    what which who whom whose when where why how please"""
)
# These deny only what follows them: "sunny with no rain".
_DENY_WHAT_FOLLOWS = _words("no without ohne sans sin sem senza zonder без")
_NEGATIONS = _DENY_WHAT_FOLLOWS | _words(
    """not non never none nothing nobody neither nor unable incapable nicht nichts kein keine keinen keiner
    keinem nie pas jamais rien aucun aucune nunca nada ningún ninguna não niet geen nooit inte ikke не нет ни
    нельзя невозможно नहीं"""
)
# These deny their clause, and say something of their own too.
FAILURES = _words(
    """fail fails failed failing failure impossible unsuccessful unsuccessfully refuse refuses refused forgot
    fehlgeschlagen échoué échec imposible falló impossibile"""
)
_UNSPACED_NEGATION = re.compile(
    "[不没沒未无無别別]|ない|なかっ|なく|ませ|できず|失[败敗]|않|못|없|(?<!\\w)안(?!\\w)|실패|ไม่"
)
# Phrases that hold a negation and deny nothing. Each counts as one and the same word.
_IDIOM = re.compile(
    r"\b(?:no|not a|without|without any|without an?) "
    r"(?:problem|worrie|trouble|error|issue|difficulty|doubt)s?\b"
    r"|\b(?:do not|not to) worry\b|\bnot only\b|\b(?:if|or|why) not(?=[,.?!])"
    r"|\bkein problem\b|\bpas de (?:problème|souci)\b"
    r"|\b(?:no hay|sin) problemas?\b"
    r"|すみません|申し訳(?:ありません|ございません)|問題(?:ありません|なく)"
    r"|[没沒][问問][题題]|不客[气氣]|不[过過错錯]|[无無][线線]|未[来來]"
)
_REWRITES: list[tuple[re.Pattern[str], str]] = [
    (re.compile(r"\b(?:cannot|can't|won't|shan't)\b|n't\b|\b(?:yet to|no longer|un(?=-))\b"), " not"),
    (re.compile(r"(?<!if )\b(unable|able|not), [^,.]{1,40},"), r"\1"),  # "unable, at this time, to"
    (re.compile(r"\b(?:instead of|rather than)\b"), "without"),
    (re.compile(r"\bcancel(?=ed|ing)"), "cancell"),
    (re.compile(r"(?<=\wful)ly\b"), ""),
    (re.compile(r"froze\b"), "frozen"),
    (re.compile(r"\b(in|sold) (stock|out)\b"), r"\1\2"),
    (re.compile(r"\bout of stock\b"), "outofstock"),
    (re.compile(r"\b((?:log|sign|check|clock|opt|zoom)(?:g?ed|g?ing)?(?: you)?) (in|out)\b"), r"\1 \2ward"),
]
_CLAUSE_END = re.compile(
    r"[,.;:!?。、\n()—]| - | (?=(?:and|but|so|because|although|while|und|aber|mais|pero) )"
)
# "A problem locking the door" denies it, and "the problem is solved" does not.
_OBSTACLE = re.compile(
    r"\b(error|problem|trouble|difficulty|issue)(?: occurred)?(?: while| when)?"
    r"(?= (?:\w+ing|prevented|kept)\b)"
)
# One "not" may govern two verbs: "I could not close and lock it".
_SECOND_VERB = re.compile(
    r"\b((?:not|unable to|failed to)(?: \w+){1,3})"
    r" and(?= \w+(?<!ed) (?:the|your|it|them)\b)"
)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|(?<!s)s|e)$")
_DOUBLED = re.compile(r"(?<=\w{2}([glmnprt]))\1$")
# With a negation, these say no more than that the clause before came to nothing: "but it didn't work".
_OUTCOMES = _words(
    "work yet able possible manage succeed happen go through fail luck quite unfortunately sadly"
)


class Clause(NamedTuple):
    affirmed: tuple[str, ...]  # Stems, less filler. A script without spaces gives pairs of characters.
    denied: tuple[str, ...]  # The nearest to the negation comes first.
    negations: tuple[str, ...]

    @property
    def words(self) -> set[str]:
        return {*self.affirmed, *self.denied}


def clauses(text: str) -> list[Clause]:
    """Those of folded `text`."""
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = _SECOND_VERB.sub(r"\1", _OBSTACLE.sub(r"\1 not", _IDIOM.sub(" courtesy ", text)))
    found: list[Clause] = []
    for clause in filter(any, map(_clause, _CLAUSE_END.split(text))):
        takes_back = (
            clause.negations and not clause.affirmed and set(map(stem, _OUTCOMES)).issuperset(clause.denied)
        )
        if takes_back and found and found[-1].affirmed and clause.negations != ("no",):
            found[-1] = Clause((), (*found[-1].affirmed, *found[-1].denied), clause.negations)
        found.append(clause)
    return found


def stem(word: str) -> str:
    """English endings only."""
    return _DOUBLED.sub("", _ENDING.sub("", word))


def _clause(text: str) -> Clause:
    words: list[str] = []
    negations = _UNSPACED_NEGATION.findall(text)
    denied_from = 0 if negations else None
    governed = 0  # Where the word that the negation is about stands.
    for word in _tokens(text):
        if word in FAILURES and negations and governed == len(words):  # "It did not fail."
            negations, denied_from = [], None
        elif word in _NEGATIONS or word in FAILURES:
            negations.append(word)
            governed = governed if denied_from is not None else len(words)
            if word not in _DENY_WHAT_FOLLOWS:
                denied_from = 0
            elif denied_from is None:
                denied_from = len(words)
        if word not in _NEGATIONS and word not in _FILLER:
            words.append(stem(word))
    if denied_from is None:
        return Clause(tuple(words), (), ())
    denied = (*words[governed:], *reversed(words[denied_from:governed]))
    return Clause(tuple(words[:denied_from]), denied, tuple(negations))


def _tokens(text: str) -> Iterator[str]:
    for script, characters in groupby(text, _script):
        run = "".join(characters)
        if script == "unspaced":
            yield from (run[index : index + 2] for index in range(max(len(run) - 1, 1)))
            yield from _unspaced_antonyms().findall(run)
        elif script:
            yield run


def _script(character: str) -> str | None:
    if not is_letter(character):
        return None
    return "unspaced" if is_unspaced(character) else "spaced"


@cache
def _unspaced_antonyms() -> re.Pattern[str]:
    """Those that are no pair of characters."""
    words = (word for word in antonyms() if is_unspaced(word[0]) and len(word) != 2)
    return re.compile("|".join(sorted(words, key=len, reverse=True)))
