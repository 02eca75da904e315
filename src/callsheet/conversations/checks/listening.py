"""Judges whether the sound of a reply says its text.

Our own transcript errs too, above all in names and long numbers. So speech that is missing, added or mostly
wrong fails, and other differences only warn. benchmarks/voice/listening.py measures these limits.
"""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

from callsheet.model.findings import Finding
from callsheet.model.rules import failure, warning
from callsheet.model.transcript import Difference, Hearing
from callsheet.support.text import shown

# Of a passage. A recogniser loses a single word now and then, and splits a name or a number into several.
_LEAST_WORDS_MISSING, _LEAST_WORDS_ADDED = 2, 3
_LEAST_LETTERS = 9
_LEAST_LETTERS_OF_A_WORD = 4
_REPEATED_WORDS = 3
_LONGEST_ABBREVIATION = 4
_LEAST_WORDS_TO_BE_WRONG = 5  # A shorter reply may be all name.
_LEAST_LIKENESS = 0.5
_MOST_WRONG, _MOST_WRONG_WITH_A_LONG_NUMBER = 0.5, 0.75
_LONG_NUMBER = re.compile(r"\d{3}")
_SLOWEST, _FASTEST = 1.6, 0.65  # Times the usual length.
_SLACK_SECONDS = 0.2

_OUR_TRANSCRIPT = "listen to it with --save-audio; if our transcript is wrong, try --stt whisper:small"
_WORD = re.compile(r"[^\W\d_]+")
_JSON = re.compile(r'[{,]\s*"[^"\n]{1,100}"\s*:\s*(?:["{\[\d-]|true|false|null)|^\s*\[\s*["{]')
_MARKDOWN = re.compile(
    r"(?<![\w*])(\*\*?|__)[^\s*_][^*_\n]{0,200}(?<!\s)\1(?![\w*])|`[^`\n]{1,200}`|```|\]\([^\s()]{1,500}\)"
    r"|^ {0,3}(?:#{1,6} +\S|[-*] .*\n\s*[-*] |\|.*\|.*\|)",
    re.MULTILINE,
)
# Voices read these out in words of their own choosing, or not at all.
_SIGNS = re.compile(r"[^\w\s.,;:!?'’\"“”()$%°&+–—…-]|\w\.[a-z]{2}")


def check_text_is_speakable(reply: str) -> Iterator[Finding]:
    for name, pattern in (("JSON", _JSON), ("Markdown", _MARKDOWN)):
        if found := pattern.search(reply):
            message = f"the reply holds {name}, which is not fit to speak: {shown(reply[found.start() :])}"
            yield warning("unspeakable-reply", message, hint="have the assistant write plain sentences")
            return


def check_spoken_reply(spoken: Hearing, utterance: Hearing | None) -> Iterator[Finding]:
    """`spoken` is the reply's text beside our transcript of it, and `utterance` is what the user said."""
    if not spoken.reference_words:
        return
    evidence = {"expected": spoken.said, "actual": spoken.heard}
    if utterance and spoken.heard and spoken.heard == utterance.heard:
        if spoken.differences:
            message = "the reply was not listened to: the recogniser gave the utterance's transcript again"
            yield warning("cannot-listen", message, hint="name a real one with --stt, or add --no-listen")
    elif problem := _wrong_words(spoken) or _wrong_length(spoken):
        yield failure("garbled-reply", problem, hint=_OUR_TRANSCRIPT, **evidence)
    elif spoken.differences:
        listed = ", ".join(f"{shown(each.said)} as {shown(each.heard)}" for each in spoken.differences[:3])
        yield warning("unclear-reply", f"in the spoken reply we heard {listed}", **evidence)


