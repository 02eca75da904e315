"""Tells whether a reply asks the user something, with no model."""

import re

_SENTENCE_END = r"(?<=[.!?])\s|(?<=[。！？\n])"
_QUESTION_MARK = "[?¿？؟՞፧⁇⁈⁉‽⸮﹖꘏꛷᥅⳺⳻❓❔\u037e]|[\u0386-\u03ce];"
_ADDRESS = r"https?://\S*[^\s?]"
_CLOSING_OFFER = r"(?i)\b(?:anything|something) else\?|\bthat be all\?"


def requests_in(text: str, language: str | None = None) -> list[str]:
    """The sentences of `text` that request information or confirmation. Closing offers are left out."""
    return [sentence for sentence in _questions(text) if not re.search(_CLOSING_OFFER, sentence)]


def is_closing_offer(text: str, language: str | None = None) -> bool:
    """Whether all that looks like a question in `text` is an offer such as "Anything else?"."""
    return bool(_questions(text)) and not requests_in(text, language)


def _questions(text: str) -> list[str]:
    sentences = re.split(_SENTENCE_END, text)
    return [each.strip() for each in sentences if re.search(_QUESTION_MARK, re.sub(_ADDRESS, "", each))]
