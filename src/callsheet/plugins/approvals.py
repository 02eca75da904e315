"""Puts a protocol's request for approval into words, and reads the user's answer as a yes or a no."""

import re
from collections.abc import Iterator

from callsheet.model.errors import OutageError
from callsheet.model.events import Question
from callsheet.support.text import shown

_YES = re.compile(
    r"(?:yes|yeah|yep|sure|ok|okay|true|approved?|confirm(?:ed)?|go ahead|do it|please do"
    r"|ja|oui|s[iíì]|sim|tak|да)\b|はい|是|好"
)
_NO = re.compile(
    r"(?:no|nope|false|deny|denied|reject|decline|don't|do not|never mind"
    r"|nein|non|não|nee|nej|nie|нет)\b(?! (?:problem|worries))|いいえ|不"
)
_RESERVATION = re.compile(r"\b(?:but|no(?! problem| worries)|not|wait|instead|aber|mais|pero|maar)\b|n't\b")


def approval_question(name: str, arguments: object) -> Question:
    """The question for a call that waits for approval, such as "Approve refund with order 12?".

    It is in words, since one that is written as code counts as a call that leaked into the reply.
    """
    details = ", ".join(_in_words(arguments))
    return Question(f"Approve {name} with {details}?" if details else f"Approve {name}?", ("yes", "no"))


def _in_words(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (f"{name} {', '.join(_in_words(each))}".strip() for name, each in value.items())
    elif isinstance(value, list):
        yield from (words for each in value for words in _in_words(each))
    elif value is not None:
        yield str(value)


def approves(answer: str) -> bool:
    """Whether `answer`, given to a request for approval, is a yes. It is judged by how it starts.

    One that is neither, such as "yes, but tomorrow", is an OutageError: a guess could run a real tool.
    """
    words = answer.casefold().replace("’", "'").lstrip(" \t\n\"'¡")
    if _NO.match(words):
        return False
    if _YES.match(words) and not _RESERVATION.search(words):
        return True
    raise OutageError(
        f"the assistant waits for an approval, and {shown(answer)} is not a plain yes or no",
        rule="unusable-check",
        hint='answer it with a turn that starts with "yes" or "no"',
    )
