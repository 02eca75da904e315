"""Running users' regular expressions under limits. `re` cannot be timed out, so they run on `regex`."""

import math
import re
import time
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from callsheet.conversations.matchers.errors import MatcherError, PatternTimeoutError
from callsheet.conversations.matchers.words import normalized

TIME_LIMIT = 1.0
MAX_LENGTH = 10_000
MAX_REPEATS = 100_000

_COUNT = re.compile(r"(\)?)\s*\{\s*(\d+)")
# Without one of these, a pattern that matches empty text matches at the start of every text.
_LOOKS_AROUND = re.compile(r"\$|\\[bBZzmM]|\(\?<?[=!]|\(\*")
_ANY_VALUE = (".*", "^.*")  # Written on purpose, unlike "on|".


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> Any:
    import regex

    return regex.compile(normalized("NFC", pattern), regex.FULLCASE)


def search(pattern: str, texts: Iterable[str]) -> bool:
    compiled = _compiled(pattern)
    deadline = time.process_time() + TIME_LIMIT
    try:
        return any(
            compiled.search(normalized("NFC", text), timeout=max(deadline - time.process_time(), 0))
            for text in texts
        )
    except (TimeoutError, MemoryError) as error:
        raise PatternTimeoutError(
            f"the regex /{pattern}/ gave no answer within its limit of {TIME_LIMIT:g} s",
            hint="avoid a repeat inside a repeat, such as (a+)+",
        ) from error


def check_pattern(pattern: Any) -> None:
    import regex

    if not isinstance(pattern, str):
        raise MatcherError('"regex" takes text', hint="put the pattern in single quotes")
    if len(pattern) > MAX_LENGTH:
        raise MatcherError(f"the regex is over the limit of {MAX_LENGTH:,} characters")
    if _repeats(pattern) > MAX_REPEATS:
        raise MatcherError(
            f"the regex is over the limit of {MAX_REPEATS:,} counted repeats", hint="use + or *"
        )
    try:
        matches_nothing = search(pattern, [""])
    except (regex.error, RecursionError, ValueError, KeyError, PatternTimeoutError) as error:
        raise MatcherError(
            f"the regex is not valid: {error}", hint=r"a literal ( or [ is \( or \["
        ) from error
    if (
        matches_nothing
        and pattern not in _ANY_VALUE
        and (pattern == "$" or not _LOOKS_AROUND.search(pattern))
    ):
        raise MatcherError(
            "the regex matches any text, so it can never fail", hint="use + in place of * or ?"
        )


def _repeats(pattern: str) -> int:
    """A bound on what compiling unrolls, which has no time-out: counts on groups may multiply."""
    counts = [(bool(group), int(digits[:9]) or 1) for group, digits in _COUNT.findall(pattern)]
    on_groups = math.prod(count for on_group, count in counts if on_group)
    return on_groups * max(sum(count for on_group, count in counts if not on_group), 1)
