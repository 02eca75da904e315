"""Reads the user's words as the yes or no that a protocol wants for an approval."""

import re

from callsheet.model.errors import OutageError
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
