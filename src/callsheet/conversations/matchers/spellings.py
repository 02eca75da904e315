"""Other ways to write the same English words: "can't" and "cannot", "check-in" and "check in"."""

import re
from functools import lru_cache

from callsheet.conversations.matchers.units import MONTH
from callsheet.conversations.matchers.words import squeeze

_MOST_SPELLINGS = 64
_AUXILIARY = "do|does|did|is|are|was|were|has|have|had|could|would|should|must"
_SUBJECT = "it|that|there|he|she|what|here"
_STREETS = {"street": "st", "avenue": "ave", "road": "rd"}
_MONTH_AND_DAY = re.compile(rf"({MONTH}) (\d\d?)(?:st|nd|rd|th)?")
_DAY_AND_MONTH = re.compile(rf"(\d\d?)(?:st|nd|rd|th)? (?:of )?({MONTH})")
_EMAIL = re.compile(r"[\w.]++@\w++\.[\w.]++")
_SEVERAL_WORDS = re.compile(r"[^\W\d_]+(?:[ -][^\W\d_]+)+")
# Each is tried on all the spellings that those before it gave: the long forms first, then the short ones.
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\bcan(?:'t| not)\b", "cannot"),
        (r"\bwon't\b", "will not"),
        (rf"\b({_AUXILIARY})n't\b", r"\1 not"),
        (r"\bi'm\b", "i am"),
        (r"(?<=\w)'re\b", " are"),
        (r"(?<=\w)'ve\b", " have"),
        (r"(?<=\w)'ll\b", " will"),
        (rf"\b({_SUBJECT})'s(?= been\b)", r"\1 has"),
        (rf"\b({_SUBJECT})'s\b(?! been\b)", r"\1 is"),
        (r"\bcannot\b", "can't"),
        (r"\bwill not\b", "won't"),
        (rf"\b({_AUXILIARY}) not\b", r"\1n't"),
        (r"\bi am\b", "i'm"),
        (r"\b(you|we|they) are\b", r"\1're"),
        (r"\b(i|you|we|they) have\b", r"\1've"),
        (r"\b(i|you|we|they|it) will\b", r"\1'll"),
        (rf"\b({_SUBJECT}) (?:is\b|has(?= been\b))", r"\1's"),
        (r"^(?:is(?= \w)|has(?= been\b))", "it's"),
        (r"^are(?= \w)", "you're"),
        (r"^are(?= \w)", "they're"),
        (r"^have(?= \w)", "i've"),
        (r"\b(cancel|travel|label)l(?=ed\b|ing\b)", r"\1"),
        (r"\b(cancel|travel|label)(?=ed\b|ing\b)", r"\1l"),
        (r"\b(apolog|author|organ|personal|real|recogn)i[sz](?=e|ing|ation)", r"\1is"),
        (r"\b(apolog|author|organ|personal|real|recogn)i[sz](?=e|ing|ation)", r"\1iz"),
        (r"^(wi|e|check|pick|log|sign)-(?=(?:fi|mail|in|out|up)$)", r"\1"),
        (r"^(wi|e|check|pick|log|sign)(?=(?:fi|mail|in|out|up)$)", r"\1-"),
        (r"\b(hours?|minutes?) (?:and )?(?=[\w-]+ (?:minute|second))", r"\1 "),
        (r"\b(hours?|minutes?) (?!and )(?=[\w-]+ (?:minute|second))", r"\1 and "),
        (r"\b(hours?|minutes?) (?!and )(?=[\w-]+ (?:minute|second))", r"\1, "),
        (r"\b(dr|mrs?|ms)\. ", r"\1 "),
        (r"\b(dr|mrs?|ms) ", r"\1. "),
        (r"^non-", "non"),
        (r"^(\d+)-(?=\d+ [a-z])", r"\1 to "),
        (r"^(\d+) to (?=\d+ [a-z])", r"\1-"),
        (r"^(\d+) (?=(?:second|minute|hour|day)s?$)", r"\1 more "),
        (r"\bai\b", "a.i"),
        (r"^12(?::00)? ?pm$", "noon"),
        (r"^12(?::00)? ?am$", "midnight"),
        *((rf"^(\d+ \D+ ){long}\b", rf"\g<1>{short}") for long, short in _STREETS.items()),
        *((rf"^(\d+ \D+ ){short}\b\.?", rf"\g<1>{long}") for long, short in _STREETS.items()),
        (r"(?<=\d )(second|minute|hour|day|night|week|month|year|mile|star|point)s$", r"\1"),
        (r"(?<=\d) second$", "-second"),
        (r"(?<=\d )(?:(min)ute|(sec)ond|(h)ou(r))(s?)$", r"\1\2\3\4\5"),
    )
]


@lru_cache(maxsize=1024)
def spellings(phrase: str) -> tuple[str, ...]:
    """`phrase` itself comes first."""
    text = squeeze(phrase)
    found = dict.fromkeys([text, *_dates(text)])
    if _EMAIL.fullmatch(text):
        found[text.replace("@", " at ").replace(".", " dot ")] = None
    for pattern, replacement in _REWRITES:
        if len(found) < _MOST_SPELLINGS:
            found |= dict.fromkeys([pattern.sub(replacement, each) for each in found])
    for each in list(filter(_SEVERAL_WORDS.fullmatch, found)):
        found |= dict.fromkeys([each.replace(" ", "-"), each.replace("-", " ")])
    return (phrase, *list(found)[1:])


def _dates(text: str) -> list[str]:
    if date := _MONTH_AND_DAY.fullmatch(text):
        month, day = date.groups()
    elif date := _DAY_AND_MONTH.fullmatch(text):
        day, month = date.groups()
    else:
        return []
    ending = "th" if 11 <= int(day) <= 13 else {"1": "st", "2": "nd", "3": "rd"}.get(day[-1], "th")
    days = (day, day + ending)
    return [
        form.format(day=each, month=name)
        for form in ("{month} {day}", "{day} {month}", "{day} of {month}")
        for each in days
        for name in (month, month[:3], f"{month[:3]}.")
    ]
