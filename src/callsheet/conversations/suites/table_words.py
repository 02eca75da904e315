"""Reading what people type into a cell for yes, for no, for nothing, and for several values."""

import re
from contextlib import suppress
from typing import Any

from callsheet.support.documents.scalars import plain_scalar

# Spreadsheets export TRUE and FALSE in their own language.
YES_NO = {
    **dict.fromkeys(("true", "yes", "y", "1", "☑", "wahr", "vrai", "verdadero", "ja", "oui", "sí"), True),
    **dict.fromkeys(("false", "no", "n", "0", "☐", "falsch", "faux", "falso", "nein", "non", "nee"), False),
}
NOTHING = re.compile(r"[-–—]+|n/a|n\.a\.?|not applicable", re.IGNORECASE)
NO_REASON = re.compile(rf"{NOTHING.pattern}|na|none|null|nil|off|nope|f|no\.", re.IGNORECASE)

_SEPARATORS = ",;|\n，；、"
_HOLDS_A_COMMA = (
    r"(?<![\d,])(?:\d{1,3}(?:,\d{3})++|\d++,\d++)(?!,?\d)"  # 1,000 and 1,5
    r"|(?<=[^\W\d] )\d\d?(?:st|nd|rd|th)?, \d{4}\b"  # March 8, 2026
)
_PART = re.compile(rf'\s*+"([^"]++)" *+(?![^{_SEPARATORS}])|((?:{_HOLDS_A_COMMA}|[^{_SEPARATORS}])++)')
_SENTENCE_ENDS = tuple(".!?。！？")


def parts_of(cell: str) -> list[str]:
    """The values that a cell lists. A comma in quotes, a number, a date or a sentence is no separator."""
    parts = [part for quoted, bare in _PART.findall(cell) if (part := (quoted or bare).strip())]
    ends = [part.endswith(_SENTENCE_ENDS) for part in parts]
    is_sentence = any(ends[-1:]) and not any(ends[:-1]) and not re.search(r'["|\n]', cell)
    return [cell] if is_sentence or not parts else parts


def as_option(part: str) -> Any:
    """A number is read as one. True and null are words here."""
    with suppress(ValueError):
        if type(value := plain_scalar(part)) in (int, float):
            return value
    return part