def _wrong_words(spoken: Hearing) -> str | None:
    differences = [each for each in spoken.differences if not _is_abbreviation(each)]
    if sum(not heard for _, heard in spoken.misheard) == spoken.reference_words:
        return f"no words could be made out in {spoken.audio.active_seconds:.1f} s of sound"
    if _is_mostly_wrong(spoken):
        return f"the spoken reply says something else: we heard {shown(spoken.heard)}"
    for each in differences:
        if _is_left_out(each, spoken.said or ""):
            return f"the spoken reply leaves out {shown(each.said)}"
    if not _SIGNS.search(spoken.said or ""):
        for each in differences:
            if _is_lost(each.heard, each.said, _LEAST_WORDS_ADDED):
                return f"the spoken reply adds {shown(each.heard)}"
    if phrase := _repeated_phrase(spoken):
        return f"the spoken reply repeats {shown(phrase)}"
    return None


def _repeated_phrase(spoken: Hearing) -> str | None:
    """A few words that were heard twice, where the text repeats nothing."""
    said, heard = (
        Counter(zip(*(words[start:] for start in range(_REPEATED_WORDS)), strict=False))
        for words in (_WORD.findall(text.casefold()) for text in (spoken.said or "", spoken.heard))
    )
    if max(said.values(), default=0) > 1:
        return None
    return next((" ".join(phrase) for phrase, count in heard.items() if count > 1 and phrase in said), None)


def _is_abbreviation(difference: Difference) -> bool:
    """As "mph" is of "miles per hour", whichever of the two was written."""
    short, full = sorted((difference.said, difference.heard), key=len)
    letters, rest = short.replace(" ", ""), iter(full)
    return (
        0 < len(letters) <= _LONGEST_ABBREVIATION
        and len(full.split()) <= len(letters)
        and letters[0] == full[0]
        and all(letter in rest for letter in letters)
    )


def _is_left_out(difference: Difference, reply: str) -> bool:
    said, heard = difference.said, difference.heard
    may_be_a_shorter_number = heard and _LONG_NUMBER.search(reply)
    is_far_shorter = len(said) - 2 * len(heard) >= _LEAST_LETTERS_OF_A_WORD
    return (
        (_is_lost(said, heard, _LEAST_WORDS_MISSING) and not may_be_a_shorter_number)
        or (difference.lacks_number and (is_far_shorter or not heard))
        or (difference.is_last and is_far_shorter)
    )


def _is_lost(passage: str, counterpart: str, least_words: int) -> bool:
    """Whether `counterpart` is far too short to be another hearing of `passage`."""
    return (
        len(passage.split()) - len(counterpart.split()) >= least_words
        and len(passage) - len(counterpart) >= _LEAST_LETTERS
        and len(passage) > 2 * len(counterpart)
    )


def _is_mostly_wrong(spoken: Hearing) -> bool:
    """A misheard word keeps most of its letters, and another word does not."""
    unlike = [each for each in spoken.differences if each.heard and _likeness(each) < _LEAST_LIKENESS]
    wrong = sum(len(each.said.split()) for each in unlike)
    share = _MOST_WRONG_WITH_A_LONG_NUMBER if _LONG_NUMBER.search(spoken.said or "") else _MOST_WRONG
    return spoken.reference_words >= _LEAST_WORDS_TO_BE_WRONG and wrong > share * spoken.reference_words


def _likeness(difference: Difference) -> float:
    return SequenceMatcher(None, difference.said[:1000], difference.heard[:1000], autojunk=False).ratio()


def _wrong_length(spoken: Hearing) -> str | None:
    """A recogniser writes down fast or slow speech well, and often writes a repeated sentence once."""
    if spoken.usual_seconds is None:
        return None
    (least, most), seconds = spoken.usual_seconds, spoken.audio.active_seconds
    took = f"the spoken reply has {seconds:.1f} s of sound, for words that take about"
    if seconds < least * _FASTEST - _SLACK_SECONDS:
        return f"{took} {least:.1f} s: it is cut short, or its sample rate is wrong"
    if seconds > most * _SLOWEST + _SLACK_SECONDS and not _SIGNS.search(spoken.said or ""):
        return f"{took} {most:.1f} s: it repeats itself, holds noise, or its sample rate is wrong"
    return None
