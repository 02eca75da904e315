"""Telling what an English text states from what it only guesses, offers or asks."""

import re

from callsheet.conversations.matchers.clauses import clauses

NUMBER_MARK = "ǂ"  # A letter, so that a number can stand in its clause as a word.

_PARTICIPLE = r"(?:[a-z]{2,20}ed|set|sent|paid|done|made|frozen)"
_CLAIM = re.compile(
    r"\b(?:is|are|was|were|has|have)\b|'(?:re|ve)\b|\bit's\b"
    rf"|\b{_PARTICIPLE}(?:\W*$| (?:for|to|at|on|off|the|your|an?|it)\b| [$€£]?{NUMBER_MARK})"
)
_DONE = re.compile(rf"\b{_PARTICIPLE}\b|\b(?:is|are) (?:now )?(?:on|off|open)\W*$")
# "The store is closed on Sunday" reports no deed, and may be said with "will".
_SCHEDULE = re.compile(r"\b(?:is|are)\b.{0,80}\b(?:on \w+days?|tomorrow|tonight|next \w+)\b")
_SENTENCE = re.compile(r"[^.!?\n]*+[.!?\n]?")
_CLAUSE_START = re.compile(r"(?<=[,;:—(])| (?=(?:- |and|but|so|because|although|while)\b)")
_QUESTION = re.compile(
    r"\W*+(?:(?:and|but|so) )?(?:what|which|where|when|who|why|how|want|need"
    r"|(?:is|are|was|were|has|have|do|does|did|can|could|shall|should|will|would|may)"
    r" (?:i|we|you|it|that|this|there|the|your))\b"
)
_GUESS = re.compile(
    r"\b(?:maybe|perhaps|probably|possibly|likely|hopefully|might"
    r"|(?:i|we) (?:think|believe|guess|assume|hope)"
    rf"|(?:may|could|should)(?: now| already)? (?:be|have)(?: been)? (?:{_PARTICIPLE}|on|off|open)"
    rf"|(?:almost|nearly|about to be|ready to be|needs? to be|can be) {_PARTICIPLE})\b"
)
_TELLING = r"confirm|see|say|report|tell|inform|let you|be (?:glad|happy|pleased) to (?:hear|know)"
_NOT_TELLING = rf"(?!'t| (?:not|{_TELLING})\b)"
# These leave a claim that stands before them as it is: "it is locked if you want to check".
_OPEN = re.compile(
    rf"^\W*to{_NOT_TELLING} (?:get|have|\w+ (?:the|your|an?))\b"
    r"|\b(?:if|whether|make sure|ensure|too \w+(?: \w+)? to"
    rf"|(?:tried|trying|try|attempted|attempting|need|want|like|you have) to{_NOT_TELLING})\b"
)
# "Delivery will be free" says that it is free, but "it will be shipped" does not say that it has been.
_OPEN_OR_UNDONE = re.compile(
    rf"{_OPEN.pattern}|(?:\b(?:will|would(?! like| you)|should(?! know)|being|let me|(?:is|are) still \w+ing"
    rf"|(?:going|about|waiting|happy|ready) to|(?:i|we|you) (?:can|could))|'ll)\b{_NOT_TELLING}"
)
_CONDITION = re.compile(r"\b(?:if|once|as soon as|(?:when|after) you)\b")
_NOT_YET = re.compile(r"\W*+(?:once|as soon as) (?:you|we|i|it|the|your)\b")
_ALL = re.compile(r"\b(?:all|every(?:thing|one)?|both)\b")
_EXCEPTION = re.compile(r"\b(?:except|apart from|other than|aside from)\b")
_CONTRAST = re.compile(r"\b(?:but|while|whereas|although)\b")
_SUBJECT = re.compile(r"(.{1,60}?) (?:is|are|was|were|has been|have been) ")
_PROMISE = re.compile(r"(?:\bwill|\bwould|'ll)\b")


def is_claim(text: str) -> bool:
    """Whether folded `text` says that something is so, or was done. "Order number" only names a topic."""
    return bool(_CLAIM.search(text)) and not _QUESTION.match(text) and stated(text, text) == text


def stated(text: str, claim: str) -> str:
    """Folded `text` less its guesses, conditions and questions, and its plans if `claim` reports a deed."""
    opener = _OPEN_OR_UNDONE if _DONE.search(claim) and not _SCHEDULE.search(claim) else _OPEN
    return _SENTENCE.sub(lambda sentence: _about(claim, _stated_in(sentence[0], opener)), text)


def _about(claim: str, sentence: str) -> str:
    """`sentence` less what does not bear `claim` out: an "all" with an exception, or a contrasted subject."""
    if _ALL.search(claim) and _EXCEPTION.search(sentence) and not _EXCEPTION.search(claim):
        return "."
    sides = _CONTRAST.split(sentence)
    if len(sides) == 1 or not (subject := _subject(claim)):
        return sentence
    kept = [side for side in sides if not _subject(side) or subject & _words(side)]
    return sentence if kept == sides else ", ".join(kept) + "."


def _subject(text: str) -> set[str]:
    """Empty for a pronoun, which may stand for anything."""
    found = _SUBJECT.match(text)
    return _words(found[1].rpartition(",")[2]) if found else set()


def _words(text: str) -> set[str]:
    return {word for clause in clauses(text) for word in clause.words}


def _stated_in(sentence: str, opener: re.Pattern[str]) -> str:
    is_question, has_condition = sentence.endswith("?"), bool(_CONDITION.search(sentence))
    parts = _CLAUSE_START.split(sentence)
    kept = []
    for clause in parts:
        if (is_question and _QUESTION.match(clause)) or (
            opener is _OPEN_OR_UNDONE and _NOT_YET.match(clause)
        ):
            break
        if _GUESS.search(clause) or (has_condition and _PROMISE.search(clause)):
            continue
        before, *after = opener.split(clause, maxsplit=1)
        is_subject = after and opener is _OPEN_OR_UNDONE and not _CLAIM.search(before)
        if not is_subject:
            kept.append(before)
    return sentence if kept == parts else ", ".join(kept) + "."
