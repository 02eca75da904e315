"""Ways to break the sample's speech on purpose."""

import re

from callsheet_sample.faults import Fault

MUTE, MISHEARS = "mute", "mishears"
SPEECH_FAULTS = {
    MUTE: Fault("speaks valid audio that holds only silence"),
    MISHEARS: Fault("hears another number, or misses the longest word"),
}

_NUMBER_WORDS = "one two three four five six seven eight nine ten fifteen twenty thirty forty fifty sixty"
_NUMBER = re.compile(rf"\b(?:\d+|{_NUMBER_WORDS.replace(' ', '|')})\b", re.IGNORECASE)


def misheard(text: str) -> str:
    if number := _NUMBER.search(text):
        other = "90" if number[0] == "19" else "19"
        return text[: number.start()] + other + text[number.end() :]
    longest = max(re.findall(r"\w+", text), key=len, default="")
    return " ".join(text.replace(longest, "", 1).split())
