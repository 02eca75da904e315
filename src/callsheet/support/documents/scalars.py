"""Reading an unquoted YAML value: as YAML 1.2 does, except that what would lose a character stays text."""

import math
import re
from functools import lru_cache
from typing import Any

_WORDS: dict[str, bool | None] = {"": None, "~": None}
for _word, _meaning in (("null", None), ("true", True), ("false", False)):
    _WORDS |= dict.fromkeys((_word, _word.title(), _word.upper()), _meaning)

# 007 and +15550100 are codes, not numbers.
_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,99})|0x[0-9a-fA-F]{1,64}|0o[0-7]{1,64}")
_FLOAT = re.compile(r"-?(?:(?:0|[1-9][0-9]{0,99})(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|nan)", re.IGNORECASE)


@lru_cache(maxsize=4096)  # It also makes the cases share their repeated values.
def plain_scalar(text: str) -> Any:
    """Raises ValueError for a number that JSON cannot hold."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789-+.":
        return text
    if _INTEGER.fullmatch(text):
        return int(text, 0)
    is_float = _FLOAT.fullmatch(text)
    if _NOT_FINITE.fullmatch(text) or (is_float and not math.isfinite(float(text))):
        raise ValueError(f"{text} is not a finite number")
    return float(text) if is_float else text
