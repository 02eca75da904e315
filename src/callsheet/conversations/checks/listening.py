"""Judges whether the sound of a reply says its text.

Our own transcript errs too, above all in names and long numbers. So speech that is missing, added or mostly
wrong fails, and other differences only warn. benchmarks/voice/listening.py measures these limits.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from callsheet.model.findings import Finding
from callsheet.model.rules import failure, warning
from callsheet.model.transcript import Difference, Hearing
from callsheet.support.text import shown

_LEAST_WORDS = 2  # Of a passage that is missing or added. The ear loses a single word now and then.
_LEAST_LETTERS = 9
_LEAST_WORDS_TO_BE_WRONG = 5  # A shorter reply may be all name.
_LEAST_LIKENESS = 0.5
_SLOWEST, _FASTEST = 1.75, 0.6  # Times the usual length.
_SLACK_SECONDS = 0.4

_OUR_TRANSCRIPT = "listen to it with --save-audio; if our transcript is wrong, try --stt whisper:small"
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
    differences = spoken.differences
    if sum(not heard for _, heard in spoken.misheard) == spoken.reference_words:
        return f"no words could be made out in {spoken.audio.active_seconds:.1f} s of sound"
    if _is_mostly_wrong(spoken):
        return f"the spoken reply says something else: we heard {shown(spoken.heard)}"
    for each in differences:
        if _is_lost(each.said, each.heard) or (each.lacks_number and 2 * len(each.heard) < len(each.said)):
            return f"the spoken reply leaves out {shown(each.said)}"
    if not _SIGNS.search(spoken.said or ""):
        for each in differences:
            if _is_lost(each.heard, each.said):
                return f"the spoken reply adds {shown(each.heard)}"
    return None


def _is_lost(passage: str, counterpart: str) -> bool:
    """Whether `counterpart` is far too short to be another hearing of `passage`."""
    return (
        len(passage.split()) - len(counterpart.split()) >= _LEAST_WORDS
        and len(passage) - len(counterpart) >= _LEAST_LETTERS
        and len(passage) > 2 * len(counterpart)
    )


def _is_mostly_wrong(spoken: Hearing) -> bool:
    """A misheard word keeps most of its letters, and another word does not."""
    unlike = [each for each in spoken.differences if each.heard and _likeness(each) < _LEAST_LIKENESS]
    wrong = sum(len(each.said.split()) for each in unlike)
    return spoken.reference_words >= _LEAST_WORDS_TO_BE_WRONG and 2 * wrong > spoken.reference_words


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
